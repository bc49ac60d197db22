package gitstore

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// History yields commits from tip back to the oldest one that is here.
func (s *Store) History(tip Hash) iter.Seq2[*Commit, error] {
	return func(yield func(*Commit, error) bool) {
		boundary := s.shallowCommits()
		for id := tip; id != ""; {
			commit, err := s.Commit(id)
			if err != nil {
				yield(nil, err)
				return
			}
			if slices.Contains(boundary, string(id)) {
				commit.Parent = ""
			}
			if id = commit.Parent; !yield(commit, nil) {
				return
			}
		}
	}
}

func (s *Store) shallowCommits() []string {
	listed, _ := os.ReadFile(filepath.Join(s.home.gitDir, "shallow"))
	return strings.Fields(string(listed))
}

// Walking further than this in process is slower than asking git.
const shortWalk = 128

// Between returns the commits after old up to tip, newest first, and whether
// tip's first parents lead to old at all. An empty old is before every commit.
func (s *Store) Between(ctx context.Context, old, tip Hash) (commits []Hash, descends bool, err error) {
	if old == tip || tip == "" {
		return nil, old == tip, nil
	}
	for commit, err := range s.History(tip) {
		if err != nil {
			return nil, false, err
		}
		commits = append(commits, commit.Hash)
		if commit.Parent == old || commit.Parent == "" {
			return commits, commit.Parent == old, nil
		}
		if len(commits) == shortWalk {
			break
		}
	}
	if commits, err = s.Exclusive(ctx, tip, old); err != nil || len(commits) == 0 {
		return nil, false, err
	}
	oldest, err := s.objects.commit(commits[len(commits)-1])
	return commits, err == nil && (old == "" || oldest.Parent == old), err
}

// Exclusive lists the commits of tip that other lacks, newest first. Either may be empty.
func (s *Store) Exclusive(ctx context.Context, tip, other Hash) ([]Hash, error) {
	if tip == "" {
		return nil, nil
	}
	args := []string{"rev-list", "--first-parent", string(tip)}
	if other != "" {
		args = append(args, "^"+string(other))
	}
	out, err := s.home.git.Run(ctx, append(args, "--")...)
	var commits []Hash
	for id := range strings.FieldsSeq(out) {
		commits = append(commits, Hash(id))
	}
	return commits, err
}

// Commit returns one commit. Its Parent may be missing from a shallow clone.
func (s *Store) Commit(id Hash) (*Commit, error) {
	commit, err := s.objects.commit(id)
	if err != nil {
		return nil, err
	}
	own := *commit
	return &own, nil
}

// MayLackHistory reports whether [Store.Deepen] has to ask the owner.
func (s *Store) MayLackHistory() bool { return s.startsShallow() || len(s.shallowCommits()) > 0 }

// Deepen fetches the history that a shallow clone left out.
func (s *Store) Deepen(ctx context.Context) error {
	if !s.MayLackHistory() {
		return nil
	}
	tree, err := s.Read(ctx)
	if err != nil || tree.Commit() == "" || s.knownWhole(ctx, tree.Commit()) {
		return err
	}
	return s.asTransfer(ctx, func(known Hash) (Hash, error) { return known, s.fill(ctx, known) })
}

// HasHistory reports whether every commit below tip is here.
func (s *Store) HasHistory(ctx context.Context, tip Hash) (bool, error) {
	shallow := s.shallowCommits()
	if tip == "" || len(shallow) == 0 || s.knownWhole(ctx, tip) {
		return true, nil
	}
	oldest, err := s.home.git.Run(ctx, "rev-list", "--first-parent", "--max-parents=0", string(tip), "--")
	if err != nil {
		return false, err
	}
	commit, err := s.objects.commit(Hash(oldest))
	if err != nil || commit.Parent != "" {
		return false, err
	}
	s.noteWhole(tip, shallow)
	return true, nil
}

// fill fetches the commits that are missing below tip. The caller holds the transfer lock.
func (s *Store) fill(ctx context.Context, tip Hash) error {
	if whole, err := s.HasHistory(ctx, tip); whole || err != nil {
		return err
	}
	// Not --unshallow, which would fetch the history of the user's code too.
	_, err := s.owner.fetch(ctx, tip, wholeDepth)
	return err
}
