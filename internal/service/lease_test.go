package service_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/lease"
	"acop/verbs"
)

// renewals answers each renewal with the next code, where "" grants it.
type renewals struct {
	codes []lease.Code
	began time.Time
	at    []time.Duration
}

func (r *renewals) Do(context.Context, *engine.Row, any) (engine.Result, error) {
	code := r.codes[len(r.at)]
	if r.at = append(r.at, time.Since(r.began)); code != "" {
		return nil, lease.Errorf(code, "refused")
	}
	return &verbs.ClaimResult{TTLSeconds: 60, Claim: lease.Claim{ExpiresAt: time.Now().Add(time.Minute)}}, nil
}

func TestKeepRenewsAtHalfTheTTLUntilTheLeaseIsGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		board := &renewals{began: time.Now(), codes: []lease.Code{"", lease.CodeUnavailable, "", lease.CodeClaimRevoked}}
		granted := 0
		err := service.Lease{Board: board, TTL: time.Minute, Now: time.Now}.Keep(t.Context(), time.Minute, func(time.Duration) { granted++ })
		want := []time.Duration{30 * time.Second, 60 * time.Second, 63 * time.Second, 93 * time.Second}
		if !lease.HasCode(err, lease.CodeClaimRevoked) || granted != 2 || !slices.Equal(board.at, want) {
			t.Errorf("renewed at %v, %d granted, and ended with %v", board.at, granted, err)
		}
	})
}
