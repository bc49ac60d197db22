package service

import (
	"context"
	"sync"
	"time"

	"acop/internal/engine"
	"acop/lease"
)

// Lease is a claim that is to be kept alive.
type Lease struct {
	Board   engine.Service
	ClaimID string
	TTL     time.Duration
	Now     func() time.Time
}

// Left is how long a claim that was asked for at the given time still lasts.
// A server's clock may differ, so its date counts only within what is possible.
func (l Lease) Left(claim lease.Claim, asked time.Time) time.Duration {
	return min(max(claim.ExpiresAt.Sub(l.Now()), l.TTL-time.Since(asked)), l.TTL)
}

// Keep renews whenever half the TTL is left, and tells renewed how long the lease
// now lasts. It returns the refusal if the lease is lost, or nil when ctx ends.
func (l Lease) Keep(ctx context.Context, left time.Duration, renewed func(left time.Duration)) error {
	for pause := left - l.TTL/2; Sleep(ctx, pause) == nil; {
		asked := time.Now()
		result, err := engine.Renew.Call(ctx, l.Board, engine.RenewRequest{ClaimRef: engine.ClaimRef{Ref: l.ClaimID}})
		switch {
		case err == nil:
			l.TTL = time.Duration(result.TTLSeconds) * time.Second // The policy may have shortened it.
			left = l.Left(result.Claim, asked)
			renewed(left)
			pause = max(left-l.TTL/2, l.TTL/20)
		case IsLeaseGone(err):
			return err
		default:
			pause = min(l.TTL/20, longestPause)
		}
	}
	return nil
}

// KeepAlive renews now and from then on. The context that it returns ends, with
// the refusal as its cause, if the lease is lost.
func KeepAlive(ctx context.Context, board engine.Service, grant *lease.Grant) (context.Context, func(), error) {
	return KeepAliveFrom(ctx, board, grant, 0)
}

// KeepAliveFrom is [KeepAlive] for a lease that is known to have some time left. Above half its TTL, the first renewal can wait.
func KeepAliveFrom(ctx context.Context, board engine.Service, grant *lease.Grant, left time.Duration) (context.Context, func(), error) {
	ttl := time.Duration(grant.Intent.TTLSeconds) * time.Second
	if left <= ttl/2 {
		if _, err := engine.Renew.Call(ctx, board, engine.RenewRequest{ClaimRef: engine.ClaimRef{Ref: grant.Claim.ID}}); err != nil {
			return nil, nil, err
		}
		left = ttl
	}
	leased, lose := context.WithCancelCause(ctx)
	var keeping sync.WaitGroup
	keeping.Go(func() {
		lose(Lease{Board: board, ClaimID: grant.Claim.ID, TTL: ttl, Now: time.Now}.Keep(leased, left, func(time.Duration) {}))
	})
	return leased, func() {
		lose(nil)
		keeping.Wait()
	}, nil
}
