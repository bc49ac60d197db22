package verbs

import (
	"context"

	"acop/internal/engine"
	"acop/lease"
)

// RetryRequest ends an attempt under a claim that goes on.
type RetryRequest struct {
	engine.ClaimRef
	// Attempt does not identify the request.
	Attempt *lease.Attempt `json:"attempt,omitempty"`
	Note    *Note          `json:"note,omitempty"`
	// MaxAttempts is how many failed runs set the item aside. Zero is no limit.
	MaxAttempts int `json:"max_attempts,omitempty"`
	// ReviewRoom is that of the claim.
	ReviewRoom *ReviewRoom `json:"review_room,omitempty"`
}

// retry records an attempt, pays for it, and reserves the budget of the next. Where no next one may start it writes
// nothing, and the caller releases the claim with that attempt.
func retry(ctx context.Context, b *engine.Board, req RetryRequest) (*ClaimResult, error) {
	if req.Attempt == nil {
		return nil, lease.Invalid("attempt", "is required")
	}
	asked := req
	asked.Attempt = nil
	return engine.Write(ctx, b, "retry", asked, func(tx *engine.Tx) (*ClaimResult, error) {
		item, grant, err := tx.HeldClaim(req.ClaimRef)
		if err != nil {
			return nil, err
		}
		if err := NeedAttempts(tx.View); err != nil {
			return nil, err
		}
		if err := tx.CheckUnpaused(tx.Peek, item, "run again"); err != nil {
			return nil, err
		}
		recorded, err := recordRun(tx, item, lease.StageWork, req.Attempt, run{leaseID: grant.Claim.ID, retried: true})
		if err != nil {
			return nil, err
		}
		if !recorded || limitReached(item, req.MaxAttempts) != "" {
			return nil, lease.Errorf(lease.CodeNotActionable, "%s has no attempt left", item.ID()).
				Hint("release the claim").About(item.ID())
		}
		budget, err := reserve(tx, item, grant.Claim.ID, grant.Claim.ExpiresAt, req.ReviewRoom)
		if err != nil {
			return nil, err
		}
		tx.Save(item)
		if req.Note != nil {
			note := lease.Entry{WorkItemID: item.ID(), Summary: req.Note.Summary, Details: req.Note.Details}
			if _, err := postEntry(tx, &note); err != nil {
				return nil, err
			}
		}
		grant.Activity = nil
		result, err := saveClaim(tx, item, item.Status(), grant, "")
		result.Budget = budget
		return result, err
	})
}
