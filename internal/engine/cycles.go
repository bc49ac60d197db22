package engine

import (
	"slices"
	"strings"

	"acop/internal/audit"
	"acop/internal/board"
	"acop/internal/text"
	"acop/lease"
)

// waiter is an item, or a lane that is to be released.
type waiter struct {
	id     string
	isLane bool
	// forLane marks an item that a lane waits for. It holds the lane up only until it is
	// completed, since completed work can be accepted whatever it came after.
	forLane bool
	// start marks an epic whose start, not its end, is waited for.
	start bool
}

// CheckAcyclic refuses if any of the items waits, however indirectly, for itself.
// The write must have been followed up, so that the lanes list their items.
func (v *View) CheckAcyclic(items ...*lease.Item) error {
	waiters := make([]waiter, len(items))
	for i, item := range items {
		waiters[i].id = item.ID()
	}
	if err := v.checkWaiters(waiters); err != nil {
		return err
	}
	return v.checkParents(items)
}

// checkParents refuses an item that is its own ancestor. A finished item waits for nothing, so checkWaiters misses a
// cycle through one.
func (v *View) checkParents(items []*lease.Item) error {
	var ids []string
	for _, item := range items {
		if item.Parent != "" {
			ids = append(ids, item.ID())
		}
	}
	trail, err := audit.ParentCycle(v.Find, ids, map[string]bool{})
	if trail == nil {
		return err
	}
	refusal := lease.Errorf(
		lease.CodeCycle,
		"these items would be each other's parents: %s",
		text.Shorten(strings.Join(trail, " -> "), 1000),
	)
	refusal.Details.Field = "parent"
	return refusal.Hint("choose a parent that is not under %s", text.ShellWord(trail[0])).About(trail[0])
}

// CheckLanes refuses if any of the lanes waits, however indirectly, for itself.
func (v *View) CheckLanes(lanes []string) error {
	waiters := make([]waiter, len(lanes))
	for i, id := range lanes {
		waiters[i] = waiter{id: id, isLane: true}
	}
	return v.checkWaiters(waiters)
}

func (v *View) checkWaiters(waiters []waiter) error {
	trail, err := audit.FindCycle(waiters, map[waiter]bool{}, v.awaitedBy)
	if trail != nil {
		return cycle(trail)
	}
	return err
}

func (v *View) awaitedBy(w waiter) (awaited []waiter, err error) {
	var ids []string
	if w.isLane {
		if ids, err = v.waitsFor(w.id); err != nil {
			return nil, err
		}
	} else {
		item, err := v.Find(w.id)
		if item == nil || item.Status().Finished() || (w.forLane && !item.Status().Open()) {
			return nil, err
		}
		if item.Lane != "" && item.Status().Open() && !w.start {
			awaited = []waiter{{id: item.Lane, isLane: true}}
		}
		moments, err := board.Awaited(v.Find, board.Moment{ID: w.id, Start: w.start})
		if err != nil {
			return nil, err
		}
		for _, m := range moments {
			awaited = append(awaited, waiter{id: m.ID, start: m.Start, forLane: w.forLane})
		}
		// Work is completed whatever becomes of its start, so no lane waits for that.
		if !w.forLane {
			below, err := v.startedOn(item)
			if err != nil {
				return nil, err
			}
			awaited = append(awaited, below...)
		}
	}
	for _, id := range ids {
		awaited = append(awaited, waiter{id: id, forLane: true})
	}
	return awaited, nil
}

// startedOn returns the present rounds of the work that an item's claim took on as upstream, which must land first.
func (v *View) startedOn(item *lease.Item) (below []waiter, err error) {
	if item.Status().Waiting() && item.Checkpoint == nil {
		return nil, nil // The next claim chooses its start afresh.
	}
	for _, named := range item.StartsOn {
		id, _, err := board.Current(v.Find, named)
		if err != nil {
			return nil, err
		}
		// An item may replace the very work that it started on.
		if id != item.ID() {
			below = append(below, waiter{id: id})
		}
	}
	return below, nil
}

func cycle(trail []waiter) error {
	names, culprit := make([]string, len(trail)), ""
	for i, w := range trail {
		if names[i] = w.id; w.isLane {
			names[i] = "the release of lane " + w.id
		} else if w.start {
			names[i] = "the start of epic " + w.id
		} else if culprit == "" && i+1 < len(trail) && !trail[i+1].isLane {
			culprit = w.id
		}
	}
	hint := "remove one of these dependencies"
	if slices.ContainsFunc(trail, func(w waiter) bool { return w.start }) {
		hint = "remove one of these dependencies or parents: children wait for all that their epic comes after"
	}
	if slices.ContainsFunc(trail, func(w waiter) bool { return w.isLane }) {
		hint = "change what " + text.ShellWord(culprit) + " comes after, or move an item to another lane"
	}
	err := lease.Errorf(
		lease.CodeCycle,
		"these items would wait for each other: %s",
		text.Shorten(strings.Join(names, " -> "), 1000),
	)
	err.Details.Field = "after"
	return err.Hint("%s", hint).About(culprit)
}
