package verbs

import (
	"context"

	"acop/internal/engine"
	"acop/lease"
)

// RevokeRequest takes a claim away from its holder.
type RevokeRequest struct {
	// Ref is a claim ID or an item ID.
	Ref    string `json:"ref" arg:"REF"`
	Reason string `json:"reason,omitempty" flag:"reason" help:"<TEXT> that the holder will be shown"`
}

var revokeCommand = &engine.Command{
	Usage: "revoke REF", Group: "Review", Items: engine.ItemsIn(lease.Claimed, lease.InProgress),
	Short:   "Take a claim away from its holder",
	Help:    "End anybody's claim and put the item back on offer. REF is a claim ID or an item ID.",
	Example: `  acop revoke api --reason "The agent crashed"`,
}

// revoke ends anybody's claim and puts the item back on offer.
func revoke(ctx context.Context, b *engine.Board, req RevokeRequest) (*ClaimResult, error) {
	if err := lease.CheckID("ref", req.Ref); err != nil {
		return nil, err
	}
	return engine.Write(ctx, b, "revoke", req, func(tx *engine.Tx) (*ClaimResult, error) {
		item, grant, err := tx.ResolveClaim(engine.ClaimRef{Ref: req.Ref})
		if err == nil && item.ID() == req.Ref && item.ClaimID != "" {
			item, grant, err = tx.ItemAndClaim(item.ClaimID)
		}
		switch {
		case err != nil:
			return nil, err
		case grant.Claim.Status == lease.ClaimRevoked:
			return claimResult(item, grant), nil
		case grant.Claim.Status != lease.ClaimActive:
			return nil, lease.Errorf(lease.CodeNotActionable, "claim %s is already %s", grant.Claim.ID, grant.Claim.Status).
				About(item.ID())
		}
		from := item.Status()
		item.End(grant, lease.ClaimRevoked, signed(tx, req.Reason), tx.Now)
		return saveClaim(tx, item, from, grant, req.Reason)
	})
}

// signed tells a holder who ended its claim, and why.
func signed(tx *engine.Tx, reason string) string {
	if reason == "" {
		return tx.Record.Verb + " by " + tx.Agent
	}
	return tx.Record.Verb + " by " + tx.Agent + ": " + reason
}

// evict revokes the item's claim, if it has one.
func evict(tx *engine.Tx, item *lease.Item, reason string) error {
	grant, err := tx.GrantOf(item)
	if grant == nil {
		return err
	}
	item.End(grant, lease.ClaimRevoked, signed(tx, reason), tx.Now)
	return tx.PutGrant(grant)
}
