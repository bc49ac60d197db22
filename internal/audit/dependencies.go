package audit

import (
	"fmt"
	"slices"

	"acop/internal/board"
	"acop/internal/set"
	"acop/lease"
)

// dependencies is that an item waits for exactly the upstream work that is not delivered.
var dependencies = []Invariant[lease.Item]{
	Check("upstream-kept", func(c *itemChange) error {
		if c.Was == nil || c.May(Plans) {
			return nil
		}
		return c.keepsUpstream(c.Was, c.Is)
	}),
	Never("start-by-claim", "only a claim says what work starts on, on a board with the feature for attempts",
		func(c *itemChange) bool {
			if c.Was == nil {
				return len(c.Is.StartsOn) > 0
			}
			return !slices.Equal(c.Was.StartsOn, c.Is.StartsOn) && (!granted(c) || !c.After.ListsAttempts())
		}),
	Check("no-cycle", acyclic).Since(2),
	Check("upstream-awaited", awaitsUpstream),
	Never("awaited-upstream", "the item waits for work that is not upstream of it", func(c *itemChange) bool {
		after := set.Of(c.Is.After)
		return relinked(c) && slices.ContainsFunc(c.Is.Blockers, func(b lease.Blocker) bool {
			return b.DependsOn != "" && !after[b.DependsOn]
		})
	}),
}

// relinked reports whether the change is to what open work waits for.
func relinked(c *itemChange) bool {
	return c.Is.Status().Open() && (c.Was == nil || !slices.Equal(c.Was.After, c.Is.After) ||
		!slices.Equal(c.Was.WithWaived(), c.Is.WithWaived()))
}

func (s *Step) keepsUpstream(was, is *lease.Item) error {
	after := set.Of(is.After)
	for _, id := range was.After {
		if after[id] {
			continue
		}
		current, _, err := board.Current(s.ItemAfter, id)
		s.noteUnreadable(err)
		if !after[current] && current != is.ID() {
			return fmt.Errorf("the dependency on %s was dropped", id)
		}
	}
	return ErrorIf(len(is.After) > len(was.After) && !s.May(Blocks), "this verb adds no dependency")
}

func awaitsUpstream(c *itemChange) error {
	if !relinked(c) {
		return nil
	}
	return c.awaits(c.Is, c.Was)
}

// awaits checks that an item has a blocker for each dependency that is not met. was is nil for a new item.
func (s *Step) awaits(is, was *lease.Item) error {
	upstreamOf := func(b lease.Blocker) string { return b.DependsOn }
	awaited, met := set.By(is.WithWaived(), upstreamOf), set.Set[string]{}
	if was != nil {
		// A dependency that was met stays met, though the accepted work is cancelled later.
		met = set.Of(was.After)
		for _, blocker := range was.WithWaived() {
			delete(met, blocker.DependsOn)
		}
	}
	for _, id := range is.After {
		if awaited[id] || met[id] {
			continue
		}
		if upstream := s.item(id); upstream == nil || !upstream.Status().Delivered() {
			return fmt.Errorf("the item does not wait for %s, which is not accepted", id)
		}
	}
	return nil
}
