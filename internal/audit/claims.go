package audit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"acop/gitstore"
	"acop/internal/board"
	"acop/lease"
)

func (s *step) activeClaim(change gitstore.Change) error {
	was, is, err := decoded(s, change, (*board.View).DecodeGrant)
	switch {
	case err != nil:
		return err
	case is == nil:
		ended, err := s.after.Grant(was.Claim.ID)
		return cmp.Or(err, firstBroken(rule{ended == nil, "the claim was removed, not ended"}))
	case was == nil:
		return cmp.Or(s.granted(is), s.withinPolicy(is))
	}
	if !was.Claim.ExpiresAt.Equal(is.Claim.ExpiresAt) {
		if err := cmp.Or(firstBroken(rule{!s.is("renew"), "only renew moves a lease's end"}), s.withinPolicy(is)); err != nil {
			return err
		}
	}
	return firstBroken(
		rule{!s.is("renew", "heartbeat"), "this verb does not change a claim"},
		rule{was.Claim.Worker != s.Agent, "the claim belongs to " + was.Claim.Worker},
		rule{!was.Live(s.At), "the lease had expired"},
		rule{!sameGrant(was, is), "the terms of the claim were changed"},
	)
}

func (s *step) withinPolicy(grant *lease.Grant) error {
	policy, err := s.before.Policy()
	longest := time.Duration(policy.MaxTTLSeconds) * time.Second
	return cmp.Or(err, firstBroken(
		rule{grant.Claim.ExpiresAt.Sub(s.At) > longest, "the lease is longer than the policy allows"},
		rule{!cmp.Or(grant.RenewedAt, grant.Claim.GrantedAt).Equal(s.At), "the lease is not dated as its commit is"},
	))
}

func sameGrant(a, b *lease.Grant) bool {
	x, y := a.Claim, b.Claim
	return x.ID == y.ID && x.WorkItemID == y.WorkItemID && x.Worker == y.Worker && x.GrantedAt.Equal(y.GrantedAt) &&
		a.Intent.TTLSeconds == b.Intent.TTLSeconds && a.FencingToken == b.FencingToken &&
		slices.Equal(a.Paths, b.Paths) && slices.Equal(a.Symbols, b.Symbols)
}

func (s *step) granted(grant *lease.Grant) error {
	item, err := s.after.Item(grant.Claim.WorkItemID)
	if err != nil {
		return err
	}
	earlier, err := s.before.Grant(grant.Claim.ID)
	if err != nil {
		return err
	}
	if item == nil || item.ClaimID != grant.Claim.ID {
		return fmt.Errorf("it is a second claim on %s, or one that the item does not know", grant.Claim.WorkItemID)
	}
	if len(grant.Paths)+len(grant.Symbols) > 0 {
		// A grant records the end of any lapsed claim that it overlaps, so no clock is needed here.
		active, err := s.after.ActiveGrants()
		if err != nil {
			return err
		}
		for _, other := range active {
			if other.Claim.ID == grant.Claim.ID {
				continue
			}
			// A comparison that was given up is no evidence of damage.
			if shared, finished := other.Compare(grant.Paths, grant.Symbols); shared != "" && finished {
				return fmt.Errorf("it overlaps the claim on %s at %s", other.Claim.WorkItemID, shared)
			}
		}
	}
	return firstBroken(
		rule{!s.is("claim"), "only claim grants a lease"},
		rule{earlier != nil, "an ended claim was made active again"},
		rule{grant.Claim.Worker != s.Agent, "the claim is for " + grant.Claim.Worker},
		rule{grant.FencingToken != item.FencingToken, "the fencing token is not the item's"},
		rule{!slices.Equal(grant.Paths, item.WorkItem.Paths) || !slices.Equal(grant.Symbols, item.WorkItem.Symbols),
			"the claim does not own what its item does"},
	)
}

func (s *step) endedClaim(change gitstore.Change) error {
	if change.Old != "" {
		return errors.New("an ended claim was changed or removed")
	}
	_, ended, err := decoded(s, change, (*board.View).DecodeGrant)
	if err != nil {
		return err
	}
	was, err := s.before.Grant(ended.Claim.ID)
	if err != nil || was == nil {
		return cmp.Or(err, errors.New("the claim was never granted"))
	}
	item, err := s.after.Item(was.Claim.WorkItemID)
	if err != nil {
		return err
	}
	remains, err := s.after.Lookup(board.ActivePath(was.Claim.ID))
	how := ended.Claim.Status
	return cmp.Or(err, firstBroken(
		rule{remains != "" || item == nil || item.ClaimID == was.Claim.ID, "the claim is both ended and active"},
		rule{!sameGrant(was, ended), "the terms of the claim were changed"},
		rule{how == lease.ClaimExpired && was.Live(s.At), "the lease had not expired"},
		rule{how == lease.ClaimReleased && (was.Claim.Worker != s.Agent || !was.Live(s.At) || !s.is("release", "complete")),
			"only its holder releases a claim, and only while it is live"},
		rule{how == lease.ClaimRevoked && !s.is("revoke", "cancel", "supersede"), "this verb revokes no claim"},
	))
}
