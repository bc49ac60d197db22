package checkout

import (
	"context"
	"slices"
	"strings"

	"acop/internal/git"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// Reversed is what becomes of a branch when a change is taken out of it.
type Reversed struct {
	Presence
	// Tree is the tip without the change. If it is empty, Obstacle says why git cannot make it.
	Tree, Obstacle string
}

// ItemReader returns those of some items that the board has.
type ItemReader func(ids []string) ([]*lease.Item, error)

// Reverse takes an item's change out of tip. The change's own commit may be gone, as it is after a squash.
func Reverse(
	ctx context.Context,
	repo *git.Repo,
	merger *git.Merger,
	landed *lease.Item,
	tip string,
	read ItemReader,
) (Reversed, error) {
	change := landed.Completion.Change
	found, err := Find(ctx, repo, merger, change, tip)
	if err != nil || found.State == Absent {
		return Reversed{Presence: found}, err
	}
	leave := func(why string) (Reversed, error) { return Reversed{Presence: found, Obstacle: why}, nil }
	if len(change.Includes) > 0 {
		return leave("the change also holds the work of " + strings.Join(change.Includes, ", "))
	}
	s, err := searchWithTrees(ctx, repo, merger, change, tip)
	if err != nil {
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
	switch shared, err := s.hadBefore(ctx, landed, merged.Tree); {
	case err != nil:
		return Reversed{}, err
	case len(shared) > 0:
		return leave("the branch had a part of the change before it landed, which other work may need, in " +
			text.Shorten(strings.Join(shared, ", "), 300))
	}
	switch twin, err := s.laterTwin(ctx, found.Commit, landed, merged.Tree, read); {
	case err != nil:
		return Reversed{}, err
	case twin != "":
		return leave(twin + " made a part of the same change, which must stay")
	}
	return Reversed{Presence: found, Tree: merged.Tree}, nil
}

// searchWithTrees readies a search that can merge the change, unless its commit is gone for good.
func searchWithTrees(
	ctx context.Context, repo *git.Repo, merger *git.Merger, change *lease.Change, tip string,
) (*search, error) {
	s := &search{repo: repo, merger: merger, tip: tip}
	if err := s.load(ctx, change); err != nil {
		return nil, err
	}
	if err := s.readHistory(ctx); err != nil {
		return nil, err
	}
	return s, s.rebuild(ctx)
}

// hadBefore names the files from which the reversed tree takes more than the item's landing brought. That happens when
// two items make the same edit, which git merges as one.
func (s *search) hadBefore(ctx context.Context, landed *lease.Item, reversed string) (paths []string, err error) {
	onto := s.landedOn(landed.ID())
	if onto == "" || onto == s.base {
		return nil, nil
	}
	brought, err := s.merger.Apply(ctx, s.before, s.after, onto)
	if err != nil || len(brought.Conflicts) > 0 {
		return nil, err
	}
	own, err := s.merger.Apply(ctx, brought.Tree, onto, s.tip)
	if err != nil || len(own.Conflicts) > 0 || own.Tree == reversed {
		return own.Conflicts, err
	}
	files, err := s.repo.Diff(ctx, own.Tree, reversed, false)
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths, err
}

// laterTwin names an item that landed after the commit that brought the change, and would lose some of its own in the
// reversed tree. Only one that began without the change can have made the same edit.
func (s *search) laterTwin(
	ctx context.Context, brought string, landed *lease.Item, reversed string, read ItemReader,
) (string, error) {
	since := set.Of([]string{brought})
	var ids []string
	for _, commit := range s.history.Commits {
		if slices.ContainsFunc(commit.Parents, func(parent string) bool { return since[parent] }) {
			since.Add(commit.ID)
			ids = append(ids, ItemsNamed(commit.Message)...)
		}
	}
	later, err := read(slices.Compact(ids))
	if err != nil {
		return "", err
	}
	paths := set.Of(s.paths)
	for _, item := range later {
		if item.ID() == landed.ID() || item.Reverts != "" || !hasCode(item.Completion) {
			continue
		}
		change := item.Completion.Change
		if since[change.Base] || !slices.ContainsFunc(change.Paths(), func(path string) bool { return paths[path] }) {
			continue
		}
		other, err := searchWithTrees(ctx, s.repo, s.merger, change, s.tip)
		if err != nil {
			return "", err
		}
		now, err := other.try(ctx, s.tip)
		if err != nil {
			return "", err
		}
		if now != addsNothing || other.after == "" {
			continue
		}
		if then, err := other.try(ctx, reversed); err != nil || then != addsNothing {
			return item.ID(), err
		}
	}
	return "", nil
}

// landedOn returns the commit of the branch just before the first that names the item, or "" if none does.
func (s *search) landedOn(id string) (onto string) {
	next := s.tip
	for _, commit := range slices.Backward(s.history.Commits) {
		if commit.ID != next || len(commit.Parents) == 0 {
			continue
		}
		next = commit.Parents[0]
		if slices.Contains(ItemsNamed(commit.Message), id) {
			onto = next
		}
	}
	return onto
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
