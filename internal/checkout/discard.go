package checkout

import (
	"context"

	"acop/lease"
	"acop/verbs"
)

const discardedWork = "the work that acop pause --discard has dropped"

// dropDiscarded carries out pause --discard, once a claim has been granted since. The old work of this directory and
// of the board goes under refs/acop/kept/. It returns latest without what was discarded.
func (c Clone) dropDiscarded(
	ctx context.Context, d *Dir, start *Start, item, latest *verbs.ShowResult,
) (*verbs.ShowResult, error) {
	if !item.Discard.Precedes(item.FencingToken) {
		return latest, nil
	}
	old := discardedCommit(item.Discard, latest)
	if d.state.Discard != item.Discard.Number {
		if err := c.keepDiscarded(ctx, d, start, latest, old); err != nil {
			return nil, err
		}
		// As after a kill in the middle of filling, the files count for nothing.
		d.state.Filling = &layout{Start: start.Commit, Head: start.Commit}
		d.state.Discard, d.state.Finished = item.Discard.Number, nil
	}
	if old == "" {
		return latest, nil
	}
	if latest.Checkpoint != nil {
		// A directory may replace only a checkpoint that it knows.
		if err := d.rememberCheckpoint(old); err != nil {
			return nil, err
		}
	}
	without := *latest
	without.Checkpoint, without.Completion = nil, nil
	return &without, nil
}

// discardedCommit returns a round's published work if that began before the order, or else "".
func discardedCommit(order *lease.Discard, round *verbs.ShowResult) string {
	if saved := round.Checkpoint; saved != nil {
		if saved.AfterDiscard == order.Number {
			return ""
		}
		return saved.Tip()
	}
	later := round.Discard.Precedes(round.FencingToken) && round.Discard.Number == order.Number
	if later || !hasCode(round.Completion) {
		return ""
	}
	return round.Completion.Change.Commit
}

func (c Clone) keepDiscarded(ctx context.Context, d *Dir, start *Start, latest *verbs.ShowResult, old string) error {
	here, err := d.current(ctx)
	if err != nil {
		return err
	}
	if here != nil && here.hasWork() {
		if err := d.keepUnless(ctx, here, start.Commit, discardedWork); err != nil {
			return err
		}
	}
	if old == "" || (here != nil && (old == here.Head || old == here.Saved)) {
		return nil
	}
	// The next checkpoint replaces the only ref that holds it.
	switch err := c.fetch(ctx, latest); {
	case lease.HasCode(err, lease.CodeRecordNotFound):
		return nil
	case err != nil:
		return err
	}
	return d.keep(ctx, old, discardedWork)
}
