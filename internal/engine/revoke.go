package engine

import (
	"context"

	"acop/lease"
)

// RevokeRequest takes a claim away from its holder.
type RevokeRequest struct {
	// Ref is a claim ID or an item ID.
	Ref    string `json:"ref" arg:"REF"`
	Reason string `json:"reason,omitempty" flag:"reason" help:"<TEXT> that the holder will be shown"`
}

var revokeCommand = &Command{
	Usage: "revoke REF", Group: "Review", Items: ItemsIn(lease.Claimed, lease.InProgress),
	Short:   "Take a claim away from its holder",
	Help:    "End anybody's claim and put the item back on offer. REF is a claim ID or an item ID.",
	Example: `  acop revoke api --reason "The agent crashed"`,
}

// revoke ends anybody's claim and puts the item back on offer.
func revoke(ctx context.Context, b *Board, req RevokeRequest) (*ClaimResult, error) {
	if err := lease.CheckID("ref", req.Ref); err != nil {
		return nil, err
	}
	return Write(ctx, b, "revoke", req, func(tx *Tx) (*ClaimResult, error) {
		item, grant, err := tx.resolve(ClaimRef{Ref: req.Ref})
		if err == nil && item.ID() == req.Ref && item.ClaimID != "" {
			item, grant, err = tx.claim(item.ClaimID)
		}
		switch {
		case err != nil:
			return nil, err
		case grant.Claim.Status == lease.ClaimRevoked:
			return claimResult(item, grant), nil
		case grant.Claim.Status != lease.ClaimActive:
			return nil, lease.Errorf(lease.CodeNotActionable, "claim %s is already %s", grant.Claim.ID, grant.Claim.Status).About(item.ID())
		}
		from := item.Status()
		item.End(grant, lease.ClaimRevoked, tx.signed(req.Reason), tx.Now)
		return tx.saveClaim(item, from, grant, req.Reason)
	})
}

// signed tells a holder who ended its claim, and why.
func (tx *Tx) signed(reason string) string {
	if reason == "" {
		return tx.Record.Verb + " by " + tx.Agent
	}
	return tx.Record.Verb + " by " + tx.Agent + ": " + reason
}

// evict revokes the item's claim, if it has one.
func (tx *Tx) evict(item *lease.Item, reason string) error {
	grant, err := tx.GrantOf(item)
	if grant == nil {
		return err
	}
	item.End(grant, lease.ClaimRevoked, tx.signed(reason), tx.Now)
	return tx.PutGrant(grant)
}
