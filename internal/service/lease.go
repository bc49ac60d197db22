package service

import (
	"context"
	"fmt"
	"sync"
	"time"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

// Lease is a claim that is to be kept alive.
type Lease struct {
	Board   engine.Service
	ClaimID string
	TTL     time.Duration
	Now     func() time.Time
	// Took is how long a write has lately taken, beginning with the one that granted the lease.
	Took time.Duration
}

// Reserve is how much of the lease is left when a renewal starts: half, and on a slow link the time of three writes
// more. A quarter passes in any case, since renewals that came sooner would only add to the crowd that slows them.
func (l Lease) Reserve() time.Duration { return l.TTL/2 + min(3*l.Took, l.TTL/4) }

// Advice tells an agent that renews by itself when to do so, if half the lease would be clearly too late.
func (l Lease) Advice(left time.Duration) []string {
	if l.Took < time.Second || l.Reserve()-l.TTL/2 < l.TTL/10 {
		return nil
	}
	const advice = "the board took %v to answer, so renew within %v, or ask for a longer lease"
	return []string{fmt.Sprintf(advice, l.Took.Round(time.Second), l.pause(left).Truncate(time.Second))}
}

func (l Lease) pause(left time.Duration) time.Duration { return max(left-l.Reserve(), l.TTL/20) }

// Left is how long a claim that was asked for at the given time still lasts.
// A server's clock may differ, so its date counts only within what is possible.
func (l Lease) Left(claim lease.Claim, asked time.Time) time.Duration {
	return min(max(claim.ExpiresAt.Sub(l.Now()), l.TTL-time.Since(asked)), l.TTL)
}

// Keep renews whenever only [Lease.Reserve] is left, and tells renewed how long the lease
// now lasts. It returns the refusal if the lease is lost, or nil when ctx ends.
func (l Lease) Keep(ctx context.Context, left time.Duration, renewed func(left time.Duration)) error {
	for pause := left - l.Reserve(); Sleep(ctx, pause) == nil; {
		asked := time.Now()
		result, err := verbs.Renew.Call(ctx, l.Board, verbs.RenewRequest{ClaimRef: engine.ClaimRef{Ref: l.ClaimID}})
		l.Took = max(time.Since(asked), l.Took/2) // One quick write does not make a quick link.
		switch {
		case err == nil:
			l.TTL = time.Duration(result.TTLSeconds) * time.Second // The policy may have shortened it.
			left = l.Left(result.Claim, asked)
			renewed(left)
			pause = l.pause(left)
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
	return KeepAliveFrom(ctx, board, grant, 0, 0)
}

// KeepAliveFrom is [KeepAlive] for a lease that is known to have some time left, on a link where a write took that
// long. The first renewal waits until it is due.
func KeepAliveFrom(
	ctx context.Context, board engine.Service, grant *lease.Grant, left, took time.Duration,
) (context.Context, func(), error) {
	l := Lease{
		Board: board, ClaimID: grant.Claim.ID, TTL: time.Duration(grant.Intent.TTLSeconds) * time.Second, Now: time.Now,
		Took: took,
	}
	if left <= l.Reserve() {
		asked := time.Now()
		result, err := verbs.Renew.Call(ctx, board, verbs.RenewRequest{ClaimRef: engine.ClaimRef{Ref: l.ClaimID}})
		if err != nil {
			return nil, nil, err
		}
		left, l.Took = l.Left(result.Claim, asked), time.Since(asked)
	}
	leased, lose := context.WithCancelCause(ctx)
	var keeping sync.WaitGroup
	keeping.Go(func() { lose(l.Keep(leased, left, func(time.Duration) {})) })
	return leased, func() {
		lose(nil)
		keeping.Wait()
	}, nil
}
