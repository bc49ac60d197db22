package web

import (
	"maps"
	"slices"

	"acop/internal/engine"
	"acop/lease"
)

const childrenShown = 50

// epic is the list of children on an epic's page.
type epic struct {
	engine.Progress
	// Children has the unfinished ones first. LeftOut counts the rest.
	Children []linkedItem
	LeftOut  int
	// Open says that the epic still waits for a child that is added.
	Open bool
}

// linkedItem is a row that leads to an item.
type linkedItem struct {
	ID, Title string
	State     state
}

// state is an item's status as a badge shows it.
type state struct{ Class, Words string }

// stateOf does not call an epic blocked that only waits for its children, since nothing is wrong with it.
func stateOf(status lease.Status, blocking []lease.Blocker) state {
	isOther := func(b lease.Blocker) bool { return b.Code != lease.BlockerChildren }
	if status == lease.Blocked && len(blocking) > 0 && !slices.ContainsFunc(blocking, isOther) {
		return state{"epic", "waits for its children"}
	}
	return state{string(status), statusWords(status)}
}

// stateOfChild keeps red for what needs a person, since most children wait for each other.
func stateOfChild(child *lease.Item) state {
	blocking := child.Blocking()
	isOther := func(b lease.Blocker) bool { return !b.IsDependency() }
	if child.Status() == lease.Blocked && !slices.ContainsFunc(blocking, isOther) {
		return state{"waiting", "waits for other work"}
	}
	return stateOf(child.Status(), blocking)
}

// readEpic returns nil for an item that is no epic.
func readEpic(v *engine.View, item *lease.Item) (*epic, error) {
	children, err := v.Below(item.ID())
	if err != nil || (len(children) == 0 && !item.AwaitsFirstChild()) {
		return nil, err
	}
	maps.DeleteFunc(children, func(_ string, status lease.Status) bool { return status == lease.Superseded })
	ids := unfinishedFirst(children)
	e := &epic{Progress: *engine.ProgressOf(children), Open: item.Status().Waiting()}
	e.LeftOut = max(0, len(ids)-childrenShown)
	for _, id := range ids[:len(ids)-e.LeftOut] {
		row := linkedItem{ID: id, State: stateOf(children[id], nil)}
		child, err := v.Find(id)
		if err != nil && !lease.HasCode(err, lease.CodeDamaged) {
			return nil, err
		}
		if child != nil {
			row.Title, row.State = child.WorkItem.Title, stateOfChild(child)
		}
		e.Children = append(e.Children, row)
	}
	return e, nil
}
