package worktree

import (
	"context"

	"acop/internal/engine"
	"acop/internal/work/code"
	"acop/lease"
)

// NewerStart returns where the item would start today, or "" if that has the same files as old.
func (ts Trees) NewerStart(ctx context.Context, item *engine.ShowResult, old string) (string, error) {
	start, err := ts.start(ctx, &Tree{repo: ts.Repo}, item)
	if err != nil {
		return "", err
	}
	// Merging the upstream work again may make another commit of the same files.
	if changed, err := ts.Repo.Diff(ctx, old, start, false); err != nil || len(changed) == 0 {
		return "", err
	}
	return start, nil
}

// CatchUp carries the work from its old start onto a newer one, and reports whether it did. A conflict is left in the files.
func (t *Tree) CatchUp(ctx context.Context, here code.Repo, id, old, start string) (bool, error) {
	p, head := plan{base: start, head: start}, here.Resolve(ctx, "HEAD")
	if here.IsAncestor(ctx, start, head) {
		p.head = head // The worker has taken it in already.
	} else if head != old {
		p.carried = &lease.Change{Base: old, Commit: head}
	}
	_, err := t.apply(ctx, here, id, p, false)
	return err == nil && StartOf(ctx, here, id, here.Resolve(ctx, "HEAD")) == start, err
}
