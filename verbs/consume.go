package verbs

import (
	"context"
	"fmt"

	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
)

// ItemRequest names an item, with a reason where the verb records one.
type ItemRequest struct {
	ID     string `json:"work_item_id" arg:"ID"`
	Reason string `json:"reason,omitempty" flag:"reason" arg:"REASON" help:"<TEXT> that says why"`
}

// changeItem is a write that applies one rule to an item, and to any others.
func changeItem(
	ctx context.Context,
	b *engine.Board,
	verb string,
	request any,
	subject ItemRequest,
	change func(*engine.Tx, *lease.Item) error,
	others ...string,
) (*ItemResult, error) {
	return engine.Write(ctx, b, verb, request, func(tx *engine.Tx) (*ItemResult, error) {
		var items []*lease.Item
		for _, id := range append([]string{subject.ID}, others...) {
			item, err := tx.Get(id)
			if err != nil {
				return nil, err
			}
			if err := change(tx, item); err != nil {
				return nil, err
			}
			tx.Save(item)
			items = append(items, item)
		}
		tx.Describe(items[0], subject.Reason)
		if len(others) > 0 {
			tx.Record.Subject = fmt.Sprintf("%s: %d items", verb, len(items))
		}
		if _, err := tx.UpdateEpics(); err != nil {
			return nil, err
		}
		for _, item := range items {
			if err := tx.PutItem(item); err != nil {
				return nil, err
			}
		}
		result := itemResult(tx.View, items[0], tx.Changed())
		for _, item := range items[1:] {
			result.Others = append(result.Others, item.WorkItem)
		}
		return result, nil
	})
}

var consumeCommand = &engine.Command{
	Usage: "consume (ID | --merged)", Group: "Review",
	Short: "Record that accepted work has been taken up, such as by a merge",
	Example: `  acop consume api
  acop consume --merged`,
	Items: engine.ItemsIn(lease.Accepted),
}

// ConsumeRequest records that accepted work has been taken up.
type ConsumeRequest struct {
	ID     string `json:"work_item_id" arg:"ID"`
	Reason string `json:"reason,omitempty"`
	// LandedIn is the commit with which the change reached its branch. Without it, consume looks on the main branch.
	LandedIn string `json:"landed_in,omitempty"`
}

// consume is final, so it refuses work that is still to be merged, whose acceptance must stay open to rejection.
func consume(ctx context.Context, b *engine.Board, req ConsumeRequest) (*ItemResult, error) {
	if req.LandedIn != "" && !lease.IsObjectID(req.LandedIn) {
		return nil, lease.Invalid("landed_in", "must be a full git object ID")
	}
	var looked *lease.Item
	var absent error
	if req.LandedIn == "" {
		var err error
		if looked, err = b.WithCode(ctx, req.ID, lease.Accepted); err != nil {
			return nil, err
		}
	}
	if looked != nil {
		req.LandedIn, absent = b.Code().Landing(ctx, b, looked)
	}
	asked := ItemRequest{ID: req.ID, Reason: req.Reason}
	return changeItem(ctx, b, "consume", asked, asked, func(tx *engine.Tx, item *lease.Item) error {
		if err := consumeItem(tx, item, set.Set[string]{}); err != nil {
			return err
		}
		switch {
		case tx.Replaying != nil:
			stored, err := tx.ReplayedItem(item.ID())
			if err == nil {
				item.LandedIn = stored.LandedIn
			}
			return err
		case req.LandedIn == "" && absent == nil:
			return tx.CheckLookedAt(looked, item)
		}
		item.LandedIn = req.LandedIn
		return absent
	})
}

// consumeItem marks an item, and offers again what waited for it. resumed holds the dependents that this write has seen
// to.
func consumeItem(tx *engine.Tx, item *lease.Item, resumed set.Set[string]) error {
	if err := item.Consume(); err != nil {
		return err
	}
	if err := tx.MayMove(item, lease.Accepted, item.Status()); err != nil {
		return err
	}
	if item.Reverts != "" {
		undone, err := tx.Get(item.Reverts)
		if err != nil {
			return err
		}
		if err := releaseHeld(tx, undone); err != nil {
			return err
		}
	}
	return resumeAfter(tx, item.ID(), resumed)
}
