package flow

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"acop/gitstore"
	"acop/internal/audit"
	"acop/internal/board"
	"acop/internal/extension/compliance"
	"acop/lease"
)

// The effects on flows.
const (
	LoadsFlows    audit.Effect = "loads flows"
	ApprovesFlows audit.Effect = "approves in flows"
)

var flowFiles = &audit.Files[Flow]{
	Path: dir, Code: "illegal_flow_change", Decode: decodeFlow,
	Present: []audit.Invariant[Flow]{
		audit.Check("flow-change", func(c *audit.Change[Flow]) error { return checkFile(c.Step, c.Was, c.Is) }),
	},
	Removed: audit.Forbidden[Flow]("flow-kept", "a flow was removed"),
}

var flowsEvaluated = []audit.Invariant[gitstore.Commit]{
	audit.Check("flow-outcome", func(c *audit.Change[gitstore.Commit]) error { return checkOutcomes(c.Step) }),
}

func checkFile(s *audit.Step, was, is *Flow) error {
	notesOf(s).mayRelease = true
	if was == nil {
		was = &Flow{}
	}
	flows, err := flowsAfter(s)
	if err != nil {
		return err
	}
	if err := is.CheckDisjoint(flows); err != nil {
		return err
	}
	if err := checkApprovals(s, was, is); err != nil {
		return err
	}
	if err := checkMembers(s, was, is); err != nil {
		return err
	}
	if err := checkBlockers(s, was, is); err != nil {
		return err
	}
	return audit.ErrorIf(!reflect.DeepEqual(was.Document, is.Document) && !s.May(LoadsFlows),
		"only flow load changes a flow's definition")
}

// checkApprovals checks each new approval by asking for it again on the board as it was.
func checkApprovals(s *audit.Step, was, is *Flow) error {
	if len(is.Approvals) < len(was.Approvals) || !slices.Equal(was.Approvals, is.Approvals[:len(was.Approvals)]) {
		return errors.New("an approval was changed or removed")
	}
	policy, err := s.Before.PolicyInForce()
	for _, approval := range is.Approvals[len(was.Approvals):] {
		if err != nil {
			return err
		}
		if !s.May(ApprovesFlows) || was.ID() == "" || !was.Defines(was.Subject(approval)) {
			return errors.New("only flow approve approves, and only a part of the flow")
		}
		asked := Approval{ID: was.Subject(approval), Agent: s.Agent, At: s.At, Notes: approval.Notes}
		due, err := was.Evaluate(worldOf(s.Before, s.Before.Item, s.At)).Approve(Approver{
			Approval: asked, Roles: s.Roles, OwnWork: policy.SelfAcceptance,
		})
		if err != nil {
			return err
		}
		if !slices.Contains(due, approval) {
			return fmt.Errorf("the approval of %s is not this agent's, or was not due", approval.ID)
		}
	}
	return nil
}

// checkMembers checks that a lane gains and loses items only as the items say.
func checkMembers(s *audit.Step, was, is *Flow) error {
	for _, side := range [][2]*Flow{{was, is}, {is, was}} {
		for lane, ids := range side[0].Work {
			for _, id := range ids {
				if side[1].Holds(lane, id) {
					continue
				}
				item, err := s.ItemAfter(id)
				dropped := item != nil && is.Lane(lane) == nil && item.Status().Terminal()
				if err != nil {
					return err
				}
				if item == nil || (!dropped && (item.Lane == lane) != is.Holds(lane, id)) {
					return fmt.Errorf("%s and its lane %s disagree", id, lane)
				}
			}
		}
	}
	return nil
}

// checkBlockers checks the items of each lane that opened or closed.
func checkBlockers(s *audit.Step, was, is *Flow) error {
	for lane, ids := range is.Work {
		if slices.Equal(was.Closed[lane], is.Closed[lane]) {
			continue
		}
		for _, id := range ids {
			item, err := s.ItemAfter(id)
			if err != nil {
				return err
			}
			if item != nil && !item.Awaits(is.Closed[lane]) {
				return fmt.Errorf("%s does not have the blockers of its lane", id)
			}
		}
	}
	return nil
}

// checkItem checks a changed item against its flow. was is nil for a new item.
func checkItem(s *audit.Step, was, is *lease.Item) error {
	earlier := cmp.Or(was, &lease.Item{})
	if earlier.Lane+is.Lane == "" {
		return nil
	}
	flows, err := flowsAfter(s)
	if err != nil {
		return err
	}
	moved, f, left := earlier.Lane != is.Lane, OfLane(flows, is.Lane), OfLane(flows, earlier.Lane)
	// Claims and completions change nothing that a release depends on.
	if moved || (is.Status().Finished() && is.Status() != earlier.Status() && is.Status() != lease.Consumed) {
		notesOf(s).mayRelease = true
	}
	if moved && was != nil {
		joins := earlier.Lane == "" && s.May(audit.Supersedes)
		if !joins && !s.May(audit.Plans) {
			return errors.New("this verb moves no item between lanes")
		}
		if !is.Status().Waiting() || (left != nil && left.Holds(earlier.Lane, is.ID())) {
			return errors.New("the item may not leave its lane")
		}
	}
	if is.Lane == "" {
		return nil
	}
	if f == nil || !f.Holds(is.Lane, is.ID()) || is.Imported {
		return fmt.Errorf("the lane %s does not hold the item", is.Lane)
	}
	advances := (is.ClaimID != "" && is.ClaimID != earlier.ClaimID) ||
		(is.Completion != nil && earlier.Completion == nil)
	switch {
	case f.Lapsed(s.At):
		return errors.New("the flow rests on an exception that has lapsed")
	case advances && len(f.Closed[is.Lane]) > 0:
		return errors.New("the item's lane is not released")
	}
	return audit.ErrorIf(!is.Awaits(f.Closed[is.Lane]), "the item does not have the blockers of its lane")
}

// checkOutcomes evaluates every flow anew, after a commit that may have opened or closed a lane.
func checkOutcomes(s *audit.Step) error {
	ofCompliance := func(change gitstore.Change) bool { return strings.HasPrefix(change.Path, compliance.Dir+"/") }
	if !notesOf(s).mayRelease && !slices.ContainsFunc(s.Changes, ofCompliance) {
		return nil
	}
	flows, err := flowsAfter(s)
	for _, f := range flows {
		outcome, err := f.Evaluate(worldOf(s.After, s.ItemAfter, s.At)).Decide()
		if err != nil {
			return err
		}
		if !outcome.Equal(f.Outcome) {
			return fmt.Errorf("the flow %s does not release what its gates do", f.ID())
		}
	}
	return err
}

// notes is what the checks of one commit share.
type notes struct {
	flows []*Flow
	// mayRelease says that a lane may have opened or closed.
	mayRelease bool
}

func notesOf(s *audit.Step) *notes { return board.Memo[notes](s.After) }

func flowsAfter(s *audit.Step) (_ []*Flow, err error) {
	kept := notesOf(s)
	if kept.flows == nil {
		kept.flows, err = storedFlows(s.After)
	}
	return kept.flows, err
}
