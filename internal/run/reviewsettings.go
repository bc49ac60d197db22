package run

import (
	"cmp"
	"context"

	"acop/internal/agent/isolate"
	"acop/internal/checkout"
)

// useBaseSettings takes away what the change and its set-up would tell the reviewing agent.
func (t *reviewTask) useBaseSettings(ctx context.Context, dir *checkout.Dir) error {
	if dir == nil {
		return nil
	}
	base := dir.Start()
	if change := t.taken.Completion.Change; change.HasCode() {
		base = cmp.Or(t.base, change.Base)
	}
	if err := isolate.Reviewer(ctx, dir.Repo(), base); err != nil {
		return err
	}
	// That has taken away the user's own .env files too, which come back as the clone has them.
	return dir.Include(ctx)
}
