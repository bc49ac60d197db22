package run

import (
	"context"

	"acop/internal/checkout"
	"acop/verbs"
)

// restack returns the commit to check out. For work that was started ahead, it has no code of a rejected round below.
func (t *reviewTask) restack(ctx context.Context, commit string) (_ string, err error) {
	r := t.stage
	if t.taken.Ahead == nil || !t.taken.Completion.Change.HasCode() {
		return commit, nil
	}
	item, err := verbs.ShowSeen(ctx, r.Board, t.ID())
	if err != nil {
		return "", err
	}
	t.base, commit, err = checkout.Clone{Board: r.Board, Repo: r.Repo, Into: r.into}.Restack(ctx, item)
	return commit, err
}
