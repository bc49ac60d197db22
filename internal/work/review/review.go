// Package review looks at the code of completed work, for diff, accept and consume, and runs review commands: see [Reviewer].
// The change is base..commit as git computes it; the stored list of files is only checked against that.
package review

import (
	"context"

	"acop/internal/checkout/publish"
	"acop/internal/deadline"
	"acop/internal/engine"
	"acop/internal/work/code"
	"acop/lease"
)

var verbs engine.Table

// Extension adds the verb diff, and answers the engine's questions about code.
var Extension = engine.Extension{Verbs: &verbs, Code: clone{}}

// clone is the [engine.Code] of the repository in which a board was opened.
type clone struct{}

// Look fetches an item's change, and compares the stored list with it.
func (clone) Look(ctx context.Context, b *engine.Board, item *lease.Item) (*engine.Sight, error) {
	repo, change := code.Repo{Repo: b.Repo()}, item.Completion.Change
	if change.Base == change.Commit {
		return &engine.Sight{Digest: code.Digest(nil), Listed: code.Lists(change, nil)}, nil
	}
	if unseen := fetch(ctx, b, item); unseen != nil {
		return &engine.Sight{Unseen: unseen}, ctx.Err()
	}
	files, err := repo.Diff(ctx, change.Base, change.Commit, false)
	if err != nil {
		return nil, err
	}
	var below []string
	if change.Base != "" {
		below = []string{change.Base}
	}
	commits, err := repo.Log(ctx, change.Commit, below...)
	sight := &engine.Sight{Digest: code.Digest(files), Listed: code.Lists(change, files)}
	for _, commit := range commits {
		sight.Commits, sight.Named = append(sight.Commits, commit.ID), append(sight.Named, commit.Items...)
	}
	return sight, err
}

func fetch(ctx context.Context, b *engine.Board, item *lease.Item) error {
	ctx, cancel := deadline.After(ctx, b.Options().Timeout)
	defer cancel()
	_, err := publish.Fetch(ctx, b, b.Repo(), publish.Completed(item)...)
	return err
}
