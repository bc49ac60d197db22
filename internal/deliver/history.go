package deliver

import (
	"context"
	"slices"

	"acop/internal/git"
	"acop/internal/set"
	"acop/internal/settings"
)

// writeHistory writes the commits that lead from a step to the tree, and returns them newest first.
// The method never changes the tree.
func (p *pass) writeHistory(ctx context.Context, t *target, from *step, u *unit, tree string) ([]git.Commit, error) {
	switch t.settings.Land.Method {
	case settings.MethodRebase:
		return p.rebase(ctx, t, from, u, tree)
	case settings.MethodMerge:
		side, err := p.sideOfMerge(ctx, t, from, u, tree)
		if err != nil {
			return nil, err
		}
		message, err := p.mergeMessage(ctx, t, u)
		if err != nil {
			return nil, err
		}
		merge, err := p.write(ctx, git.Commit{Tree: tree, Parents: []string{from.head, side[0].ID}, Message: message})
		return append([]git.Commit{merge}, side...), err
	}
	return p.squash(ctx, t, from, u, tree)
}

// sideOfMerge returns the worker's own commits, or copies where those would bring more than the change,
// or lack a signature.
func (p *pass) sideOfMerge(ctx context.Context, t *target, from *step, u *unit, tree string) ([]git.Commit, error) {
	if u.foreign || u.change.Base == "" {
		return p.rebase(ctx, t, from, u, tree)
	}
	hides, err := p.hidesCode(ctx, u)
	if err != nil {
		return nil, err
	}
	if hides {
		return p.squash(ctx, t, from, u, tree)
	}
	unsigned, err := p.needsSigning(ctx, u)
	if err != nil {
		return nil, err
	}
	if unsigned {
		return p.rebase(ctx, t, from, u, tree)
	}
	added := set.Set[string]{}
	for _, s := range from.path() {
		for _, c := range s.added {
			added.Add(c.ID)
		}
	}
	if slices.ContainsFunc(u.below, func(c git.Commit) bool { return !added[c.ID] }) {
		return p.rebase(ctx, t, from, u, tree)
	}
	return u.commits, nil
}

// needsSigning reports whether the clone signs, and one of the unit's commits has no signature.
func (p *pass) needsSigning(ctx context.Context, u *unit) (bool, error) {
	signs, err := p.repo.Signs(ctx)
	if err != nil || !signs {
		return false, err
	}
	for _, c := range u.commits {
		signed, err := p.repo.HasSignature(ctx, c.ID)
		if err != nil {
			return false, err
		}
		if !signed {
			return true, nil
		}
	}
	return false, nil
}

// hidesCode reports whether a unit's commits may hold what its accepted change does not show:
// a version from a rejected round, or a file or a line that came and went.
func (p *pass) hidesCode(ctx context.Context, u *unit) (bool, error) {
	if len(u.commits) == 1 {
		return !slices.Equal(u.commits[0].Parents, []string{u.change.Base}), nil
	}
	if u.reworked || len(u.commits) == 0 {
		return true, nil
	}
	change := *u.change
	if change.Omitted > 0 {
		var err error
		if change.Files, err = p.repo.Diff(ctx, change.Base, change.Commit, false); err != nil {
			return false, err
		}
	}
	shown := set.Of(change.Paths())
	touched, err := p.repo.PathsTouched(ctx, change.Base, change.Commit)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(touched, func(path string) bool { return !shown[path] }) {
		return true, nil
	}
	var ids []string
	for _, c := range u.commits {
		ids = append(ids, c.ID)
	}
	return p.repo.AddsLinesBeyond(ctx, ids, change.Base, change.Commit)
}

// rebase copies each commit. Where that does not lead cleanly to the tree, as with merges among them, it squashes.
func (p *pass) rebase(ctx context.Context, t *target, from *step, u *unit, tree string) ([]git.Commit, error) {
	hides, err := p.hidesCode(ctx, u)
	if err != nil {
		return nil, err
	}
	if hides || slices.ContainsFunc(u.commits, func(c git.Commit) bool { return len(c.Parents) != 1 }) {
		return p.squash(ctx, t, from, u, tree)
	}
	copies := slices.Clone(u.commits)
	at := from.tree
	for i, c := range slices.Backward(copies) {
		merged, err := p.merger.Apply(ctx, c.Parents[0], c.ID, at)
		if err != nil {
			return nil, err
		}
		if len(merged.Conflicts) > 0 {
			return p.squash(ctx, t, from, u, tree)
		}
		at = merged.Tree
		copies[i].Tree = at
	}
	if at != tree {
		return p.squash(ctx, t, from, u, tree)
	}
	parent := from.head
	for i, c := range slices.Backward(copies) {
		c.Parents = []string{parent}
		c.Message = u.retagged(c.Message)
		if copies[i], err = p.write(ctx, c); err != nil {
			return nil, err
		}
		parent = copies[i].ID
	}
	return copies, nil
}

// squash writes one commit for all of the unit's. The first author stays the author.
func (p *pass) squash(ctx context.Context, t *target, from *step, u *unit, tree string) ([]git.Commit, error) {
	message, err := p.squashMessage(ctx, t, u)
	if err != nil {
		return nil, err
	}
	whole := git.Commit{Tree: tree, Parents: []string{from.head}, Message: message}
	if authored := u.authored(); len(authored) > 0 {
		whole.Author = authored[0].Author
		whole.Date = authored[len(authored)-1].Date
	}
	whole, err = p.write(ctx, whole)
	return []git.Commit{whole}, err
}

// write stores a commit, signed if the clone signs, and returns it with its ID.
func (p *pass) write(ctx context.Context, c git.Commit) (_ git.Commit, err error) {
	if p.ForHost {
		c.Message = inertMessage(c.Message)
	}
	c.ID, err = p.repo.CommitTree(ctx, git.NewCommit{
		Tree: c.Tree, Parents: c.Parents, Author: c.Author, Date: c.Date, Message: c.Message, Sign: true,
	})
	return c, err
}
