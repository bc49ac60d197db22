package run

import (
	"context"
	"errors"
	"io"
	"os"

	"acop/internal/agent"
	"acop/internal/checkout/look"
	"acop/lease"
)

// sinceFile holds what a later round has changed since the last review.
const sinceFile = "since-last-review.patch"

// writeSince writes that patch, and reports whether there is one.
func (t *reviewTask) writeSince(ctx context.Context) (written bool, err error) {
	r, change := t.stage, t.taken.Completion.Change
	if len(t.taken.Earlier) == 0 {
		return false, nil
	}
	reviewed, err := look.LastReviewed(ctx, r.Board, r.Repo, t.ID())
	if lease.HasCode(err, lease.CodeRecordNotFound) {
		return false, nil
	}
	if reviewed == nil || err != nil {
		return false, err
	}
	patch, err := os.OpenFile(t.file(sinceFile), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return false, err
	}
	return true, errors.Join(r.Repo.WritePatch(ctx, patch, reviewed.Tree, change.Commit), patch.Close())
}

// readShown reads a little more of a patch than a prompt would show. Without a path it returns "".
func readShown(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	patch, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer patch.Close()
	shown, err := io.ReadAll(io.LimitReader(patch, agent.LargestPatchShown+1))
	return string(shown), err
}
