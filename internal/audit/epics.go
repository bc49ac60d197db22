package audit

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"acop/internal/board"
	"acop/lease"
)

// epics is that parents and children agree, and that an epic ends only with its children.
var epics = []Invariant[lease.Item]{
	Never("place-verb", "this verb changes no parent, children, labels or origin", func(c *itemChange) bool {
		if c.Was == nil || c.May(Plans) {
			return false
		}
		moved := c.Was.Parent != c.Is.Parent || !slices.Equal(c.Was.Children, c.Is.Children)
		return (moved && !c.May(Supersedes)) || c.Was.FoundIn != c.Is.FoundIn ||
			!slices.Equal(c.Was.Labels, c.Is.Labels)
	}),
	Check("child-listed", listedByEpic),
	Check("epic-holds", heldByEpic),
	Check("epic-finished", finishedByChildren),
	Check("epic-not-offered", func(c *itemChange) error {
		if !c.Is.Status().Open() || c.Is.HasBlocker(lease.BlockerChildren) {
			return nil
		}
		_, all, err := board.FinishedChildren(c.relative, c.Is)
		c.noteUnreadable(err)
		return ErrorIf(!all, "the epic does not wait for its children")
	}),
}

// relative is ItemAfter, for items that many changes of one commit ask for.
func (s *Step) relative(id string) (*lease.Item, error) {
	if item := s.relatives[id]; item != nil {
		return item, nil
	}
	if s.relatives == nil {
		s.relatives = map[string]*lease.Item{}
	}
	item, err := s.ItemAfter(id)
	s.relatives[id] = item
	return item, err
}

func listedByEpic(c *itemChange) error {
	if c.Is.Parent == "" || !c.May(Plans) || (c.Was != nil && c.Was.Parent == c.Is.Parent) {
		return nil
	}
	if c.Was == nil && c.Is.Supersedes != "" {
		// The epic's list leads to a new round through the one before.
		if earlier := c.item(c.Is.Supersedes); earlier != nil && earlier.SupersededBy == c.Is.ID() &&
			earlier.Parent == c.Is.Parent {
			return nil
		}
	}
	epic, err := board.EpicOf(c.relative, c.Is)
	c.noteUnreadable(err)
	listed := epic != nil && (!epic.Status().Open() || slices.Contains(epic.Children, c.Is.ID()))
	return ErrorIf(!listed, "its parent %s does not list it as a child", c.Is.Parent)
}

func heldByEpic(c *itemChange) error {
	affected := []*lease.Item{c.Is}
	if c.Was == nil || c.Was.HoldsChildren() != c.Is.HoldsChildren() {
		for _, id := range c.Is.Children {
			_, child, err := board.Current(c.relative, id)
			c.noteUnreadable(err)
			affected = append(affected, child)
		}
	}
	for _, item := range affected {
		if item == nil || !item.Status().Open() {
			continue
		}
		epic, err := board.EpicOf(c.relative, item)
		c.noteUnreadable(err)
		if item.HasBlocker(lease.BlockerEpic) != (epic != nil && epic.HoldsChildren()) {
			return fmt.Errorf("%s must be held while its epic cannot start, and only then", item.ID())
		}
	}
	return nil
}

func epicEnds(c *itemChange) bool {
	return c.Is.FinishedAsEpic() && (c.Was == nil || c.Was.Completion == nil)
}

// unlessUnclaimed leaves what is accepted with no claim and no review to epic-finished and overrule-faithful.
func unlessUnclaimed(invariants ...Invariant[lease.Item]) []Invariant[lease.Item] {
	spared := slices.Clone(invariants)
	for i, invariant := range invariants {
		spared[i].check = func(c *itemChange) error {
			if epicEnds(c) || overrules(c) {
				return nil
			}
			return invariant.check(c)
		}
	}
	return spared
}

// finishedByChildren takes the epic's steps again, from the ready item that it must have been.
func finishedByChildren(c *itemChange) error {
	if !epicEnds(c) {
		return nil
	}
	children, all, err := board.FinishedChildren(c.relative, c.Is)
	c.noteUnreadable(err)
	epic, err := board.EpicOf(c.relative, c.Is)
	c.noteUnreadable(err)
	want := c.Is.Clone()
	want.WorkItem.Status, want.LandedIn, want.Imported = lease.Ready, "", false
	if !all || !board.AnyDelivered(children) || !want.EndsWith(children) || (epic != nil && epic.HoldsChildren()) {
		return errors.New("the epic was finished while something was left to do")
	}
	if err := want.FinishEpic(c.Agent, c.Is.Completion.At); err != nil {
		return err
	}
	same := want.Status() == c.Is.Status() && c.Is.LandedIn == "" && c.Is.LandingChecks == nil && !c.Is.Imported &&
		reflect.DeepEqual(want.Completion, c.Is.Completion) && reflect.DeepEqual(want.Acceptance, c.Is.Acceptance)
	if !same {
		return errors.New("the epic's completion or acceptance is not the one that its children give it")
	}
	if c.Was == nil {
		return c.awaits(c.Is, nil)
	}
	if !c.Was.Status().Open() || (c.Was.Status() == lease.RequiresAttention && !c.May(Unblocks)) {
		return fmt.Errorf("an epic that is %s does not finish by itself", c.Was.Status())
	}
	if err := c.awaits(c.Is, c.Was); err != nil {
		return err
	}
	return c.After.CheckReplan(c.Was, c.Is, c.Agent, c.Roles)
}
