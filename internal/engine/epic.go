package engine

import (
	"slices"

	"acop/internal/board"
	"acop/internal/set"
	"acop/lease"
)

// epicUpdate carries what a write has changed down to children and up to epics.
type epicUpdate struct {
	*Tx
	queue  []*lease.Item
	queued set.Set[string]
	// ending holds the epics whose children are finished. They wait until every hold is up to date.
	ending []*lease.Item
	// waiters lists the saved items by what they come after. The index does not know them yet.
	waiters  map[string][]*lease.Item
	released []string
}

// UpdateEpics holds and frees children, finishes epics, and returns the IDs that became ready. Every write ends with
// it;
// a verb calls it earlier, after its check for cycles, if its reply tells of the outcome.
func (tx *Tx) UpdateEpics() ([]string, error) {
	u := &epicUpdate{Tx: tx, queued: set.Set[string]{}}
	for _, saved := range tx.saved {
		u.add(tx.items[saved.ID()])
	}
	for len(u.queue)+len(u.ending) > 0 {
		var err error
		if len(u.queue) > 0 {
			item := u.queue[0]
			u.queue = u.queue[1:]
			delete(u.queued, item.ID())
			err = u.update(item)
		} else {
			epic := u.ending[0]
			u.ending = u.ending[1:]
			err = u.finish(epic)
		}
		if err != nil {
			return nil, err
		}
	}
	seen := set.Set[string]{}
	return slices.DeleteFunc(
		u.released,
		func(id string) bool { return tx.items[id].Status() != lease.Ready || !seen.Add(id) },
	), nil
}

func (u *epicUpdate) add(item *lease.Item) {
	if item == nil {
		return
	}
	related := item.Parent != "" || len(item.Children) > 0 || slices.ContainsFunc(item.Blockers, lease.Blocker.OfEpic)
	if related && u.queued.Add(item.ID()) {
		u.queue = append(u.queue, item)
	}
}

func (u *epicUpdate) update(item *lease.Item) error {
	epic, err := board.EpicOf(u.Find, item)
	if err != nil {
		return err
	}
	if !item.Status().Open() {
		if item.Status().Finished() && epic != nil && epic.Status().Open() {
			u.add(epic)
		}
		return u.passHoldDown(item)
	}
	var held, waits string
	if epic != nil && epic.HoldsChildren() {
		if held = "waits for its epic " + epic.ID() + " to be unblocked"; epic.Status() == lease.Cancelled {
			held = "its epic " + epic.ID() + " was cancelled"
		}
	}
	switch children, all, err := board.FinishedChildren(u.Find, item); {
	case err != nil:
		return err
	case item.AwaitsFirstChild():
		waits = lease.NoChildrenYet
	case !all:
		waits = "is an epic, and waits for its children"
	case board.AnyDelivered(children):
		u.ending = append(u.ending, item)
	case len(children) > 0:
		waits = childrenCancelled
	}
	// Both run: the first changing the item is no reason to skip the second.
	if a, b := item.Derive(lease.BlockerEpic, held), item.Derive(lease.BlockerChildren, waits); a || b {
		u.Save(item)
		u.released = append(u.released, item.ID())
	}
	return u.passHoldDown(item)
}

const childrenCancelled = "is an epic whose children were all cancelled"

// holdState is what an epic's children have been told.
type holdState struct{ holds, cancelled bool }

func holdStateOf(epic *lease.Item) holdState {
	return holdState{epic.HoldsChildren(), epic.Status() == lease.Cancelled}
}

// passHoldDown reads an epic's children only if its hold on them has changed, or they have come from an earlier round.
func (u *epicUpdate) passHoldDown(epic *lease.Item) error {
	if len(epic.Children) == 0 {
		return nil
	}
	told, known := u.holds[epic.ID()]
	if !known {
		stored, err := u.Item(epic.ID())
		if err != nil {
			return err
		}
		if known = stored != nil; known {
			told = holdStateOf(stored)
		}
	}
	if u.holds == nil {
		u.holds = map[string]holdState{}
	}
	if u.holds[epic.ID()] = holdStateOf(epic); known && told == holdStateOf(epic) {
		return nil
	}
	for _, id := range epic.Children {
		_, child, err := board.Current(u.Find, id)
		if err != nil {
			return err
		}
		u.add(child)
	}
	return nil
}

func (u *epicUpdate) finish(epic *lease.Item) error {
	children, all, err := board.FinishedChildren(u.Find, epic)
	if err != nil || !all || !epic.EndsWith(children) {
		return err
	}
	if refusal, err := u.Objections(epic, lease.Ready, lease.Accepted); refusal != nil || err != nil {
		return err
	}
	if err := epic.FinishEpic(u.Agent, u.Now); err != nil {
		return err
	}
	u.Save(epic)
	u.add(epic)
	dependents, err := u.dependentsOf(epic.ID())
	if err != nil {
		return err
	}
	for _, dependent := range dependents {
		if !dependent.Status().Open() {
			continue
		}
		if _, err := u.Link(dependent); err != nil {
			return err
		}
		u.Save(dependent)
		u.add(dependent)
		u.released = append(u.released, dependent.ID())
	}
	return nil
}

func (u *epicUpdate) dependentsOf(id string) ([]*lease.Item, error) {
	if u.waiters == nil {
		u.waiters = map[string][]*lease.Item{}
		for _, saved := range u.saved {
			item := u.items[saved.ID()]
			for _, upstream := range item.After {
				u.waiters[upstream] = append(u.waiters[upstream], item)
			}
		}
	}
	dependents := slices.Clone(u.waiters[id])
	ids, err := u.Dependents(id)
	for i := 0; err == nil && i < len(ids); i++ {
		var dependent *lease.Item
		dependent, err = u.Get(ids[i])
		dependents = append(dependents, dependent)
	}
	return dependents, err
}
