package gitstore

import "github.com/go-git/go-git/v5/plumbing"

// Commits is [Store.Commit] for many commits, and much faster for them.
func (s *Store) Commits(ids []Hash) ([]*Commit, error) {
	commits := make([]*Commit, len(ids))
	// A few are likely to be recent, and so to be read without git.
	if len(ids) > 32 {
		names := make([]string, len(ids))
		for i, id := range ids {
			names[i] = string(id)
		}
		err := s.objects.packed.each(names, func(i int, _ Hash, obj object) error {
			if obj.kind == plumbing.CommitObject {
				commits[i] = parseCommit(ids[i], string(obj.data))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for i, id := range ids {
		if commits[i] == nil {
			var err error
			if commits[i], err = s.Commit(id); err != nil {
				return nil, err
			}
		}
	}
	return commits, nil
}

// Shallow lists the commits at which this repository's histories are cut off, the store's or any other.
func (s *Store) Shallow() []string { return s.shallowCommits() }
