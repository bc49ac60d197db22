package board

import (
	"slices"

	"acop/internal/set"
	"acop/lease"
)

// Finder returns an item, or nil if the board does not have it.
type Finder = func(id string) (*lease.Item, error)

// EpicOf returns the current round of an item's parent, or nil.
func EpicOf(find Finder, item *lease.Item) (*lease.Item, error) {
	if item.Parent == "" {
		return nil, nil
	}
	_, epic, err := Current(find, item.Parent)
	return epic, err
}

// FinishedChildren returns the current rounds of an epic's children, or false at the first that is not finished.
func FinishedChildren(find Finder, epic *lease.Item) (children []*lease.Item, all bool, err error) {
	// The newest child is the likeliest to be unfinished.
	for _, id := range slices.Backward(epic.Children) {
		_, child, err := Current(find, id)
		if child == nil || !child.Status().Finished() {
			return nil, false, err
		}
		children = append(children, child)
	}
	return children, true, nil
}

// AnyDelivered reports whether some of the work was accepted.
func AnyDelivered(items []*lease.Item) bool {
	return slices.ContainsFunc(items, func(item *lease.Item) bool { return item.Status().Delivered() })
}

// Implied returns what an item comes after without saying so: its children, and what its epics come after.
func Implied(find Finder, item *lease.Item) ([]string, error) {
	ids := slices.Clone(item.Children)
	for seen := (set.Set[string]{}); seen.Add(item.ID()); {
		epic, err := EpicOf(find, item)
		if epic == nil || epic.Imported {
			return ids, err
		}
		item, ids = epic, append(ids, epic.After...)
	}
	return ids, nil
}

// Moment is the end of an item's work, or its start. The two differ for an epic, whose children run between them.
type Moment struct {
	ID    string
	Start bool
}

// Awaited returns what must happen before a moment.
func Awaited(find Finder, m Moment) (awaited []Moment, err error) {
	item, err := find(m.ID)
	if item == nil {
		return nil, err
	}
	epic, err := EpicOf(find, item)
	if epic != nil {
		awaited = append(awaited, Moment{ID: epic.ID(), Start: true})
	}
	if err != nil || item.Status().Finished() {
		return nil, err
	}
	for _, id := range item.After {
		awaited = append(awaited, Moment{ID: id})
	}
	for i := 0; !m.Start && i < len(item.Children); i++ {
		id, _, err := Current(find, item.Children[i])
		if err != nil {
			return nil, err
		}
		awaited = append(awaited, Moment{ID: id})
	}
	return awaited, nil
}

// Below returns, from the index, the stored status of every item whose parent is the epic or a round that it replaced.
func (v *View) Below(epic string) (map[string]lease.Status, error) {
	children, seen := map[string]lease.Status{}, set.Set[string]{}
	for rounds := []string{epic}; len(rounds) > 0; rounds = rounds[1:] {
		if !seen.Add(rounds[0]) {
			continue
		}
		err := v.each(key(tagChild, rounds[0], ""), func(id, status []byte) (bool, error) {
			children[string(id)] = lease.Status(status)
			return true, nil
		})
		if err != nil {
			return nil, err
		}
		earlier, err := v.ids(tagReplaced, rounds[0])
		if err != nil {
			return nil, err
		}
		rounds = append(rounds, earlier...)
	}
	return children, nil
}

// Descendants returns the IDs of an epic's children, of theirs, and so on.
func (v *View) Descendants(epic string) (set.Set[string], error) {
	found := set.Set[string]{}
	for queue := []string{epic}; len(queue) > 0; queue = queue[1:] {
		children, err := v.Below(queue[0])
		if err != nil {
			return nil, err
		}
		for id := range children {
			if found.Add(id) {
				queue = append(queue, id)
			}
		}
	}
	return found, nil
}
