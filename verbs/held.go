package verbs

import (
	"context"

	"acop/internal/engine"
	"acop/lease"
)

// HeldRequest asks about the caller's claim.
type HeldRequest struct {
	engine.ClaimRef
	// Cached allows a yes from the last state seen. A refusal is never stale.
	Cached bool `json:"cached,omitempty"`
}

// HeldResult is a live claim of the caller, with its item.
type HeldResult struct {
	engine.Reply
	Item  *lease.Item  `json:"item"`
	Grant *lease.Grant `json:"grant"`
	// Earlier is the change that was last completed for this work, if it was sent back.
	Earlier *lease.Change `json:"earlier_change,omitempty"`
	// EarlierCause is why that change could not land, if landing sent it back.
	EarlierCause string `json:"earlier_cause,omitempty"`
}

// checkHeld refuses as renew would unless the caller holds the claim, and writes nothing.
func checkHeld(ctx context.Context, b *engine.Board, req HeldRequest) (*HeldResult, error) {
	return engine.ReadCachedIf(ctx, b, req.Cached, func(v *engine.View) (*HeldResult, error) {
		item, grant, err := v.HeldClaim(req.ClaimRef)
		if err != nil {
			return nil, err
		}
		result := &HeldResult{Item: item, Grant: grant}
		if item.Supersedes != "" {
			earlier, err := v.Find(item.Supersedes)
			if earlier != nil && earlier.Completion != nil {
				result.Earlier = earlier.Completion.Change
				if landing := earlier.LastAttempt(lease.StageLand); landing != nil {
					result.EarlierCause = landing.Cause
				}
			}
			return result, err
		}
		return result, nil
	})
}
