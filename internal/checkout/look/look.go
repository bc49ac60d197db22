// Package look looks at the code of completed work, for diff, accept and consume.
// The change is base..commit as git computes it; the stored list of files is only checked against that.
package look

import (
	"context"

	"acop/internal/checkout"
	"acop/internal/checkout/publish"
	"acop/internal/deadline"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/lease"
)

var ownVerbs engine.Table

// Extension adds the verb diff, and answers the engine's questions about code.
var Extension = engine.Extension{Verbs: &ownVerbs, Code: clone{}}

// clone is the [engine.Code] of the repository in which a board was opened.
type clone struct{}

// Look fetches an item's change, and compares the stored list with it.
func (clone) Look(ctx context.Context, b *engine.Board, item *lease.Item) (*engine.Inspection, error) {
	change := item.Completion.Change
	if change.Base == change.Commit {
		return &engine.Inspection{Digest: checkout.Digest(nil), Listed: checkout.Lists(change, nil)}, nil
	}
	unseen := fetch(ctx, b, item)
	if unseen != nil && !publish.IsUnavailable(unseen) {
		return nil, unseen
	}
	if unseen != nil {
		return &engine.Inspection{Unseen: unseen}, ctx.Err()
	}
	files, err := b.Repo().Diff(ctx, change.Base, change.Commit, false)
	if err != nil {
		return nil, err
	}
	commits, err := b.Repo().Log(ctx, change.Commit, change.Base)
	if err != nil {
		return nil, err
	}
	inspection := &engine.Inspection{Digest: checkout.Digest(files), Listed: checkout.Lists(change, files)}
	for _, commit := range commits {
		inspection.Commits = append(inspection.Commits, commit.ID)
		inspection.Named = append(inspection.Named, checkout.ItemsNamed(commit.Message)...)
	}
	return inspection, nil
}

func fetch(ctx context.Context, b *engine.Board, item *lease.Item) error {
	return obtain(ctx, b.Repo(), item, func(ctx context.Context) error {
		ctx, cancel := deadline.After(ctx, b.Options().Timeout)
		defer cancel()
		_, err := publish.Fetch(ctx, b, b.Repo(), publish.Completed(item)...)
		return err
	})
}

// obtain runs the fetch of an item's commits. A server's reader waits only a moment for it, and not at all in an
// outage.
func obtain(ctx context.Context, repo *git.Repo, item *lease.Item, fetch func(context.Context) error) error {
	if engine.Overdue(ctx) {
		if err := requirePresent(ctx, repo, item); lease.HasCode(err, lease.CodeRecordNotFound) {
			return lease.Errorf(lease.CodeUnavailable, "%s, and the remote does not answer", lease.AsError(err).Message).
				Hint("try again in a moment").
				About(item.ID())
		} else if err != nil {
			return err
		}
	}
	return engine.Promptly(ctx, fetch)
}
