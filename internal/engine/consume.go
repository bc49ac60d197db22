package engine

import (
	"context"

	"acop/internal/set"
	"acop/lease"
)

// ItemRequest names an item, with a reason where the verb records one.
type ItemRequest struct {
	ID     string `json:"work_item_id" arg:"ID"`
	Reason string `json:"reason,omitempty" flag:"reason" arg:"REASON" help:"<TEXT> that says why"`
}

// changeItem is a write that applies one rule to one item.
func changeItem(ctx context.Context, b *Board, verb string, request any, subject ItemRequest, change func(*Tx, *lease.Item) error) (*ItemResult, error) {
	return Write(ctx, b, verb, request, func(tx *Tx) (*ItemResult, error) {
		item, err := tx.Get(subject.ID)
		if err != nil {
			return nil, err
		}
		if err := change(tx, item); err != nil {
			return nil, err
		}
		tx.Save(item)
		tx.Describe(item, subject.Reason)
		if _, err := tx.updateEpics(); err != nil {
			return nil, err
		}
		if err := tx.PutItem(item); err != nil {
			return nil, err
		}
		return tx.itemResult(item, tx.Changed()), nil
	})
}

var consumeCommand = &Command{
	Usage: "consume (ID | --merged)", Group: "Review",
	Short: "Record that accepted work has been taken up, such as by a merge",
	Example: `  acop consume api
  acop consume --merged`,
	Items: ItemsIn(lease.Accepted),
}

// ConsumeRequest records that accepted work has been taken up.
type ConsumeRequest struct {
	ID     string `json:"work_item_id" arg:"ID"`
	Reason string `json:"reason,omitempty"`
	// LandedIn is the commit with which the change reached its branch. Without it, consume looks on the main branch.
	LandedIn string `json:"landed_in,omitempty"`
}

// consume is final, so it refuses work that is still to be merged, whose acceptance must stay open to rejection.
func consume(ctx context.Context, b *Board, req ConsumeRequest) (*ItemResult, error) {
	if req.LandedIn != "" && !lease.IsObjectID(req.LandedIn) {
		return nil, lease.Invalid("landed_in", "must be a full git object ID")
	}
	var looked *lease.Item
	var absent error
	if req.LandedIn == "" {
		var err error
		if looked, err = b.withCode(ctx, req.ID, lease.Accepted); err != nil {
			return nil, err
		}
	}
	if looked != nil {
		req.LandedIn, absent = b.code().Landing(ctx, b, looked)
	}
	asked := ItemRequest{ID: req.ID, Reason: req.Reason}
	return changeItem(ctx, b, "consume", asked, asked, func(tx *Tx, item *lease.Item) error {
		if err := tx.consume(item, set.Set[string]{}); err != nil {
			return err
		}
		switch {
		case tx.replaying != nil:
			stored, err := tx.replayedItem(item.ID())
			if err == nil {
				item.LandedIn = stored.LandedIn
			}
			return err
		case req.LandedIn == "" && absent == nil:
			return tx.checkLookedAt(looked, item)
		}
		item.LandedIn = req.LandedIn
		return absent
	})
}

// consume marks an item, and offers again what waited for it. resumed holds the dependents that this write has seen to.
func (tx *Tx) consume(item *lease.Item, resumed set.Set[string]) error {
	if err := item.Consume(); err != nil {
		return err
	}
	if err := tx.mayMove(item, lease.Accepted, item.Status()); err != nil {
		return err
	}
	return tx.resumeAfter(item.ID(), resumed)
}
