package verbs

import (
	"context"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// PayRequest settles a run whose lease ended without its attempt: the command completed or released by itself, or the
// lease was revoked, cancelled or overtaken.
type PayRequest struct {
	ID string `json:"work_item_id"`
	// LeaseID is the ID of the claim or of the review.
	LeaseID string `json:"lease_id"`
	// Attempt is the run. Without one, no command was started, and the reservation is given back.
	Attempt *lease.Attempt `json:"attempt,omitempty"`
	// Vanished says that nobody knows all that the run used, so that its reservation is spent. Attempt then has what it
	// had reported, if anything, which is a part of that.
	Vanished bool `json:"vanished,omitempty"`
}

// pay does nothing for a lease that has paid.
func pay(ctx context.Context, b *engine.Board, req PayRequest) (*engine.Reply, error) {
	return engine.Write(ctx, b, "pay", req, func(tx *engine.Tx) (*engine.Reply, error) {
		item, err := tx.Get(req.ID)
		if err != nil {
			return nil, err
		}
		if item.HasPaid(req.LeaseID) {
			return &engine.Reply{}, nil
		}
		stage := board.StageOfLease(item, req.LeaseID)
		if err := tx.CheckPayer(item, req.LeaseID, tx.Agent, tx.Roles); err != nil {
			return nil, err
		}
		tx.Describe(item, "")
		unpaid, recorded := item.Unpaid, false
		switch {
		case req.Vanished && (req.Attempt == nil || item.HasAttempt(req.LeaseID, req.Attempt.StartedAt)):
			err = forfeit(tx, req.LeaseID)
		case req.Attempt == nil:
			err = settle(tx, item, req.LeaseID, nil)
		default:
			recorded, err = recordRun(tx, item, stage, req.Attempt, run{leaseID: req.LeaseID, vanished: req.Vanished})
		}
		if recorded || item.Unpaid != unpaid {
			tx.Save(item)
		}
		return &engine.Reply{}, err
	})
}

// forfeit makes a reservation count as spent from now on, so that nobody waits for it.
func forfeit(tx *engine.Tx, leaseID string) error {
	return changeLedger(tx, func(ledger *lease.Ledger) bool {
		reservation := ledger.Reservation(leaseID)
		if reservation == nil || !tx.Now.Before(reservation.Until) {
			return false
		}
		reservation.Until = tx.Now
		return true
	})
}
