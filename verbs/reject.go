package verbs

import (
	"context"
	"strings"

	"acop/internal/engine"
	"acop/lease"
)

// RejectRequest sends work back.
type RejectRequest struct {
	ID     string `json:"work_item_id" arg:"ID"`
	Reason string `json:"reason,omitempty" flag:"reason" help:"<TEXT> that tells the next worker what to change"`
	// ReviewID, if set, is the lease on the review that must not have been taken over.
	ReviewID string `json:"review_id,omitempty" env:"ACOP_REVIEW"`
	// Attempt is the run that this ends. It does not identify the request.
	Attempt *lease.Attempt `json:"attempt,omitempty" tool:"-"`
}

// Check refuses a rejection without a reason.
func (r RejectRequest) Check() error {
	if strings.TrimSpace(r.Reason) == "" {
		return lease.Invalid("reason", "the next worker needs to know what to change").
			Hint("acop reject ID --reason TEXT")
	}
	return nil
}

var rejectCommand = &engine.Command{
	Usage:   "reject ID --reason TEXT",
	Group:   "Review",
	Short:   "Send completed work back",
	Help:    "Send work back. A fresh item takes over its paths, requirements and dependents, with the reason as its first note.",
	Example: `  acop reject api --reason "The error paths have no tests"`,
	Items:   engine.ItemsIn(lease.Completed, lease.Accepted),
}

// reject sends completed or accepted work back. The protocol forbids reopening
// it, so a fresh item supersedes it and starts with the reason as its first note.
func reject(ctx context.Context, b *engine.Board, req RejectRequest) (*SupersedeResult, error) {
	if err := req.Check(); err != nil {
		return nil, err
	}
	asked := req
	asked.Attempt = nil
	return engine.Write(ctx, b, "reject", asked, func(tx *engine.Tx) (*SupersedeResult, error) {
		item, err := tx.Get(req.ID)
		if err != nil {
			return nil, err
		}
		stage := lease.StageReview
		if item.Status() == lease.Accepted {
			stage = lease.StageLand
		}
		return rejectItem(tx, item, stage, req)
	})
}

func rejectItem(tx *engine.Tx, item *lease.Item, stage string, req RejectRequest) (*SupersedeResult, error) {
	if item.Status() != lease.Completed && item.Status() != lease.Accepted {
		return nil, item.Refuse("rejected")
	}
	overruled, err := endReview(tx, item, req.ReviewID)
	if err != nil {
		return nil, err
	}
	if _, err := recordAttempt(tx, item, stage, req.Attempt); err != nil {
		return nil, err
	}
	successor, err := freshSuccessor(tx, item)
	if err != nil {
		return nil, err
	}
	note := lease.Entry{WorkItemID: successor.ID(), Kind: "decision", Summary: item.ID() + rejectedAs + req.Reason}
	if _, err := postEntry(tx, &note); err != nil {
		return nil, err
	}
	result, err := handOver(tx, item, successor, req.Reason)
	if err == nil {
		result.Warnings = append(result.Warnings, overruled...)
	}
	return result, err
}
