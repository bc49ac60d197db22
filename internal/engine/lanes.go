package engine

import (
	"cmp"
	"maps"
	"slices"

	"acop/internal/extension/flow"
	"acop/lease"
)

// A flow stores which lanes are closed, and their items carry the blockers. Both
// go out of date when an exception lapses, so a reader works out the truth and the next write records it.

// flows is the board's flows as they stand now.
type flows struct {
	all []*flow.Flow
	// stored holds, by flow, an outcome that has lapsed and has been replaced in memory.
	stored map[string]flow.Outcome
}

func (v *View) flows() (*flows, error) {
	if v.loadedFlows != nil {
		return v.loadedFlows, nil
	}
	all, err := v.Flows()
	if err != nil {
		return nil, err
	}
	loaded := &flows{all, map[string]flow.Outcome{}}
	for _, f := range all {
		if f.Lapsed(v.Now) {
			loaded.stored[f.ID()] = f.Outcome
			if f.Outcome, err = v.evaluate(f).Settle(); err != nil {
				return nil, err
			}
		}
	}
	v.loadedFlows = loaded
	return loaded, nil
}

// evaluate does without find, which asks the flows.
func (v *View) evaluate(f *flow.Flow) *flow.Evaluation {
	return f.Evaluate(v.World(func(id string) (*lease.Item, error) {
		if item, ok := v.items[id]; ok {
			return item, nil
		}
		return v.Item(id)
	}, v.Now))
}

// await gives an item the blockers of its lane.
func (v *View) await(item *lease.Item) error {
	if item.Lane == "" || !item.Status().Open() {
		return nil
	}
	flows, err := v.flows()
	if err != nil {
		return err
	}
	if f := flow.OfLane(flows.all, item.Lane); f != nil {
		item.Await(f.Closed[item.Lane])
		return nil
	}
	unknown := lease.Errorf(lease.CodeRecordNotFound, "no flow has a lane %s", item.Lane)
	unknown.Details.Field = "lane"
	return unknown.Hint("acop flow show lists the lanes, and acop flow load adds them").About(item.ID())
}

// lapsedWork returns the items that are stored as ready, in lanes that have closed since.
func (v *View) lapsedWork() (map[string]*lease.Item, error) {
	flows, err := v.flows()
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
func (v *View) emit(item *lease.Item, draft *lease.Draft) error {
	if draft.Lane == "" || draft.WorkItem.Kind != "" {
		return nil
	}
	flows, err := v.flows()
	if err != nil {
		return err
	}
	f := flow.OfLane(flows.all, draft.Lane)
	if f == nil {
		return nil
	}
	item.WorkItem.Kind = cmp.Or(lease.Kind(f.Lane(draft.Lane).WorkKind), item.WorkItem.Kind)
	// Requirements apply by kind, so falling back to the default would shed them.
	if !slices.Contains(lease.Kinds(), item.WorkItem.Kind) {
		return lease.Invalid("kind", "the lane %s emits %q, which is not a kind of work", draft.Lane, item.WorkItem.Kind).
			Hint("give the item a kind, or correct emits_work_kind and load the flow again")
	}
	return nil
}

// settleLanes is settleFlows, if a saved item is in a lane.
func (tx *Tx) settleLanes() ([]string, error) {
	if !tx.savesLanes() {
		return nil, nil
	}
	return tx.settleFlows()
}

func (tx *Tx) savesLanes() bool {
	return slices.ContainsFunc(tx.saved, func(saved *lease.Item) bool { return tx.items[saved.ID()].Lane != "" })
}

// settleFlows brings every flow, and the items of its lanes, up to date with
// this transaction. It returns the IDs that became ready.
func (tx *Tx) settleFlows() (released []string, err error) {
	flows, err := tx.flows()
	if err != nil {
		return nil, err
	}
	for _, f := range flows.all {
		for _, saved := range tx.saved {
			f.Place(saved.ID(), tx.items[saved.ID()].Lane)
		}
		outcome, err := f.Evaluate(tx.World(tx.asStored, tx.Now)).Settle()
		if err != nil {
			return nil, err
		}
		stored, lapsed := flows.stored[f.ID()]
		for _, lane := range slices.Sorted(maps.Keys(f.Work)) {
			if closed := outcome.Closed[lane]; !slices.Equal(closed, f.Closed[lane]) || (lapsed && !slices.Equal(closed, stored.Closed[lane])) {
				if released, err = tx.reblock(f.Work[lane], closed, released); err != nil {
					return nil, err
				}
			}
		}
		f.Outcome = outcome
		if err := tx.PutFlow(f); err != nil {
			return nil, err
		}
	}
	clear(flows.stored)
	return released, nil
}

// asStored returns an item as this write leaves it, which is what a stored outcome must agree with.
func (tx *Tx) asStored(id string) (*lease.Item, error) {
	if item, ok := tx.items[id]; ok {
		stored, _ := tx.ToStore(item)
		return stored, nil
	}
	return tx.Item(id)
}

func (tx *Tx) reblock(ids []string, blockers []lease.Blocker, released []string) ([]string, error) {
	for _, id := range ids {
		item, err := tx.Get(id)
		if err != nil {
			return nil, err
		}
		if before := item.Status(); before.Open() {
			item.Await(blockers)
			if tx.Save(item); before != lease.Ready && item.Status() == lease.Ready {
				released = append(released, id)
			}
		}
	}
	return released, nil
}

// recordLapse settles the flows if this transaction writes to a lane after an exception has lapsed.
func (tx *Tx) recordLapse() error {
	if !tx.savesLanes() {
		return nil
	}
	flows, err := tx.flows()
	if err == nil && len(flows.stored) > 0 {
		_, err = tx.settleFlows()
	}
	return err
}
