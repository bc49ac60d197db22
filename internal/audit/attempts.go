package audit

import (
	"errors"
	"reflect"
	"slices"

	"acop/internal/board"
	"acop/lease"
)

// attempts is about the record of runs, and about holds.
var attempts = []Invariant[lease.Item]{
	Never("attempts-listed", "the board lacks the feature for attempts and holds", func(c *itemChange) bool {
		done := c.Is.Completion
		describesChange := done != nil && (done.ChangeUnknown || (done.Change != nil && done.Change.Patch != ""))
		showsActivity := c.Is.Review != nil && c.Is.Review.Activity != nil
		return (!sameAttempts(c.Was, c.Is) || c.Is.Hold != nil || describesChange || showsActivity) &&
			!c.After.ListsAttempts()
	}),
	Check("attempts-appended", func(c *itemChange) error {
		switch {
		case sameAttempts(c.Was, c.Is):
			return nil
		case c.May(Blames):
			counted := countsPending(c, lease.StageWork) || countsPending(c, lease.StageReview)
			return ErrorIf(!counted, "only the agent's own pending failure can be made to count")
		case len(c.Is.Attempts) == 0:
			return errors.New("the attempts were removed")
		}
		want := c.Was.Clone()
		want.AddAttempt(newestAttempt(c))
		return ErrorIf(!sameAttempts(want, c.Is), "earlier attempts were changed")
	}),
	Check("attempt-by-holder", func(c *itemChange) error {
		if sameAttempts(c.Was, c.Is) || c.May(Blames) {
			return nil
		}
		attempt := newestAttempt(c)
		own := attempt.Agent == c.Agent && attempt.EndedAt.Equal(c.At) && endsRun(c, attempt)
		if !own || (attempt.SetAside && c.Is.Status() != lease.Blocked) {
			return errors.New("the attempt was not recorded by its agent, in the write that ended it")
		}
		return attempt.Validate()
	}),
	Never("hold-status", "a hold outlived the status that it was about", func(c *itemChange) bool {
		return c.Is.Hold != nil && (!c.Is.Status().CanHold() || c.Is.Status() != c.Was.Status())
	}),
	Never("hold-verb", "only hold changes a hold, in its agent's name", func(c *itemChange) bool {
		hold := c.Is.Hold
		if reflect.DeepEqual(c.Was.Hold, hold) || c.Is.Status() != c.Was.Status() {
			return false
		}
		return !c.May(Holds) || (hold != nil && (hold.Agent != c.Agent || !hold.At.Equal(c.At)))
	}),
}

func sameAttempts(a, b *lease.Item) bool {
	return a.DroppedFailures == b.DroppedFailures && reflect.DeepEqual(a.DroppedCost, b.DroppedCost) &&
		slices.EqualFunc(a.Attempts, b.Attempts, lease.Attempt.Equal)
}

func newestAttempt(c *itemChange) lease.Attempt { return c.Is.Attempts[len(c.Is.Attempts)-1] }

// countsPending reports whether the attempts differ by the agent's latest pending failure at a stage, which now counts.
func countsPending(c *itemChange, stage string) bool {
	want := c.Was.Clone()
	if !c.May(Blames) || !want.CountPending(c.Agent, stage) {
		return false
	}
	if becomes(c, lease.Blocked) {
		want.MarkSetAside()
	}
	return sameAttempts(want, c.Is)
}

// endsRun reports whether the commit is one in which its agent may record an attempt.
func endsRun(c *itemChange, attempt lease.Attempt) bool {
	if !c.May(Pays, Retries) {
		return !attempt.Retried && endsStage(c, attempt.Stage)
	}
	if attempt.Retried != c.May(Retries) || (attempt.Retried && attempt.LeaseID != c.Is.ClaimID) {
		return false
	}
	return !c.Was.HasPaid(attempt.LeaseID) && attempt.Stage == board.StageOfLease(c.Was, attempt.LeaseID) &&
		c.Before.CheckPayer(c.Was, attempt.LeaseID, c.Agent, c.Roles) == nil
}

// endsStage reports whether the commit ends its agent's turn at a stage of the item.
func endsStage(c *itemChange, stage string) bool {
	switch stage {
	case lease.StageWork:
		holder := c.grant(c.Before, c.Was.ClaimID)
		return c.May(Releases) && c.Is.ClaimID == "" && holder != nil && holder.Claim.Worker == c.Agent
	case lease.StageReview:
		if c.Was.Status() != lease.Completed {
			return false
		}
		if c.Is.Status() != lease.Completed {
			return c.May(Accepts, Rejects)
		}
		was, is := c.Was.Review, c.Is.Review
		return was != nil && is != nil && was.Reviewer == c.Agent && !was.ExpiresAt.IsZero() && is.ExpiresAt.IsZero()
	case lease.StageLand:
		return c.May(Rejects) && (c.Was.Status() == lease.Accepted || c.May(Tracks)) && becomes(c, lease.Superseded)
	}
	return false
}
