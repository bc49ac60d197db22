package engine

import (
	"context"

	"acop/lease"
)

// ReleaseRequest gives up a claim.
type ReleaseRequest struct {
	ClaimRef
	Reason string `json:"release_reason,omitempty" flag:"reason" help:"<TEXT> that says why"`
}

var releaseCommand = &Command{
	Usage: "release [REF]", Group: "Work", Items: heldItems,
	Short:   "Give up your claim",
	Help:    "Give up your claim and put the item back on offer." + claimRefHelp,
	Example: `  acop release api --reason "Needs a database that I do not have"`,
}

// release puts the caller's item back on offer. Releasing twice is not an error.
func release(ctx context.Context, b *Board, req ReleaseRequest) (*ClaimResult, error) {
	return Write(ctx, b, "release", req, func(tx *Tx) (*ClaimResult, error) {
		item, grant, err := tx.held(req.ClaimRef)
		if lease.HasCode(err, lease.CodeClaimReleased) {
			return claimResult(item, grant), nil
		}
		if err != nil {
			return nil, err
		}
		from := item.Status()
		item.End(grant, lease.ClaimReleased, req.Reason, tx.Now)
		return tx.saveClaim(item, from, grant, req.Reason)
	})
}
