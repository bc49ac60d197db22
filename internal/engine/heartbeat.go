package engine

import (
	"cmp"
	"context"
)

// HeartbeatRequest reports progress on a claim.
type HeartbeatRequest struct {
	ClaimRef
	Status  string `json:"progress_status,omitempty"`
	Summary string `json:"progress_summary,omitempty"`
}

// heartbeat records that the holder is at work. It does not extend the lease.
func heartbeat(ctx context.Context, b *Board, req HeartbeatRequest) (*ClaimResult, error) {
	return Write(ctx, b, "heartbeat", req, func(tx *Tx) (*ClaimResult, error) {
		item, grant, err := tx.held(req.ClaimRef)
		if err != nil {
			return nil, err
		}
		from := item.Status()
		item.Beat(grant, req.Status, req.Summary, tx.Now)
		return tx.saveClaim(item, from, grant, cmp.Or(req.Summary, req.Status))
	})
}
