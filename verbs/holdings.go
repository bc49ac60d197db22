package verbs

import (
	"context"
	"time"

	"acop/internal/engine"
	"acop/lease"
)

// HoldingsRequest asks who holds what.
type HoldingsRequest struct {
	// Inherited is the claim that the process was started under (ACOP_CLAIM).
	Inherited string `json:"inherited_claim_id,omitempty"`
}

// HoldingsResult is every live claim, and the leases that the caller has lost.
type HoldingsResult struct {
	engine.Reply
	Agent string         `json:"agent"`
	Now   time.Time      `json:"now_utc"`
	Live  []*lease.Grant `json:"live"`
	// Lost holds the caller's expired claims that nobody has followed up, its last
	// claim if that expired or was revoked, and the inherited one if it has ended.
	Lost []*lease.Grant `json:"lost"`
}

// listHoldings returns the claims with the paths that they own.
func listHoldings(ctx context.Context, b *engine.Board, req HoldingsRequest) (*HoldingsResult, error) {
	return engine.Read(ctx, b, func(v *engine.View) (*HoldingsResult, error) {
		active, err := v.ActiveGrants()
		if err != nil {
			return nil, err
		}
		last, err := v.LastLost(v.Agent)
		if err != nil {
			return nil, err
		}
		result := &HoldingsResult{Agent: v.Agent, Now: v.Now, Live: []*lease.Grant{}, Lost: []*lease.Grant{}}
		suspects := []string{req.Inherited, last.ClaimID}
		for _, grant := range active {
			if grant.Live(v.Now) {
				result.Live = append(result.Live, grant)
			} else if grant.Claim.Worker == v.Agent {
				suspects = append(suspects, grant.Claim.ID)
			}
		}
		for _, id := range suspects {
			if id == "" {
				continue
			}
			item, grant, err := v.ItemAndClaim(id)
			if err != nil {
				return nil, err
			}
			if grant.Claim.Status != lease.ClaimActive && (id == req.Inherited || !item.Status().Delivered()) {
				result.Lost = append(result.Lost, grant)
			}
		}
		return result, nil
	})
}

// ShowClaim returns anybody's claim as it stands now, live or ended.
func ShowClaim(ctx context.Context, b *engine.Board, id string) (*ClaimResult, error) {
	return engine.Read(ctx, b, func(v *engine.View) (*ClaimResult, error) {
		item, grant, err := v.ItemAndClaim(id)
		if err != nil {
			return nil, err
		}
		return claimResult(item, grant), nil
	})
}
