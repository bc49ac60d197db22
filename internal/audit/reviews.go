package audit

import (
	"errors"
	"reflect"
	"slices"
	"time"

	"acop/internal/board"
	"acop/lease"
)

// reviewLease is that one reviewer at a time holds the review of a completed item.
var reviewLease = []Invariant[lease.Item]{
	Never("review-verb", "this verb does not change who reviews the item", func(c *itemChange) bool {
		ended := c.Is.Review == nil && c.Is.Status() != lease.Completed
		return reviewChanged(c) && !ended &&
			(!c.May(Reviews, Blames) || c.Is.Review == nil || c.Is.Status() != lease.Completed)
	}),
	Check("review-holder", func(c *itemChange) error {
		was, is := c.Was.Review, c.Is.Review
		switch {
		case is == nil || !reviewChanged(c):
			return nil
		case c.May(Blames):
			counted := *is
			counted.Undecided--
			return ErrorIf(!reflect.DeepEqual(was, &counted) || !countsPending(c, lease.StageReview),
				"only a pending failure raises the count of a review that the agent does not hold")
		case was == nil || was.Number != is.Number:
			if was.Live(c.At) ||
				!reflect.DeepEqual(unexpiring(is), unexpiring(board.NextReview(was, c.Agent, is.TTLSeconds, c.At))) {
				return errors.New("the review was taken while it was held, or for another agent")
			}
			return c.Before.CheckAcceptor(c.Agent, c.Was)
		}
		released, counted := is.ExpiresAt.IsZero(), is.Undecided-was.Undecided
		allowed := was.Reviewer == c.Agent || (released && lease.CheckStandsFor(c.Agent, c.Roles, "lead") == nil)
		kept := was.Reviewer == is.Reviewer && was.IntentID == is.IntentID &&
			slices.Equal(was.Lost, is.Lost) && (counted == 0 || (counted == 1 && released))
		return ErrorIf(!allowed || !kept || was.ExpiresAt.IsZero(),
			"the review was not renewed or released by its holder")
	}),
	Never("review-length", "the review's lease is longer than the policy allows", func(c *itemChange) bool {
		return reviewChanged(c) && c.Is.Review.Live(c.At.Add(time.Duration(c.policy().MaxTTLSeconds+1)*time.Second))
	}),
	Check("verdict-by-reviewer", func(c *itemChange) error {
		if c.Was.Status() != lease.Completed || c.Is.Status() == lease.Completed || !c.May(Accepts, Rejects) {
			return nil
		}
		return board.CheckVerdict(c.Was, c.Agent, c.Roles, c.At)
	}),
}

func reviewChanged(c *itemChange) bool { return !reflect.DeepEqual(c.Was.Review, c.Is.Review) }

// unexpiring leaves out what the taker of a lease chooses.
func unexpiring(r *lease.Review) lease.Review {
	rest := *r
	rest.ExpiresAt, rest.IntentID = time.Time{}, ""
	return rest
}
