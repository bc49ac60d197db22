package lease

import "time"

// Review is the newest lease on the review of a completed item. A verdict ends it.
type Review struct {
	// Number rises by one with each lease on the item's review.
	Number     int64  `json:"number"`
	Reviewer   string `json:"reviewer_agent_uid"`
	TTLSeconds int64  `json:"ttl_seconds"`
	// IntentID is the reviewer's own name for the request, by which it knows the lease after a crash.
	IntentID string `json:"review_intent_id,omitempty"`
	// ExpiresAt is zero once the lease is released.
	ExpiresAt time.Time `json:"expires_at_utc,omitzero"`
	// Undecided counts the runs that ended without a verdict.
	Undecided int `json:"runs_without_verdict,omitempty"`
	// Lost names the reviewers whose leases lapsed and were taken over.
	Lost []string `json:"taken_over_from,omitempty"`
	// Activity is that of the last renewal.
	Activity *Activity `json:"activity,omitempty"`
}

const mostUndecided = 3

// Live reports whether somebody holds the review.
func (r *Review) Live(now time.Time) bool { return r != nil && now.Before(r.ExpiresAt) }

// SetAside reports whether so many runs gave no verdict that the review waits for a person.
func (r *Review) SetAside() bool { return r != nil && r.Undecided >= mostUndecided }

func (r *Review) validate() error {
	if r == nil {
		return nil
	}
	if r.IntentID != "" {
		if err := CheckID("review_intent_id", r.IntentID); err != nil {
			return err
		}
	}
	return firstError(CheckAgent(r.Reviewer), r.Activity.validate())
}
