package flow

import (
	"cmp"
	"maps"
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// A flow stores which lanes are closed, and their items carry the blockers. Both
// go out of date when an exception lapses, so a reader works out the truth and the next write records it.

// flows is the board's flows as they stand now.
type flows struct {
	all []*Flow
	// stored holds, by flow, an outcome that has lapsed and has been replaced in memory.
	stored map[string]Outcome
}

func currentFlows(v *engine.View) (*flows, error) {
	kept := board.Memo[flows](v.Stored())
	if kept.stored != nil {
		return kept, nil
	}
	all, err := storedFlows(v.Stored())
	if err != nil {
		return nil, err
	}
	loaded := &flows{all, map[string]Outcome{}}
	for _, f := range all {
		if f.Lapsed(v.Now) {
			loaded.stored[f.ID()] = f.Outcome
			f.Outcome, err = evaluate(v, f).Decide()
			if err != nil {
				return nil, err
			}
		}
	}
	*kept = *loaded
	return kept, nil
}

// evaluate does without Find, which asks the flows.
func evaluate(v *engine.View, f *Flow) *Evaluation {
	return f.Evaluate(worldOf(v.Stored(), v.Peek, v.Now))
}

// await gives an item the blockers of its lane.
func await(v *engine.View, item *lease.Item) error {
	if item.Lane == "" || !item.Status().Open() {
		return nil
	}
	flows, err := currentFlows(v)
	if err != nil {
		return err
	}
	if f := OfLane(flows.all, item.Lane); f != nil {
		item.Await(f.Closed[item.Lane])
		return nil
	}
	unknown := lease.Errorf(lease.CodeRecordNotFound, "no flow has a lane %s", item.Lane)
	unknown.Details.Field = "lane"
	return unknown.Hint("acop flow show lists the lanes, and acop flow load adds them").About(item.ID())
}

// waitsFor returns the items of the lanes that come before a lane.
func waitsFor(v *engine.View, lane string) (ids []string, err error) {
	flows, err := currentFlows(v)
	if err != nil {
		return nil, err
	}
	if f := OfLane(flows.all, lane); f != nil {
		for _, earlier := range f.LanesBefore(lane) {
			ids = append(ids, f.Work[earlier]...)
		}
	}
	return ids, nil
}

// lapsedWork returns the items that are stored as ready, in lanes that have closed since.
func lapsedWork(v *engine.View) (map[string]*lease.Item, error) {
	flows, err := currentFlows(v)
	if err != nil || len(flows.stored) == 0 {
		return nil, err
	}
	lapsed := map[string]*lease.Item{}
	for _, f := range flows.all {
		stored, isLapsed := flows.stored[f.ID()]
		for lane := range f.Closed {
			if !isLapsed || len(stored.Closed[lane]) > 0 {
				continue
			}
			for _, id := range f.Work[lane] {
				if item, err := v.Item(id); err != nil {
					return nil, err
				} else if item != nil && item.Status() == lease.Ready {
					item.Await(f.Closed[lane])
					lapsed[id] = item
				}
			}
		}
	}
	return lapsed, nil
}

// emit gives a new item the kind of its lane, unless its draft has one.
func emit(v *engine.View, item *lease.Item, draft *lease.Draft) error {
	if draft.Lane == "" || draft.WorkItem.Kind != "" {
		return nil
	}
	flows, err := currentFlows(v)
	if err != nil {
		return err
	}
	f := OfLane(flows.all, draft.Lane)
	if f == nil {
		return nil
	}
	item.WorkItem.Kind = cmp.Or(lease.Kind(f.Lane(draft.Lane).WorkKind), item.WorkItem.Kind)
	// Requirements apply by kind, so falling back to the default would shed them.
	if !slices.Contains(lease.Kinds(), item.WorkItem.Kind) {
		return lease.Invalid("kind", "the lane %s emits %q, which is not a kind of work",
			draft.Lane, item.WorkItem.Kind).
			Hint("give the item a kind, or correct emits_work_kind and load the flow again")
	}
	return nil
}

// updateFlows brings every flow, and the items of its lanes, up to date with
// this transaction. It returns the IDs that became ready.
func updateFlows(tx *engine.Tx) (released []string, err error) {
	flows, err := currentFlows(tx.View)
	if err != nil {
		return nil, err
	}
	for _, f := range flows.all {
		for _, id := range tx.Saved() {
			item, err := tx.Peek(id)
			if err != nil {
				return nil, err
			}
			f.Place(id, item.Lane)
		}
		outcome, err := f.Evaluate(worldOf(tx.Stored(), asStored(tx), tx.Now)).Decide()
		if err != nil {
			return nil, err
		}
		stored, lapsed := flows.stored[f.ID()]
		for _, lane := range slices.Sorted(maps.Keys(f.Work)) {
			if closed := outcome.Closed[lane]; !slices.Equal(closed, f.Closed[lane]) ||
				(lapsed && !slices.Equal(closed, stored.Closed[lane])) {
				released, err = reblock(tx, f.Work[lane], closed, released)
				if err != nil {
					return nil, err
				}
			}
		}
		f.Outcome = outcome
		if err := putFlow(tx.Stored(), f); err != nil {
			return nil, err
		}
	}
	clear(flows.stored)
	return released, nil
}

// asStored finds items as this write leaves them, which is what a stored outcome must agree with.
func asStored(tx *engine.Tx) func(id string) (*lease.Item, error) {
	return func(id string) (*lease.Item, error) {
		item, err := tx.Peek(id)
		if item != nil {
			item, _ = tx.ToStore(item)
		}
		return item, err
	}
}

func reblock(tx *engine.Tx, ids []string, blockers []lease.Blocker, released []string) ([]string, error) {
	for _, id := range ids {
		item, err := tx.Get(id)
		if err != nil {
			return nil, err
		}
		if before := item.Status(); before.Open() {
			item.Await(blockers)
			tx.Save(item)
			if before != lease.Ready && item.Status() == lease.Ready {
				released = append(released, id)
			}
		}
	}
	return released, nil
}

// recordLapse updates the flows if an exception has lapsed.
func recordLapse(tx *engine.Tx) error {
	flows, err := currentFlows(tx.View)
	if err == nil && len(flows.stored) > 0 {
		_, err = updateFlows(tx)
	}
	return err
}
