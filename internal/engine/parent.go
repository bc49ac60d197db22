package engine

import (
	"fmt"

	"acop/internal/board"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// Place is where an item stands in the plan.
type Place struct {
	// Parent is the current round of the item's epic.
	Parent  string   `json:"parent,omitempty"`
	Labels  []string `json:"labels,omitempty"`
	FoundIn string   `json:"found_in,omitempty"`
	// Progress is set for an epic.
	Progress *Progress `json:"progress,omitempty"`
}

// Progress counts an epic's own children, each once however many rounds it took. Total leaves the cancelled ones out.
type Progress struct {
	Done      int `json:"done"`
	Total     int `json:"total"`
	Cancelled int `json:"cancelled"`
}

// Epic is what an epic says of the work under it.
type Epic struct {
	ID      string `json:"work_item_id"`
	Title   string `json:"title"`
	Summary string `json:"summary,omitempty"`
}

// epicsShown bounds the cost of showing a deeply nested item.
const epicsShown = 50

// EpicsAbove returns an item's ancestors, nearest first, as far as they can be read.
func (v *View) EpicsAbove(item *lease.Item) (epics []Epic) {
	for seen := set.Of([]string{item.ID()}); len(epics) < epicsShown; {
		if item, _ = board.EpicOf(v.Peek, item); item == nil || !seen.Add(item.ID()) {
			break
		}
		epics = append(epics, Epic{item.ID(), item.WorkItem.Title, item.WorkItem.Summary})
	}
	return epics
}

// PlaceOf returns nil for an item that has no parent, children, label or origin.
func (v *View) PlaceOf(item *lease.Item) (*Place, error) {
	place := &Place{Parent: item.Parent, Labels: item.Labels, FoundIn: item.FoundIn}
	// A parent that cannot be read is no reason to hide its child.
	if epic, _ := board.EpicOf(v.Find, item); epic != nil {
		place.Parent = epic.ID()
	}
	if len(item.Children) > 0 || item.Imported {
		children, err := v.Below(item.ID())
		if err != nil {
			return nil, err
		}
		if len(children) > 0 {
			place.Progress = ProgressOf(children)
		}
	}
	if place.Parent+place.FoundIn == "" && len(place.Labels) == 0 && place.Progress == nil {
		return nil, nil
	}
	return place, nil
}

// ProgressOf counts a parent's children by how far they are.
func ProgressOf(children map[string]lease.Status) *Progress {
	p := &Progress{}
	for _, status := range children {
		switch {
		case status == lease.Cancelled:
			p.Cancelled++
		case status.Delivered():
			p.Done, p.Total = p.Done+1, p.Total+1
		case status != lease.Superseded:
			p.Total++
		}
	}
	return p
}

// CheckOrigin refuses a new found_in that names no item.
func (v *View) CheckOrigin(before, item *lease.Item) error {
	if item.FoundIn == "" || (before != nil && before.FoundIn == item.FoundIn) {
		return nil
	}
	_, err := v.Get(item.FoundIn)
	return err
}

// Reparent takes an item off the list of the epic that it had before, and puts it on that of the one it names now.
func (tx *Tx) Reparent(before, item *lease.Item) (warnings []string, err error) {
	if before != nil && before.Parent == item.Parent {
		return nil, nil
	}
	if before != nil {
		if err := tx.leaveEpic(before); err != nil {
			return nil, err
		}
	}
	epic, err := board.EpicOf(tx.Find, item)
	switch {
	case err != nil || item.Parent == "":
		return nil, err
	case epic == nil:
		missing := lease.Errorf(lease.CodeNotFound, "the parent of %s, %s, is not on the board", item.ID(), item.Parent)
		missing.Details.Field = "parent"
		return nil, missing.Hint("create it first, or find its ID with: acop list --all --search WORDS").
			About(item.Parent)
	case !epic.Status().Finished() && !epic.Imported:
		return nil, tx.adopt(epic, item.ID())
	case item.Status().Finished():
		return nil, nil
	}
	return []string{fmt.Sprintf("%s is %s and stays so, though open work is under it", epic.ID(), epic.Status())}, nil
}

func (tx *Tx) adopt(epic *lease.Item, children ...string) error {
	if !epic.Status().Waiting() {
		return lease.Errorf(lease.CodeNotActionable, "%s is %s, so it cannot be given children", epic.ID(), epic.Status()).
			Hint("release or reject it first, or record the link with --found-in %s", text.ShellWord(epic.ID())).
			About(epic.ID())
	}
	if lapsed := tx.lapsed[epic.ID()]; lapsed != nil {
		lapsed.final = true
	}
	epic.Children = append(epic.Children, children...)
	tx.Save(epic)
	return lease.CheckLength("children", epic.Children)
}

func (tx *Tx) leaveEpic(child *lease.Item) error {
	epic, err := board.EpicOf(tx.Find, child)
	if epic == nil || !epic.Status().Open() {
		return err
	}
	var kept []string
	for _, named := range epic.Children {
		id, _, err := board.Current(tx.Find, named)
		if err != nil {
			return err
		}
		if id != child.ID() {
			kept = append(kept, named)
		}
	}
	epic.Children = kept
	tx.Save(epic)
	return nil
}

// PassPlace gives a successor the parent and the children of the item that it replaces.
func (tx *Tx) PassPlace(item, successor *lease.Item) error {
	if successor.Supersedes == item.ID() {
		if _, all, err := board.FinishedChildren(tx.Find, item); err != nil || !all || !item.FinishedAsEpic() {
			return err
		}
		return lease.Errorf(lease.CodeNotActionable, "%s is an epic, with no work of its own to do again", item.ID()).
			Hint("reject one of its children: acop list --all --parent %s", text.ShellWord(item.ID())).About(item.ID())
	}
	if successor.Status().Finished() {
		return nil
	}
	if len(item.Children) > 0 {
		if err := tx.adopt(successor, item.Children...); err != nil {
			return err
		}
		for _, id := range item.Children {
			// Saving a child brings its hold up to date.
			if _, child, err := board.Current(tx.Find, id); err != nil {
				return err
			} else if child != nil && child.Status().Open() {
				tx.Save(child)
			}
		}
	}
	epic, err := board.EpicOf(tx.Find, item)
	if epic == nil {
		return err
	}
	if successor.Parent == "" {
		successor.Parent = epic.ID()
	}
	if other, err := board.EpicOf(tx.Find, successor); err != nil || other == epic {
		return err
	}
	return lease.Errorf(lease.CodeNotActionable, "%s is part of %s, and %s of another epic", item.ID(), epic.ID(), successor.ID()).
		Hint("take it out first: acop edit %s --parent ''", text.ShellWord(item.ID())).
		About(item.ID())
}
