package audit

import (
	"errors"
	"reflect"
	"strings"

	"acop/internal/board"
	"acop/lease"
)

// pauses is about a person's orders on an item, and about heeding them.
var pauses = []Invariant[lease.Item]{
	Never("pause-verb", "only pause and resume change a pause, in their agent's name", func(c *itemChange) bool {
		if reflect.DeepEqual(c.Was.Pause, c.Is.Pause) && reflect.DeepEqual(c.Was.Discard, c.Is.Discard) {
			return false
		}
		discards := reflect.DeepEqual(c.Was.Discard, c.Is.Discard) ||
			reflect.DeepEqual(c.Was.NextDiscard(), c.Is.Discard)
		follows := c.May(FollowsPlan) && reflect.DeepEqual(c.Was.Discard, c.Is.Discard) &&
			(c.Was.Pause == nil || c.Was.Pause.OfPlan()) && (c.Is.Pause == nil || c.Is.Pause.OfPlan())
		if c.Was.Pause.OfPlan() && c.May(Pauses) {
			// A person's pause takes the place of an import's.
			return !discards || c.Is.Pause.OfPlan() || !c.ownsPause(nil, c.Is.Pause)
		}
		return (!c.May(Pauses) && !follows) || !discards || !c.ownsPause(c.Was.Pause, c.Is.Pause)
	}),
	Check("pause-heeded", func(c *itemChange) error {
		var action string
		switch was, is := c.Was.Review, c.Is.Review; {
		case granted(c):
			action = "claimed"
		case is != nil && (was == nil || was.Number != is.Number):
			action = "reviewed"
		case becomes(c, lease.Consumed) && c.May(Lands):
			action = "landed"
		}
		if action == "" || !c.Before.ListsAttempts() {
			return nil
		}
		return c.Before.CheckUnpaused(c.Before.Item, c.Was, action)
	}),
}

// firstPause is that a new item has the orders of the round before it, or a pause from its creator.
var firstPause = Never("pause-inherited", "a new item has orders that nobody gave, or lacks those of its last round",
	func(c *itemChange) bool {
		if c.Is.Supersedes != "" {
			if earlier := c.item(c.Is.Supersedes); earlier != nil {
				want := earlier.Successor(c.Is.ID(), c.Agent, c.At)
				return !reflect.DeepEqual(want.Pause, c.Is.Pause) || !reflect.DeepEqual(want.Discard, c.Is.Discard)
			}
		}
		return c.Is.Discard != nil || (c.Is.Pause != nil && !c.ownsPause(nil, c.Is.Pause))
	})

// ownsPause reports whether a pause is as it was, gone, or the commit's own, on a board that older programs cannot
// write.
func (s *Step) ownsPause(was, is *lease.Pause) bool {
	own := is == nil || reflect.DeepEqual(was, is) || (is.Agent == s.Agent && is.At.Equal(s.At))
	return own && s.After.ListsAttempts()
}

// policyChange lets pause and resume change the board's pause, and config all the rest.
func policyChange(c *fileChange) error {
	is, err := c.After.Policy()
	if err != nil {
		return err
	}
	if is.Any() && !c.After.ListsBudgets() {
		return errors.New("the board lacks the feature for budgets")
	}
	if !c.May(Pauses) {
		// A policy that cannot be read has no pause to keep.
		if was, err := c.Before.Policy(); err == nil && !reflect.DeepEqual(was.Pause, is.Pause) {
			return errors.New("only pause and resume change the board's pause")
		}
		return ErrorIf(!c.May(Configures), "only config changes the policy")
	}
	was, err := c.Before.Policy()
	if err != nil {
		return err
	}
	own := c.ownsPause(was.Pause, is.Pause)
	was.Pause = is.Pause
	return ErrorIf(!own || !reflect.DeepEqual(was, is), "pause and resume change only the pause, in their agent's name")
}

var tellVerb = Never("tell-verb", "this verb tells an agent nothing", func(c *Change[board.EntryFile]) bool {
	return strings.HasPrefix(c.Is.Entry.ID, lease.TellPrefix) && !c.May(Tells, CopiesNotes)
})
