package verbs

import (
	"cmp"
	"hash/crc32"
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// A claim that keeps losing races picks among this many equally good items,
// so that the racers stop asking for the same one.
const spread = 16

// next returns the best ready item that the caller can claim.
func next(tx *engine.Tx, req *ClaimRequest) (*lease.Item, error) {
	if err := checkBoardRuns(tx.View); err != nil {
		return nil, err
	}
	live, err := tx.LiveGrants()
	if err != nil {
		return nil, err
	}
	rivals := lease.NewRivals(live)
	wanted := 1
	if tx.LostRaces >= 2 {
		wanted = spread
	}
	filter := engine.Narrowed(req.Label, req.Parent)
	filter.Branch, filter.Repo = req.Branch, req.Repo
	selected, err := tx.Selector(filter)
	if err != nil {
		return nil, err
	}
	budgets, err := newAffordable(tx.View, req.ForRun, req.ReviewRoom)
	if err != nil {
		return nil, err
	}
	var choices []*board.Row
	passedOver, gated := 0, 0
	var unreadable error
	var gate *lease.Error
	var paused *lease.Paused
	isPaused := func(id string) bool {
		found, err := pauseOfID(tx.View, id)
		paused, unreadable = cmp.Or(paused, found), cmp.Or(unreadable, err)
		return found != nil || err != nil
	}
	queue := NewQueue(tx.View)
	mustWait := func(id string) bool {
		item, err := tx.Get(id)
		var turn Turn
		if err == nil {
			turn, err = queue.TurnOf(item, req.Ahead)
		}
		unreadable = cmp.Or(unreadable, err)
		return turn.Wait != nil || err != nil
	}
	scan := tx.ScanAhead(req.Ahead)
	chains := &chains{view: tx.View, source: scan, lengths: map[string]int{}}
	if req.LongestChain {
		scan = chains.scan
	}
	err = scan(lease.Ready, func(row *board.Row) bool {
		switch {
		case len(choices) > 0 && (!row.RanksWith(choices[0]) || chains.lengths[row.ID] != chains.lengths[choices[0].ID]):
			return false
		case row.TargetAgent != "" && row.TargetAgent != tx.Agent && row.TargetAgent != req.For:
		case !selected(row) || (req.Except != nil && slices.Contains(*req.Except, row.ID)):
		case rivals.ExcludeNearby(row.Paths, row.Symbols):
			passedOver++
		case isPaused(row.ID):
		case req.InTurn && mustWait(row.ID):
			passedOver++
		default:
			switch refusal, err := claimObjections(tx.View, row.ID); {
			case refusal != nil || err != nil:
				gated, gate, unreadable = gated+1, cmp.Or(gate, refusal), cmp.Or(unreadable, err)
			case rivals.Exclude(row.Paths, row.Symbols):
				passedOver++
			default:
				allowed, err := budgets.allows(row.ID)
				if IsBudgetSpent(err) {
					budgets.refusal = err
					return false
				}
				if unreadable = cmp.Or(unreadable, err); allowed {
					choices = append(choices, row)
				}
			}
		}
		return len(choices) < wanted
	})
	if err != nil {
		return nil, err
	}
	if len(choices) == 0 {
		if err := cmp.Or(unreadable, budgets.refusal); err != nil {
			return nil, err
		}
		if paused != nil && passedOver+gated == 0 {
			return nil, lease.Errorf(lease.CodeNoWork, "nothing to claim: the ready work for %s is paused", tx.Agent).
				Hint("%s", paused.Remedy())
		}
		return nil, noWork(tx.View, passedOver, gated, gate)
	}
	pick := crc32.ChecksumIEEE([]byte(tx.Record.Operation)) % spread
	return tx.Get(choices[int(pick)%len(choices)].ID)
}

func pauseOfID(v *engine.View, id string) (*lease.Paused, error) {
	item, err := v.Get(id)
	if err != nil {
		return nil, err
	}
	return board.PauseOf(v.Peek, item)
}

func claimObjections(v *engine.View, id string) (*lease.Error, error) {
	item, err := v.Get(id)
	if err != nil {
		return nil, err
	}
	return v.Objections(item, lease.Ready, lease.Claimed)
}

// noWork says why there is nothing to claim. gate is the first of the refusals that gated counts.
func noWork(v *engine.View, overlapping, gated int, gate *lease.Error) error {
	damaged, err := v.Damaged()
	switch {
	case err != nil:
		return err
	case len(damaged) > 0:
		return damaged[0]
	case gated > 0:
		return lease.Errorf(lease.CodeNoWork, "nothing to claim: a policy gate holds up ready work (%d)", gated).
			Hint("%s", gate.Details.Hint)
	case overlapping > 0:
		return lease.Errorf(lease.CodeNoWork, "nothing to claim: all the ready work for %s (%d) overlaps live claims", v.Agent, overlapping).
			Hint("acop claim --next --wait 10m")
	}
	return lease.Errorf(lease.CodeNoWork, "nothing is ready for %s to claim", v.Agent).Hint("acop status")
}
