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
	// takes is how long each answer takes, if any time.
	takes []time.Duration
}

func (r *renewals) Do(context.Context, *engine.Row, any) (engine.Result, error) {
	code := r.codes[len(r.at)]
	r.at = append(r.at, time.Since(r.began))
	if len(r.at) <= len(r.takes) {
		time.Sleep(r.takes[len(r.at)-1])
	}
	if code != "" {
		return nil, lease.Errorf(code, "refused")
	}
	return &verbs.ClaimResult{TTLSeconds: 60, Claim: lease.Claim{ExpiresAt: time.Now().Add(time.Minute)}}, nil
}

func TestKeepRenewsAtHalfTheTTLUntilTheLeaseIsGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		board := &renewals{
			began: time.Now(), codes: []lease.Code{"", lease.CodeUnavailable, "", lease.CodeClaimRevoked},
		}
		granted := 0
		err := service.Lease{Board: board, TTL: time.Minute, Now: time.Now}.Keep(t.Context(), time.Minute,
			func(time.Duration) { granted++ })
		want := []time.Duration{30 * time.Second, 60 * time.Second, 63 * time.Second, 93 * time.Second}
		if !lease.HasCode(err, lease.CodeClaimRevoked) || granted != 2 || !slices.Equal(board.at, want) {
			t.Errorf("renewed at %v, %d granted, and ended with %v", board.at, granted, err)
		}
	})
}

func TestKeepRenewsEarlierWhileWritesAreSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const s = time.Second
		board := &renewals{
			began: time.Now(), codes: []lease.Code{"", "", "", lease.CodeClaimRevoked},
			takes: []time.Duration{4 * s, 0, 20 * s},
		}
		_ = service.Lease{Board: board, TTL: time.Minute, Now: time.Now, Took: 2 * s}.Keep(t.Context(), time.Minute,
			func(time.Duration) {})
		// 36 s are left, then 42, then 36 since the slow write is half forgotten, and then no more than 45.
		if want := []time.Duration{24 * s, 46 * s, 70 * s, 105 * s}; !slices.Equal(board.at, want) {
			t.Errorf("renewed at %v, want %v", board.at, want)
		}
	})
}

func TestKeepAliveRenewsAtOnceWhatASlowLinkMakesDue(t *testing.T) {
	for took, want := range map[time.Duration]int{0: 0, 4 * time.Second: 1} {
		board, grant := &renewals{codes: []lease.Code{""}}, &lease.Grant{}
		grant.Intent.TTLSeconds = 60
		_, stop, err := service.KeepAliveFrom(t.Context(), board, grant, 40*time.Second, took)
		if err != nil {
			t.Fatal(err)
		}
		stop()
		if len(board.at) != want {
			t.Errorf("with writes of %v: %d renewals, want %d", took, len(board.at), want)
		}
	}
}
