package board

import (
	"slices"
	"time"

	"acop/internal/text"
	"acop/lease"
)

// ReviewHeld is the refusal of an item whose review somebody holds.
func ReviewHeld(item *lease.Item) *lease.Error {
	until := item.Review.ExpiresAt.Format(time.RFC3339)
	return lease.Errorf(lease.CodeClaimConflict, "%s is reviewing %s, until %s",
		item.Review.Reviewer, item.ID(), until).
		Hint("acop review --next").About(item.ID())
}

// ReviewLost is the refusal of a reviewer whose lease has ended.
func ReviewLost(item *lease.Item) *lease.Error {
	return lease.Errorf(lease.CodeLeaseExpired, "your lease on the review of %s has ended, or was taken over",
		item.ID()).
		Hint("acop show %s", text.ShellWord(item.ID())).About(item.ID())
}

// CheckVerdict refuses a verdict while somebody else holds the review.
// A lead may overrule the holder, unless it lost that very review.
func CheckVerdict(item *lease.Item, agent string, roles []lease.Role, now time.Time) error {
	switch held := item.Review; {
	case !held.Live(now) || held.Reviewer == agent:
		return nil
	case slices.Contains(held.Lost, agent) && item.Status() != lease.Completed:
		return ReviewLost(item).
			Hint("have somebody else reject it, or do so after %s", held.ExpiresAt.Format(time.RFC3339))
	case slices.Contains(held.Lost, agent):
		return ReviewLost(item).
			Hint("leave the verdict to %s, or have a lead run: acop review %s --release",
				held.Reviewer, text.ShellWord(item.ID()))
	case item.Status() == lease.Completed && lease.CheckStandsFor(agent, roles, "lead") != nil:
		return ReviewHeld(item)
	}
	return nil
}

// NextReview returns the lease that follows an item's last one, which may be nil.
func NextReview(last *lease.Review, agent string, ttlSeconds int64, now time.Time) *lease.Review {
	const remembered = 8
	next := &lease.Review{
		Number: 1, Reviewer: agent, TTLSeconds: ttlSeconds, ExpiresAt: now.Add(time.Duration(ttlSeconds) * time.Second),
	}
	if last == nil {
		return next
	}
	next.Number, next.Undecided = last.Number+1, last.Undecided
	lost := slices.Clone(last.Lost)
	if !last.ExpiresAt.IsZero() {
		lost = append(lost, last.Reviewer)
	}
	lost = slices.DeleteFunc(lost, func(name string) bool { return name == agent })
	if len(lost) > 0 {
		next.Lost = lost[max(0, len(lost)-remembered):]
	}
	return next
}
