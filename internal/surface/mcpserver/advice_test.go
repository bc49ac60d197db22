package mcpserver

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"acop/lease"
	"acop/verbs"
)

func TestASlowLeaseSaysWhenToRenew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct {
			took, ttl time.Duration
			status    lease.ClaimStatus
			want      string
		}{
			{
				4 * time.Second, time.Minute, lease.ClaimActive,
				"the board took 4s to answer, so renew within 18s, or ask for a longer lease",
			},
			{4 * time.Second, time.Hour, lease.ClaimActive, ""},
			{time.Second / 2, 2 * time.Second, lease.ClaimActive, ""},
			{4 * time.Second, time.Minute, lease.ClaimReleased, ""},
		} {
			result := &verbs.ClaimResult{
				TTLSeconds: int64(c.ttl.Seconds()),
				Claim:      lease.Claim{Status: c.status, ExpiresAt: time.Now().Add(c.ttl)},
			}
			adviseRenewal(result, time.Now().Add(-c.took))
			if got := strings.Join(result.Warnings, "\n"); got != c.want {
				t.Errorf("%+v: got %q", c, got)
			}
		}
	})
}
