package verbs

import (
	"fmt"

	"acop/internal/engine"
	"acop/lease"
)

// NeedAttempts refuses a signed board that cannot record attempts and holds. An open board always can.
func NeedAttempts(v *engine.View) error {
	roster, err := v.Roster()
	if err != nil || roster == nil || v.ListsAttempts() {
		return err
	}
	return lease.Errorf(lease.CodeUsage, "this signed board cannot record attempts until a lead upgrades it").
		Hint("acop upgrade")
}

// useAttempts reports whether the write may record attempts and holds. An open board lists the feature now.
func useAttempts(tx *engine.Tx) (bool, error) {
	if tx.ListsAttempts() {
		return true, nil
	}
	roster, err := tx.Roster()
	if err != nil || roster != nil {
		return false, err
	}
	return true, tx.ListAttempts()
}

// recordAttempt adds the caller's attempt at a stage to an item, if there is one and the board keeps attempts.
func recordAttempt(tx *engine.Tx, item *lease.Item, stage string, given *lease.Attempt) (recorded bool, err error) {
	if given == nil {
		return false, nil
	}
	stored, err := tx.Item(item.ID())
	if err != nil {
		return false, err
	}
	var ended run
	switch review := stored.Review; {
	case stage == lease.StageWork:
		ended.leaseID = stored.ClaimID
	case stage == lease.StageReview && review != nil && review.Reviewer == tx.Agent && !review.ExpiresAt.IsZero():
		ended.leaseID = ReviewID(stored)
	}
	return recordRun(tx, item, stage, given, ended)
}

// run is what the board, and not the caller, says about an attempt.
type run struct {
	leaseID string
	retried bool
	// vanished says that it may have used more than it reported.
	vanished bool
}

// recordRun adds an attempt and pays for it, unless its lease has paid already.
func recordRun(tx *engine.Tx, item *lease.Item, stage string, given *lease.Attempt, under run) (bool, error) {
	if item.HasPaid(under.leaseID) {
		return false, nil
	}
	if given.Stage != stage {
		return false, lease.Invalid("attempt.stage", "must be %s here, not %q", stage, given.Stage)
	}
	if err := given.Validate(); err != nil {
		return false, err
	}
	usable, err := useAttempts(tx)
	if !usable || err != nil {
		return false, err
	}
	attempt := *given
	attempt.Usage, attempt.Rest = attempt.Usage.Bounded(), attempt.Rest.Bounded()
	if tx.Replaying != nil {
		// A retry may have timed the attempt differently.
		stored, err := tx.ReplayedItem(item.ID())
		if err != nil {
			return false, err
		}
		if first := stored.LastAttempt(stage); first != nil {
			attempt.StartedAt, attempt.Usage, attempt.Rest = first.StartedAt, first.Usage, first.Rest
		}
	}
	attempt.Agent = tx.Agent
	attempt.StartedAt = attempt.StartedAt.UTC()
	attempt.EndedAt = tx.Now
	attempt.SetAside = false
	attempt.LeaseID, attempt.Retried = under.leaseID, under.retried
	item.AddAttempt(attempt)
	if under.vanished {
		return true, settlePart(tx, item, under.leaseID, attempt.Usage)
	}
	return true, settle(tx, item, under.leaseID, attempt.Usage)
}

// limitReached says why an item has failed too often, or returns "". A limit of zero is none.
func limitReached(item *lease.Item, maxAttempts int) string {
	switch failures := item.Failures(); {
	case maxAttempts <= 0 || failures < maxAttempts:
		return ""
	case failures == 1:
		return "Set aside for a person after 1 failed run"
	default:
		return fmt.Sprintf("Set aside for a person after %d failed runs", failures)
	}
}

// putAside blocks an item until a person has looked at it.
func putAside(tx *engine.Tx, item *lease.Item, reason string) error {
	if err := item.Block(lease.Blocker{Code: lease.BlockerDecision, Severity: "medium", Summary: reason}); err != nil {
		return err
	}
	item.MarkSetAside()
	_, err := postEntry(tx, &lease.Entry{WorkItemID: item.ID(), Kind: "review_request", Summary: reason})
	return err
}
