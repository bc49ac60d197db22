package audit

import (
	"errors"
	"fmt"
	"slices"

	"acop/internal/board"
	"acop/lease"
)

// ahead is that work starts early only on completed work, and is accepted only after that.
var ahead = []Invariant[lease.Item]{
	Never("ahead-listed", "the board lacks the feature for work that starts ahead", func(c *itemChange) bool {
		return c.Is.Ahead != nil && !c.After.ListsAhead()
	}),
	Never("ahead-waives", "a blocker was put off that is no dependency on that work", func(c *itemChange) bool {
		return c.Is.Ahead != nil && slices.ContainsFunc(c.Is.Ahead.Waived, func(b lease.Blocker) bool {
			return !b.IsDependency() || !slices.Contains(c.Is.Ahead.On, b.DependsOn)
		})
	}),
	Check("ahead-of-completed", startsOnCompleted),
	Never("ahead-claimed", "an item that nobody has worked on is ahead", func(c *itemChange) bool {
		return c.Is.Ahead != nil && (c.Was == nil || c.Is.Status().Waiting())
	}),
	Check("accepted-in-order", func(c *itemChange) error {
		if c.Was == nil || !becomes(c, lease.Accepted) {
			return nil
		}
		stack, err := board.Awaiting(c.relative, c.Is)
		if err != nil {
			return err
		}
		return ErrorIf(!stack.IsEmpty(), "the item was accepted before the work that it is built on")
	}),
	Check("ahead-kept", staysAhead),
}

// goesAhead reports whether the commit grants a claim that builds on work which is not accepted.
func goesAhead(c *itemChange) bool { return c.Was != nil && granted(c) && c.Is.Ahead != nil }

func startsOnCompleted(c *itemChange) error {
	if !goesAhead(c) {
		return nil
	}
	for _, id := range c.Is.Ahead.On {
		upstream := c.item(id)
		if upstream == nil || upstream.Status() != lease.Completed || !slices.Contains(c.Is.After, id) {
			return fmt.Errorf("the item starts ahead on %s, which is no completed work upstream of it", id)
		}
	}
	return nil
}

// staysAhead lets the record follow the rounds of upstream work, and change in no other way until the claim fails.
func staysAhead(c *itemChange) error {
	unworked := c.Is.Completion == nil && c.Is.ClaimID == ""
	if c.Was == nil || granted(c) || (c.Is.Ahead == nil && (c.Was.Ahead == nil || unworked)) {
		return nil
	}
	var want []string
	for _, named := range c.Was.Ahead.Upstream() {
		id, _, err := board.Current(c.relative, named)
		c.noteUnreadable(err)
		for _, round := range []string{named, id} {
			if slices.Contains(c.Is.After, round) {
				want = append(want, round)
				break
			}
		}
	}
	slices.Sort(want)
	if !slices.Equal(slices.Compact(want), slices.Sorted(slices.Values(c.Is.Ahead.Upstream()))) {
		return errors.New("the work that the item is ahead on was changed")
	}
	return nil
}

// firstGoesAhead reports whether a claim lists the feature on an open board, which a worker's token may do.
func (s *Step) firstGoesAhead() bool {
	roster, err := s.Before.Roster()
	return err == nil && roster == nil && s.May(Claims) && !s.Before.ListsAhead() && s.After.ListsAhead()
}

// isWaived reports whether the commit's claim goes ahead of a blocker.
func isWaived(c *itemChange, b lease.Blocker) bool {
	return goesAhead(c) && b.IsDependency() && slices.Contains(c.Is.Ahead.On, b.DependsOn)
}
