package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"acop/internal/board"
	"acop/lease"
)

type claimChange = Change[lease.Grant]

var activeClaims = &Files[lease.Grant]{
	Path: board.ActiveDir, Code: "illegal_claim_change", Decode: (*board.View).DecodeGrant,
	Added: []Invariant[lease.Grant]{
		Check("claim-sole", func(c *claimChange) error {
			item := c.item(c.Is.Claim.WorkItemID)
			return ErrorIf(item == nil || item.ClaimID != c.Is.Claim.ID,
				"it is a second claim on %s, or one that the item does not know", c.Is.Claim.WorkItemID)
		}),
		Check("claim-exclusive", exclusive),
		Needs[lease.Grant]("claim-verb", "only claim grants a lease", Claims),
		Never("claim-new", "an ended claim was made active again", func(c *claimChange) bool {
			return c.grant(c.Before, c.Is.Claim.ID) != nil
		}),
		Never("claim-as-item", "the claim does not have the fencing token, paths and symbols of its item",
			func(c *claimChange) bool {
				item := c.item(c.Is.Claim.WorkItemID)
				return item == nil || c.Is.FencingToken != item.FencingToken ||
					!slices.Equal(c.Is.Paths, item.WorkItem.Paths) || !slices.Equal(c.Is.Symbols, item.WorkItem.Symbols)
			}),
	},
	Changed: []Invariant[lease.Grant]{
		Never("renewal-verb", "only renew moves a lease's end", func(c *claimChange) bool {
			return setsEnd(c) && !c.May(Renews)
		}),
		Needs[lease.Grant]("progress-verb", "this verb does not change a claim", Renews, Reports),
		Never("claim-live", "the lease had expired", func(c *claimChange) bool { return !c.Was.Live(c.At) }),
		Never("claim-terms", "the terms of the claim were changed", func(c *claimChange) bool {
			return !sameGrant(c.Was, c.Is)
		}),
	},
	Present: []Invariant[lease.Grant]{
		Check("claim-own", func(c *claimChange) error {
			return ErrorIf(c.Is.Claim.Worker != c.Agent, "the claim belongs to %s", c.Is.Claim.Worker)
		}),
		Never("lease-length", "the lease is longer than the policy allows", func(c *claimChange) bool {
			return setsEnd(c) && c.Is.Claim.ExpiresAt.Sub(c.At) > time.Duration(c.policy().MaxTTLSeconds)*time.Second
		}),
		Never("lease-date", "the lease is not dated as its commit is", func(c *claimChange) bool {
			return setsEnd(c) && !cmp.Or(c.Is.RenewedAt, c.Is.Claim.GrantedAt).Equal(c.At)
		}),
	},
	Removed: []Invariant[lease.Grant]{
		Never("claim-kept", "the claim was removed, not ended", func(c *claimChange) bool {
			return c.grant(c.After, c.Was.Claim.ID) == nil
		}),
	},
}

var endedClaims = &Files[lease.Grant]{
	Path: board.EndedDir, Code: "illegal_claim_change", Decode: (*board.View).DecodeGrant,
	Added: []Invariant[lease.Grant]{
		Never("end-of-grant", "no claim with these terms was granted", func(c *claimChange) bool {
			was := c.grant(c.Before, c.Is.Claim.ID)
			return was == nil || !sameGrant(was, c.Is)
		}),
		Never("end-complete", "the claim is both ended and active", func(c *claimChange) bool {
			item := c.item(c.Is.Claim.WorkItemID)
			return c.has(c.After, board.ActivePath(c.Is.Claim.ID)) || item == nil || item.ClaimID == c.Is.Claim.ID
		}),
		Never("expiry-due", "the lease had not expired", func(c *claimChange) bool {
			return c.Is.Claim.Status == lease.ClaimExpired && wasLive(c)
		}),
		Never("release-by-holder", "only its holder releases a claim, and only while it is live",
			func(c *claimChange) bool {
				return c.Is.Claim.Status == lease.ClaimReleased &&
					(c.Is.Claim.Worker != c.Agent || !wasLive(c) || !c.May(Releases))
			}),
		Never("revocation-verb", "this verb revokes no claim", func(c *claimChange) bool {
			return c.Is.Claim.Status == lease.ClaimRevoked && !c.May(Revokes) && !revokedByOverrule(c)
		}),
	},
	Changed: Forbidden[lease.Grant]("end-final", "an ended claim was changed"),
	Removed: Forbidden[lease.Grant]("end-kept", "an ended claim was removed"),
}

func setsEnd(c *claimChange) bool {
	return c.Was == nil || !c.Was.Claim.ExpiresAt.Equal(c.Is.Claim.ExpiresAt)
}

func wasLive(c *claimChange) bool {
	was := c.grant(c.Before, c.Is.Claim.ID)
	return was != nil && was.Live(c.At)
}

func sameGrant(a, b *lease.Grant) bool {
	x, y := a.Claim, b.Claim
	return x.ID == y.ID && x.WorkItemID == y.WorkItemID && x.Worker == y.Worker && x.GrantedAt.Equal(y.GrantedAt) &&
		a.Intent.TTLSeconds == b.Intent.TTLSeconds && a.FencingToken == b.FencingToken &&
		slices.Equal(a.Paths, b.Paths) && slices.Equal(a.Symbols, b.Symbols)
}

// exclusive needs no clock: a grant records the end of any lapsed claim that it overlaps.
func exclusive(c *claimChange) error {
	if len(c.Is.Paths)+len(c.Is.Symbols) == 0 {
		return nil
	}
	active, err := c.After.ActiveGrants()
	for _, other := range active {
		if other.Claim.ID == c.Is.Claim.ID {
			continue
		}
		// A comparison that was given up is no evidence of damage.
		if shared, finished := other.Compare(c.Is.Paths, c.Is.Symbols); shared != "" && finished {
			return fmt.Errorf("it overlaps the claim on %s at %s", other.Claim.WorkItemID, shared)
		}
	}
	return err
}
