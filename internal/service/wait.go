package service

import (
	"context"
	"math/rand/v2"
	"time"

	"acop/lease"
	"acop/verbs"
)

const (
	firstPause   = 250 * time.Millisecond
	longestPause = 4 * time.Second
)

// Patience says how long to keep asking, and by which clock.
type Patience struct {
	// Limit of zero asks once.
	Limit time.Duration `flag:"wait" help:"keep trying for <DURATION> while the work is held, blocked or out of reach"`
	Now   func() time.Time
	Sleep func(context.Context, time.Duration) error
	// Waiting, if set, is told of each refusal that is followed by a pause.
	Waiting func(*lease.Error)
}

// Sleep pauses for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// WaitForClaim repeats a claim while it is refused for a reason that time can
// remove. When patience or ctx runs out, it returns the last refusal.
func WaitForClaim(
	ctx context.Context,
	patience Patience,
	claim func() (*verbs.ClaimResult, error),
) (*verbs.ClaimResult, error) {
	deadline := patience.Now().Add(patience.Limit)
	for ceiling := firstPause; ; ceiling = min(2*ceiling, longestPause) {
		result, err := claim()
		if err == nil {
			return result, nil
		}
		refusal, left := lease.AsError(err), deadline.Sub(patience.Now())
		if left <= 0 || !mayPass(refusal) {
			return nil, err
		}
		if patience.Waiting != nil {
			patience.Waiting(refusal)
		}
		// Jitter keeps agents that were refused together from returning together.
		if patience.Sleep(ctx, min(ceiling/2+rand.N(ceiling/2), left)) != nil {
			return nil, err
		}
	}
}

// mayPass leaves out an unknown outcome: asking again could take a second item.
func mayPass(refusal *lease.Error) bool {
	switch refusal.Code {
	case lease.CodeClaimConflict, lease.CodeNoWork, lease.CodeUnavailable, lease.CodeRateLimited:
		return true
	case lease.CodeNotActionable:
		return refusal.Details.Status == lease.Blocked
	default:
		return false
	}
}
