package gitstore

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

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

// wholeFile names a tip whose history was all here, and then the shallow commits of that time.
// It spares a shallow clone the walk to the first commit each time it needs history.
const wholeFile = "whole-history"

// knownWhole reports whether tip continues a history that was whole, and that nothing can have cut since.
func (s *Store) knownWhole(ctx context.Context, tip Hash) bool {
	data, _ := os.ReadFile(filepath.Join(s.Dir(), wholeFile))
	noted := strings.Fields(string(data))
	if len(noted) == 0 || len(noted[0]) != len(tip) || !slices.Equal(noted[1:], s.shallowCommits()) {
		return false
	}
	since, descends, err := s.Between(ctx, Hash(noted[0]), tip)
	if err != nil || !descends || (len(since) > 0 && slices.Contains(noted[1:], string(since[len(since)-1]))) {
		return false
	}
	if len(since) > 0 {
		s.noteWhole(tip, noted[1:])
	}
	return true
}

// fillAndNote is fill, and remembers a history that needed nothing. The caller holds the transfer lock.
func (s *Store) fillAndNote(ctx context.Context, tip Hash) error {
	before := s.shallowCommits()
	if err := s.fill(ctx, tip); err != nil || tip == "" || !slices.Equal(before, s.shallowCommits()) {
		return err
	}
	s.noteWhole(tip, before)
	return nil
}

// A note that is lost or torn matches nothing, and costs one walk.
func (s *Store) noteWhole(tip Hash, shallow []string) {
	_ = os.WriteFile(filepath.Join(s.Dir(), wholeFile), []byte(string(tip)+"\n"+strings.Join(shallow, "\n")), 0o666)
}
