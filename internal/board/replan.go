package board

import (
	"fmt"
	"slices"

	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// Rounds returns an item and those that it replaced, newest first.
func Rounds(find func(id string) (*lease.Item, error), item *lease.Item) (rounds []*lease.Item, err error) {
	for seen := (set.Set[string]{}); item != nil && seen.Add(item.ID()); {
		rounds = append(rounds, item)
		if item.Supersedes != "" {
			item, err = find(item.Supersedes)
		}
	}
	return rounds, err
}

// Wrote reports whether an agent completed the item, or an earlier round of it.
func (v *View) Wrote(agent string, item *lease.Item) (bool, error) {
	if v.Lenient {
		return item.Completion != nil && item.Completion.Worker == agent, nil
	}
	rounds, err := Rounds(v.Item, item)
	return slices.ContainsFunc(rounds, func(round *lease.Item) bool {
		return round.Completion != nil && text.SameName(round.Completion.Worker, agent)
	}), err
}

// CheckAcceptor refuses an agent who would accept its own work.
func (v *View) CheckAcceptor(agent string, item *lease.Item) error {
	policy, err := v.PolicyInForce()
	if err != nil || policy.SelfAcceptance || item.Status() != lease.Completed || item.Completion == nil {
		return err
	}
	switch own, err := v.Wrote(agent, item); {
	case err != nil:
		return err
	case !own && item.Completion.Change != nil && !v.Lenient:
		return v.CheckIncluded(agent, item, item.Completion.Change.Includes)
	case !own:
		return nil
	}
	return lease.Errorf(lease.CodeForbidden,
		"%s completed %s or an earlier round of it, so somebody else must accept it", agent, item.ID()).
		Hint("have a reviewer run: acop accept %s", text.ShellWord(item.ID())).About(item.ID())
}

// CheckOverruler is CheckAcceptor for an item that has just been given the completion of a rejected round.
func (v *View) CheckOverruler(agent string, item *lease.Item) error {
	completed := *item
	completed.WorkItem.Status = lease.Completed
	return v.CheckAcceptor(agent, &completed)
}

// CheckIncluded refuses an agent who completed code for one of the other items whose commits an item's change holds.
func (v *View) CheckIncluded(agent string, item *lease.Item, included []string) error {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(included))) {
		_, current, err := Current(v.Item, id)
		if err != nil {
			return err
		}
		if current == nil {
			continue
		}
		named, err := v.Item(id)
		if err != nil {
			return err
		}
		rounds, err := Rounds(v.Item, current)
		if err != nil {
			return err
		}
		for _, round := range append(rounds, named) {
			if done := round.Completion; done != nil && len(done.Change.Paths()) > 0 &&
				text.SameName(done.Worker, agent) {
				return lease.Errorf(lease.CodeForbidden, "the change of %s holds %s's work on %s, "+
					"so somebody else must accept it", item.ID(), agent, round.ID()).
					Hint("have a reviewer run: acop accept %s", text.ShellWord(item.ID())).About(item.ID())
			}
		}
	}
	return nil
}

// Heir returns what stands for an item's work: the item, its successor, or nil if it is cancelled.
func (v *View) Heir(item *lease.Item) (*lease.Item, error) {
	switch item.Status() {
	case lease.Cancelled:
		return nil, nil
	case lease.Superseded:
		return v.Item(item.SupersededBy)
	}
	return item, nil
}

// CheckReplan refuses a change of plan by which anybody but a lead would take work past a gate.
func (v *View) CheckReplan(was, is *lease.Item, agent string, roles []lease.Role) error {
	if v.Lenient || lease.CheckStandsFor(agent, roles, "lead") == nil {
		return nil
	}
	next, err := v.Heir(is)
	switch {
	case err != nil:
		return err
	case was.Lane != "" && !staysInLane(was, next):
		return Only("a lead", "take the work of "+was.ID()+" out of the lane "+was.Lane)
	case next != nil && (was.Lane != "" || was.FencingToken > 0 || was.Supersedes != "") && dropsRequirement(was, next):
		return Only("a lead", "drop a requirement of "+was.ID()+", which is in a lane or has been worked on")
	}
	return nil
}

// Only is the refusal of an action that is somebody else's to take.
func Only(who, action string) error {
	return lease.Errorf(lease.CodeForbidden, "only %s may %s", who, action).Hint("ask %s to do it", who)
}

// staysInLane reports whether the lane goes on waiting for the work. A waiting successor without a lane joins it.
func staysInLane(was, next *lease.Item) bool {
	if next == nil || next.ID() == was.ID() {
		return next != nil && next.Lane == was.Lane
	}
	return next.Status().Waiting() && (next.Lane == was.Lane || next.Lane == "")
}

func dropsRequirement(was, next *lease.Item) bool {
	key := func(r lease.Requirement) string { return fmt.Sprintf("%q %q", r.ID, r.ArtifactIDs) }
	kept := set.By(next.Requirements, key)
	return slices.ContainsFunc(was.Requirements, func(r lease.Requirement) bool { return !kept[key(r)] })
}
