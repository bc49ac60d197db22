package run

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"acop/lease"
)

func TestLeasesThatBeganApartAreRenewedTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const ttl = 2 * time.Minute
		var mu sync.Mutex
		renewals := map[time.Time]int{}
		var k keeper
		for range 16 {
			l := &heldLease{renew: func(context.Context) (time.Duration, time.Duration, error) {
				mu.Lock()
				defer mu.Unlock()
				renewals[time.Now()]++
				return ttl, ttl, nil
			}}
			defer k.keep(t.Context(), l, ttl, ttl, 0)()
			time.Sleep(3 * time.Second)
		}
		time.Sleep(10 * time.Minute)
		mu.Lock()
		defer mu.Unlock()
		if len(renewals) != 10 {
			t.Errorf("%d rounds of renewals in ten minutes", len(renewals))
		}
		for at, count := range renewals {
			if count != 16 {
				t.Errorf("%d leases were renewed at %v", count, at)
			}
		}
	})
}

func TestALeaseSurvivesAnOutageAndEndsWithARefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const ttl = time.Minute
		answers := []error{
			lease.Errorf(lease.CodeUnavailable, "down"), nil, lease.Errorf(lease.CodeClaimRevoked, "revoked"),
		}
		l := &heldLease{renew: func(context.Context) (time.Duration, time.Duration, error) {
			answer := answers[0]
			answers = answers[1:]
			return ttl, ttl, answer
		}}
		began := time.Now()
		defer new(keeper).keep(t.Context(), l, ttl, ttl, 0)()
		<-l.ctx.Done()
		if cause, took := context.Cause(
			l.ctx,
		), time.Since(
			began,
		); !lease.HasCode(cause, lease.CodeClaimRevoked) ||
			took != 63*time.Second {
			t.Errorf("it ended after %v: %v", took, cause)
		}
	})
}
