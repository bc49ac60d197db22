package verbs

import (
	"cmp"
	"context"

	"acop/internal/engine"
)

// HeartbeatRequest reports progress on a claim.
type HeartbeatRequest struct {
	engine.ClaimRef
	Status  string `json:"progress_status,omitempty" flag:"status" help:"a <WORD> for the stage of the work"`
	Summary string `json:"progress_summary,omitempty" flag:"summary" help:"<TEXT> that says how far it has come"`
}

var heartbeatCommand = &engine.Command{
	Usage: "heartbeat [REF]", Group: "Work", Items: engine.HeldItems,
	Short:   "Report progress, without extending the lease",
	Help:    "Report progress and mark the item in_progress. Only renew extends the lease." + engine.ClaimRefHelp,
	Example: `  acop heartbeat --status testing --summary "3 of 5 suites pass"`,
}

// heartbeat records that the holder is at work. It does not extend the lease.
func heartbeat(ctx context.Context, b *engine.Board, req HeartbeatRequest) (*ClaimResult, error) {
	return engine.Write(ctx, b, "heartbeat", req, func(tx *engine.Tx) (*ClaimResult, error) {
		item, grant, err := tx.HeldClaim(req.ClaimRef)
		if err != nil {
			return nil, err
		}
		from := item.Status()
		item.Beat(grant, req.Status, req.Summary, tx.Now)
		return saveClaim(tx, item, from, grant, cmp.Or(req.Summary, req.Status))
	})
}
