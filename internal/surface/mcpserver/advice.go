package mcpserver

import (
	"time"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/lease"
	"acop/verbs"
)

// adviseRenewal adds to a result that holds a lease when to renew it.
// Here the agent renews, and it cannot see how slow the link is.
func adviseRenewal(result engine.Result, asked time.Time) {
	var seconds int64
	var expires time.Time
	switch r := result.(type) {
	case *verbs.ClaimResult:
		if r.Claim.Status == lease.ClaimActive {
			seconds, expires = r.TTLSeconds, r.Claim.ExpiresAt
		}
	case *verbs.ReviewResult:
		if !r.Review.ExpiresAt.IsZero() {
			seconds, expires = r.Review.TTLSeconds, r.Review.ExpiresAt
		}
	}
	if seconds > 0 {
		held := service.Lease{TTL: time.Duration(seconds) * time.Second, Now: time.Now, Took: time.Since(asked)}
		result.Header().Warnings = append(result.Header().Warnings,
			held.Advice(held.Left(lease.Claim{ExpiresAt: expires}, asked))...)
	}
}
