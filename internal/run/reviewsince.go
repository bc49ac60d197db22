package run

import (
	"context"
	"errors"
	"io"
	"os"

	"acop/internal/agent"
	"acop/internal/checkout/publish"
	"acop/lease"
	"acop/verbs"
)

// sinceFile holds what a later round has changed since the last review.
const sinceFile = "since-last-review.patch"

// writeSince writes that patch, and reports whether there is one. What others have landed meanwhile is no part of it.
// If the earlier round conflicts with that, the patch shows how the conflict was resolved.
func (t *reviewTask) writeSince(ctx context.Context) (written bool, err error) {
	r, change := t.stage, t.taken.Completion.Change
	if !change.HasCode() {
		return false, nil
	}
	earlier, err := t.lastReviewed(ctx)
	if earlier == nil || err != nil {
		return false, err
	}
	_, err = publish.Fetch(ctx, r.Board, r.Repo, publish.Completed(earlier)...)
	if lease.HasCode(err, lease.CodeRecordNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	merger := r.Repo.Merger()
	defer merger.Close()
	reviewed := earlier.Completion.Change
	carried, err := merger.Apply(ctx, reviewed.Base, reviewed.Commit, change.Base)
	if err != nil {
		return false, err
	}
	patch, err := os.OpenFile(t.file(sinceFile), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return false, err
	}
	return true, errors.Join(r.Repo.WritePatch(ctx, patch, carried.Tree, change.Commit), patch.Close())
}

// lastReviewed returns the newest earlier round that was handed in with code, or nil.
func (t *reviewTask) lastReviewed(ctx context.Context) (*lease.Item, error) {
	for _, round := range t.taken.Earlier {
		shown, err := verbs.ShowSeen(ctx, t.stage.Board, round.ID)
		if err != nil {
			return nil, err
		}
		if done := shown.Completion; done != nil && done.Change.HasCode() {
			return &lease.Item{WorkItem: shown.WorkItem, Facts: lease.Facts{Completion: done}}, nil
		}
	}
	return nil, nil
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
