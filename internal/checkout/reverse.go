package checkout

import (
	"context"
	"slices"
	"strings"

	"acop/internal/git"
	"acop/internal/text"
	"acop/lease"
)

// Reversed is what becomes of a branch when a change is taken out of it.
type Reversed struct {
	Presence
	// Tree is the tip without the change. If it is empty, Obstacle says why git cannot make it.
	Tree, Obstacle string
}

// Reverse takes a change out of tip. The change's own commit may be gone, as it is after a squash.
func Reverse(
	ctx context.Context,
	repo *git.Repo,
	merger *git.Merger,
	change *lease.Change,
	tip string,
) (Reversed, error) {
	found, err := Find(ctx, repo, merger, change, tip)
	if err != nil || found.State == Absent {
		return Reversed{Presence: found}, err
	}
	leave := func(why string) (Reversed, error) { return Reversed{Presence: found, Obstacle: why}, nil }
	if len(change.Includes) > 0 {
		return leave("the change also holds the work of " + strings.Join(change.Includes, ", "))
	}
	s := &search{repo: repo, merger: merger, tip: tip}
	if err := s.load(ctx, change); err != nil {
		return Reversed{}, err
	}
	if err := s.readHistory(ctx); err != nil {
		return Reversed{}, err
	}
	if err := s.rebuild(ctx); err != nil {
		return Reversed{}, err
	}
	if s.after == "" {
		return leave("the change's commit is gone, and the branch's history does not show it apart from other work")
	}
	merged, err := merger.Apply(ctx, s.after, s.before, tip)
	if err != nil {
		return Reversed{}, err
	}
	if len(merged.Conflicts) > 0 {
		files := slices.Compact(slices.Sorted(slices.Values(merged.Conflicts)))
		return leave("the reverse conflicts with later work in " + text.Shorten(strings.Join(files, ", "), 300))
	}
	tree, err := repo.TreeOf(ctx, tip)
	if err != nil {
		return Reversed{}, err
	}
	if merged.Tree == tree {
		return leave("git's reverse of the change leaves the branch as it is")
	}
	return Reversed{Presence: found, Tree: merged.Tree}, nil
}

// ChangeBetween describes base..commit as a completion records it.
func ChangeBetween(ctx context.Context, repo *git.Repo, base, commit string) (change *lease.Change, err error) {
	change = &lease.Change{Base: base, Commit: commit}
	if change.Files, err = repo.Diff(ctx, base, commit, true); err != nil {
		return nil, err
	}
	change.Patch, err = patchDigest(ctx, repo, base, commit)
	return change, err
}
