package verbs

import (
	"context"

	"acop/internal/engine"
	"acop/lease"
)

// BlameRequest says that a pending failure was the item's own.
type BlameRequest struct {
	ID    string `json:"work_item_id"`
	Stage string `json:"stage"`
	// MaxAttempts is how many failed runs of the work set the item aside. Zero is no limit.
	MaxAttempts int `json:"max_attempts,omitempty"`
}

// BlameResult says whether the item, or its review, now waits for a person.
type BlameResult struct {
	engine.Reply
	SetAside bool `json:"set_aside"`
}

// blame makes the caller's latest pending failure count. Without one, or if the item has moved on, it does nothing.
func blame(ctx context.Context, b *engine.Board, req BlameRequest) (*BlameResult, error) {
	if err := lease.OneOf("stage", req.Stage, []string{lease.StageWork, lease.StageReview}); err != nil {
		return nil, err
	}
	return engine.Write(ctx, b, "blame", req, func(tx *engine.Tx) (*BlameResult, error) {
		item, err := tx.Get(req.ID)
		if err != nil {
			return nil, err
		}
		waits := item.Status() == lease.Ready
		if req.Stage == lease.StageReview {
			waits = item.Status() == lease.Completed && item.Review != nil && !item.Review.Live(tx.Now)
		}
		if !waits || !item.CountPending(tx.Agent, req.Stage) {
			return &BlameResult{}, nil
		}
		tx.Save(item)
		tx.Describe(item, "a failed run counts")
		if req.Stage == lease.StageReview {
			item.Review = new(*item.Review)
			item.Review.Undecided++
			return &BlameResult{SetAside: item.Review.SetAside()}, nil
		}
		reason := limitReached(item, req.MaxAttempts)
		if reason == "" {
			return &BlameResult{}, nil
		}
		return &BlameResult{SetAside: true}, putAside(tx, item, reason)
	})
}
