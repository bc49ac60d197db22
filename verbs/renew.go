package verbs

import (
	"cmp"
	"context"
	"time"

	"acop/internal/engine"
	"acop/internal/settings"
	"acop/lease"
)

// RenewRequest extends a lease.
type RenewRequest struct {
	engine.ClaimRef
	// TTLSeconds counts from now. Zero asks for the TTL of the original claim.
	TTLSeconds int64 `json:"requested_ttl_seconds,omitempty" flag:"ttl" help:"hold it for <DURATION> from now (default: the claim's own TTL)"`
	// Progress, if set, is also recorded as a heartbeat.
	Progress string `json:"progress_summary,omitempty" flag:"progress" help:"also record <TEXT> as a heartbeat"`
	// Checkpoint, if set, is published for whoever holds the item next.
	Checkpoint *lease.Checkpoint `json:"checkpoint,omitempty"`
	// Activity, if set, is what the agent last did.
	Activity *lease.Activity `json:"activity,omitempty" tool:"-"`
}

var renewCommand = &engine.Command{
	Usage: "renew [REF]", Group: "Work", Items: engine.HeldItems,
	Short: "Extend your lease",
	Help: "Make your lease end one TTL from now. Exit status 4 means that it is gone: stop working.\n" +
		"With publish in .acop.yaml, it also publishes the commits of the item's checkout." + engine.ClaimRefHelp,
	Example: `  acop renew
  acop renew api --ttl 1h --progress "Handlers done, tests next"`,
}

// renew moves the end of the caller's lease. Nothing else does.
func renew(ctx context.Context, b *engine.Board, req RenewRequest) (*ClaimResult, error) {
	var publication *engine.Publication
	if req.Checkpoint != nil {
		// It never goes to a branch, where uncommitted changes would look like commits.
		publication = b.Publish(ctx, req.ClaimRef, req.Checkpoint.Tip(), settings.PublishRef)
		defer publication.Close()
	}
	return engine.Write(ctx, b, "renew", req, func(tx *engine.Tx) (*ClaimResult, error) {
		item, grant, err := tx.HeldClaim(req.ClaimRef)
		if err != nil {
			return nil, err
		}
		policy, err := tx.Policy()
		if err != nil {
			return nil, err
		}
		ttl, err := policy.TTL(cmp.Or(req.TTLSeconds, min(grant.Intent.TTLSeconds, policy.MaxTTLSeconds)))
		if err != nil {
			return nil, err
		}
		grant.Renew(time.Duration(ttl)*time.Second, tx.Now)
		if err := keepReserved(tx, grant.Claim.ID, grant.Claim.ExpiresAt); err != nil {
			return nil, err
		}
		if req.Activity != nil {
			if grant.Activity, err = activityToStore(tx, req.Activity); err != nil {
				return nil, err
			}
		}
		if _, err := publication.Move(tx, grant); err != nil {
			return nil, err
		}
		if req.Checkpoint != nil {
			item.Checkpoint = new(*req.Checkpoint)
			item.Checkpoint.Worker = tx.Agent
			item.Checkpoint.AfterDiscard = 0
			if item.Discard.Precedes(grant.FencingToken) {
				item.Checkpoint.AfterDiscard = item.Discard.Number
			}
		}
		from := item.Status()
		if req.Progress != "" {
			item.Beat(grant, "", req.Progress, tx.Now)
		}
		result, err := saveClaim(tx, item, from, grant, req.Progress)
		result.TTLSeconds = ttl
		return result, cmp.Or(err, warnOfPause(tx.View, item, &result.Reply))
	})
}
