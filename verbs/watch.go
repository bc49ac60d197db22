package verbs

import (
	"context"
	"time"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// WatchRequest takes, renews or ends the one lease under which a run acts on the host.
type WatchRequest struct {
	// Mark names the run.
	Mark string
	// TTLSeconds of zero asks for the board's default.
	TTLSeconds int64
	// Replaces is the mark of a run that the caller knows to have ended.
	Replaces string
	// Renew refuses a lease that another run has had meanwhile. Release ends the caller's.
	Renew, Release bool
	// Move, if set, moves a branch in the same push, so that only the holder can.
	Move *gitstore.RefUpdate
}

// WatchResult says how long the lease lasts.
type WatchResult struct {
	engine.Reply
	TTLSeconds int64 `json:"ttl_seconds"`
}

func watch(ctx context.Context, b *engine.Board, req WatchRequest) (*WatchResult, error) {
	return engine.Write(ctx, b, "watcher", req, func(tx *engine.Tx) (*WatchResult, error) {
		held, err := tx.Watcher()
		if err != nil {
			return nil, err
		}
		switch ended := held.Mark == req.Replaces && held.Agent == tx.Agent; {
		case held.Mark == req.Mark:
		case req.Release:
			return &WatchResult{}, nil
		case req.Renew:
			return nil, watcherLost(held)
		case held.Live(tx.Now) && !ended:
			return nil, lease.Errorf(lease.CodeClaimConflict, "%s watches the pull requests until %s",
				held.Agent, held.ExpiresAt.Format(time.RFC3339))
		}
		if err := needPulls(tx); err != nil {
			return nil, err
		}
		seconds, err := ttl(tx.View, req.TTLSeconds)
		if err != nil {
			return nil, err
		}
		if req.Move != nil {
			tx.MoveRef(*req.Move)
		}
		tx.Record.Subject = "watcher: holds the lease"
		if req.Release {
			seconds, tx.Record.Subject = 0, "watcher: gives the lease back"
		}
		return &WatchResult{TTLSeconds: seconds}, tx.Store(board.WatcherFile, &lease.Watcher{
			ProtocolVersion: lease.Version, Agent: tx.Agent, Mark: req.Mark,
			ExpiresAt: tx.Now.Add(time.Duration(seconds) * time.Second),
		})
	})
}

// CheckWatcher refuses a run from which another has taken the lease.
func CheckWatcher(v *engine.View, mark string) error {
	held, err := v.Watcher()
	if err != nil || held.Mark == mark {
		return err
	}
	return watcherLost(held)
}

func watcherLost(held *lease.Watcher) error {
	return lease.Errorf(lease.CodeLeaseExpired, "%s has taken over watching the pull requests", held.Agent)
}

// needPulls lists the feature that keeps an acop which knows no requests from making a round without one.
func needPulls(tx *engine.Tx) error {
	if err := NeedAttempts(tx.View); err != nil {
		return err
	}
	_, err := useAttempts(tx)
	return err
}
