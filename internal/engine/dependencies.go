package engine

import (
	"slices"

	"acop/internal/board"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// Link points the item at its upstream items as they stand, and blocks it on
// those that are not delivered, and on its lane.
// It returns the ones that the board does not have.
func (v *View) Link(item *lease.Item) (unknown []string, err error) {
	var after, pending []string
	seen := set.Set[string]{}
	for _, named := range item.After {
		id, upstream, err := board.Current(v.Find, named)
		if err != nil {
			return nil, err
		}
		// A successor does not wait for the item that it replaced.
		if (id == item.ID() && named != id) || !seen.Add(id) {
			continue
		}
		after = append(after, id)
		if upstream == nil {
			unknown = append(unknown, id)
		}
		if upstream == nil || !upstream.Status().Delivered() {
			pending = append(pending, id)
		}
	}
	on, err := v.stillAheadOn(item, after)
	if err != nil {
		return nil, err
	}
	item.LinkAhead(after, pending, on)
	return unknown, v.await(item)
}

// RelinkDependents updates everything that waits for the upstream items, and
// returns the IDs that became ready.
func (tx *Tx) RelinkDependents(upstreamIDs ...string) ([]string, error) {
	var ids []string
	seen := set.Set[string]{}
	for _, upstream := range upstreamIDs {
		dependents, err := tx.Dependents(upstream)
		if err != nil {
			return nil, err
		}
		ids = append(ids, slices.DeleteFunc(dependents, func(id string) bool { return !seen.Add(id) })...)
	}
	released := []string{}
	for _, id := range ids {
		dependent, err := tx.Get(id)
		if err != nil {
			return nil, err
		}
		if dependent.Status().Terminal() {
			continue
		}
		before := dependent.Status()
		if _, err := tx.Link(dependent); err != nil {
			return nil, err
		}
		tx.Save(dependent)
		if before != lease.Ready && dependent.Status() == lease.Ready {
			released = append(released, id)
		}
	}
	return released, nil
}

// Explained returns the blockers with the reason why a dependency will not
// resolve by itself. That is derived, since it changes with the upstream item.
func (v *View) Explained(item *lease.Item, blockers []lease.Blocker) []lease.Blocker {
	blockers = slices.Clone(blockers)
	for i := range blockers {
		blocker := &blockers[i]
		switch arg := text.ShellWord(item.ID()); {
		case blocker.Code == lease.BlockerChildren && blocker.Summary == childrenCancelled:
			blocker.SuggestedResolution = "acop cancel " + arg
		case blocker.Code == lease.BlockerChildren && item.AwaitsFirstChild():
			blocker.SuggestedResolution = "acop create TITLE --parent " + arg
		case blocker.Code == lease.BlockerEpic:
			if epic, _ := board.EpicOf(v.Find, item); epic != nil && epic.Status() == lease.Cancelled {
				blocker.SuggestedResolution = "acop edit " + arg + " --parent ''"
			}
		}
		if blocker.DependsOn == "" {
			continue
		}
		switch upstream, err := v.Find(blocker.DependsOn); {
		case err != nil:
			blocker.Summary += ", which cannot be read: " + err.Error()
			continue
		case upstream == nil:
			blocker.Summary += ", which is not on the board"
		case upstream.Status().Terminal():
			blocker.Summary += ", which was " + string(upstream.Status())
		default:
			continue
		}
		blocker.SuggestedResolution = "acop edit " + text.ShellWord(
			item.ID(),
		) + " --drop-after " + text.ShellWord(
			blocker.DependsOn,
		)
	}
	return OrEmpty(blockers)
}
