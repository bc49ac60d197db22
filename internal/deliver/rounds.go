package deliver

import (
	"context"
	"fmt"
	"slices"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/lease"
)

// holdForRejectedRounds makes a unit wait while the branch has code of an earlier round that the accepted one took out.
// Both rounds start from a base without that code, so merging the accepted change would leave it there.
func (p *pass) holdForRejectedRounds(ctx context.Context, v *engine.View, t *target, u *unit) error {
	if u.change == nil || u.fault != "" || !u.reworked {
		return nil
	}
	for _, id := range u.ids() {
		current, err := v.Find(id)
		if err != nil {
			return err
		}
		dropped, err := droppedRounds(v, current)
		if err != nil {
			return err
		}
		for _, round := range dropped {
			stays, err := p.wouldStay(ctx, t, changeOf(round), changeOf(current))
			if err != nil {
				return err
			}
			if stays {
				u.waits = fmt.Sprintf("%s has code of the rejected round %s that %s took out; revert that round on %s",
					t.name, round.ID(), id, t.name)
				u.stuck = true
				return nil
			}
		}
	}
	return nil
}

// wouldStay reports whether the branch, with the accepted round, would keep something that only the rejected one has.
func (p *pass) wouldStay(ctx context.Context, t *target, rejected, accepted *lease.Change) (bool, error) {
	found, err := checkout.Find(ctx, p.repo, p.merger, rejected, t.tip)
	if err != nil || found.State == checkout.Absent || found.State == checkout.Unknown {
		return false, err
	}
	if accepted.Base != "" {
		// The reviewer of a round that starts from the rejected code has judged what it does with that.
		below, err := checkout.Find(ctx, p.repo, p.merger, rejected, accepted.Base)
		if err != nil || below.State == checkout.Present {
			return false, err
		}
	}
	trees, err := p.merger.Trees(ctx, rejected.Base, rejected.Commit, accepted.Base, t.tip)
	if err != nil {
		return false, err
	}
	if slices.Contains(trees, "") {
		return p.keepsRejectedFile(ctx, t, rejected, accepted)
	}
	landed, err := p.merger.Apply(ctx, accepted.Base, accepted.Commit, t.tip)
	if err != nil {
		return false, err
	}
	if len(landed.Conflicts) > 0 {
		// A round that conflicts goes back for that, unless it counts as merged already.
		merged, err := checkout.Find(ctx, p.repo, p.merger, accepted, t.tip)
		if err != nil || merged.State != checkout.Present {
			return false, err
		}
		landed.Tree = trees[3]
	}
	// On one base, the rounds differ only in what the accepted one has mended.
	rebased, err := p.merger.Apply(ctx, rejected.Base, rejected.Commit, accepted.Base)
	if err != nil {
		return false, err
	}
	if len(rebased.Conflicts) > 0 {
		rebased.Tree = trees[1]
	}
	mended, err := p.merger.Apply(ctx, rebased.Tree, accepted.Commit, landed.Tree)
	if err != nil || len(mended.Conflicts) == 0 {
		return err == nil && mended.Tree != landed.Tree, err
	}
	// The branch has edited those lines, before or after it got the mending.
	mending, err := p.findBetween(ctx, rejected.Commit, accepted.Commit, t.tip)
	return err == nil && found.State == checkout.Present && mending.State != checkout.Present, err
}

// keepsRejectedFile stands in for the merges where this clone lacks the rejected round's commit.
func (p *pass) keepsRejectedFile(ctx context.Context, t *target, rejected, accepted *lease.Change) (bool, error) {
	atTip, err := p.repo.FilesAt(ctx, t.tip, rejected.Paths())
	if err != nil {
		return false, err
	}
	wanted, err := p.repo.FilesAt(ctx, accepted.Commit, rejected.Paths())
	return err == nil && slices.ContainsFunc(rejected.Files, func(file lease.FileChange) bool {
		return atTip[file.Path] == file.New && wanted[file.Path] != file.New
	}), err
}
