package engine

import (
	"cmp"
	"context"
)

// HeartbeatRequest reports progress on a claim.
type HeartbeatRequest struct {
	ClaimRef
	Status  string `json:"progress_status,omitempty" flag:"status" help:"a <WORD> for the stage of the work"`
	Summary string `json:"progress_summary,omitempty" flag:"summary" help:"<TEXT> that says how far it has come"`
}

var heartbeatCommand = &Command{
	Usage: "heartbeat [REF]", Group: "Work", Items: heldItems,
	Short:   "Report progress, without extending the lease",
	Help:    "Report progress and mark the item in_progress. Only renew extends the lease." + claimRefHelp,
	Example: `  acop heartbeat --status testing --summary "3 of 5 suites pass"`,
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
