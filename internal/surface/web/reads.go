package web

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"acop/internal/engine"
	"acop/internal/rescue"
)

const mostWarnings = 5

// together runs a page's reads at once, so that they share fetches.
func together(ctx context.Context, reads ...func() error) error {
	errs := make([]error, len(reads))
	var group sync.WaitGroup
	for i, read := range reads {
		group.Go(func() { errs[i] = rescue.Run(ctx, read) })
	}
	group.Wait()
	return cmp.Or(errs...)
}

// combined is stale if any of the replies is, and has each warning once.
func combined(replies ...engine.Reply) engine.Reply {
	var all engine.Reply
	for _, reply := range replies {
		if reply.Stale {
			all.Stale, all.StaleAgeSeconds = true, reply.StaleAgeSeconds
		}
		for _, warning := range reply.Warnings {
			if len(all.Warnings) < mostWarnings && !slices.Contains(all.Warnings, warning) {
				all.Warnings = append(all.Warnings, warning)
			}
		}
	}
	return all
}
