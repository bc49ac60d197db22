package audit

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/extension/flow"
	"acop/lease"
)

func (s *Step) flowsAfter() (_ []*flow.Flow, err error) {
	if s.flows == nil {
		s.flows, err = s.After.Flows()
	}
	return s.flows, err
}

// The effects on flows.
const (
	LoadsFlows    Effect = "loads flows"
	ApprovesFlows Effect = "approves in flows"
)

var flowFiles = &Files[flow.Flow]{
	Path: board.FlowsDir, Code: "illegal_flow_change", Decode: (*board.View).DecodeFlow,
	Present: []Invariant[flow.Flow]{Check("flow-change", func(c *Change[flow.Flow]) error { return c.flow(c.Was, c.Is) })},
	Removed: Forbidden[flow.Flow]("flow-kept", "a flow was removed"),
}

var flowsEvaluated = []Invariant[gitstore.Commit]{Check("flow-outcome", func(c *Change[gitstore.Commit]) error { return c.settled() })}

func (s *Step) flow(was, is *flow.Flow) error {
	s.movesFlows = true
	if was == nil {
		was = &flow.Flow{}
	}
	flows, err := s.flowsAfter()
	return cmp.Or(err, is.CheckDisjoint(flows), s.approved(was, is), s.regrouped(was, is), s.reblocked(was, is),
		ErrorIf(!reflect.DeepEqual(was.Document, is.Document) && !s.May(LoadsFlows), "only flow load changes a flow's definition"))
}

// approved checks each new approval by asking for it again on the board as it was.
func (s *Step) approved(was, is *flow.Flow) error {
	if len(is.Approvals) < len(was.Approvals) || !slices.Equal(was.Approvals, is.Approvals[:len(was.Approvals)]) {
		return errors.New("an approval was changed or removed")
	}
	policy, err := s.Before.PolicyInForce()
	for _, approval := range is.Approvals[len(was.Approvals):] {
		if err != nil || !s.May(ApprovesFlows) || was.ID() == "" || !was.Defines(was.Subject(approval)) {
			return cmp.Or(err, errors.New("only flow approve approves, and only a part of the flow"))
		}
		asked := flow.Approval{ID: was.Subject(approval), Agent: s.Agent, At: s.At, Notes: approval.Notes}
		due, err := was.Evaluate(s.Before.World(s.Before.Item, s.At)).Approve(flow.Approver{Approval: asked, Roles: s.Roles, OwnWork: policy.SelfAcceptance})
		if err != nil || !slices.Contains(due, approval) {
			return cmp.Or(err, fmt.Errorf("the approval of %s is not this agent's, or was not due", approval.ID))
		}
	}
	return nil
}

// regrouped checks that a lane gains and loses items only as the items say.
func (s *Step) regrouped(was, is *flow.Flow) error {
	for _, side := range [][2]*flow.Flow{{was, is}, {is, was}} {
		for lane, ids := range side[0].Work {
			for _, id := range ids {
				if side[1].Holds(lane, id) {
					continue
				}
				item, err := s.ItemAfter(id)
				dropped := item != nil && is.Lane(lane) == nil && item.Status().Terminal()
				if err != nil || item == nil || (!dropped && (item.Lane == lane) != is.Holds(lane, id)) {
					return cmp.Or(err, fmt.Errorf("%s and its lane %s disagree", id, lane))
				}
			}
		}
	}
	return nil
}

// reblocked checks the items of each lane that opened or closed.
func (s *Step) reblocked(was, is *flow.Flow) error {
	for lane, ids := range is.Work {
		if slices.Equal(was.Closed[lane], is.Closed[lane]) {
			continue
		}
		for _, id := range ids {
			item, err := s.ItemAfter(id)
			if err != nil || (item != nil && !item.Awaits(is.Closed[lane])) {
				return cmp.Or(err, fmt.Errorf("%s does not have the blockers of its lane", id))
			}
		}
	}
	return nil
}

// inLane checks a changed item against its flow. was is nil for a new item.
func (s *Step) inLane(was, is *lease.Item) error {
	earlier := cmp.Or(was, &lease.Item{})
	if earlier.Lane+is.Lane == "" {
		return nil
	}
	flows, err := s.flowsAfter()
	if err != nil {
		return err
	}
	moved, f, left := earlier.Lane != is.Lane, flow.OfLane(flows, is.Lane), flow.OfLane(flows, earlier.Lane)
	// Claims and completions change nothing that a release depends on.
	s.movesFlows = s.movesFlows || moved || (is.Status().Finished() && is.Status() != earlier.Status() && is.Status() != lease.Consumed)
	if moved && was != nil {
		joins := earlier.Lane == "" && s.May(Supersedes)
		if err := cmp.Or(
			ErrorIf(!joins && !s.May(Plans), "this verb moves no item between lanes"),
			ErrorIf(!is.Status().Waiting() || (left != nil && left.Holds(earlier.Lane, is.ID())), "the item may not leave its lane"),
		); err != nil {
			return err
		}
	}
	if is.Lane == "" {
		return nil
	}
	if f == nil || !f.Holds(is.Lane, is.ID()) || is.Imported {
		return fmt.Errorf("the lane %s does not hold the item", is.Lane)
	}
	advances := (is.ClaimID != "" && is.ClaimID != earlier.ClaimID) || (is.Completion != nil && earlier.Completion == nil)
	return cmp.Or(
		ErrorIf(f.Lapsed(s.At), "the flow rests on an exception that has lapsed"),
		ErrorIf(advances && len(f.Closed[is.Lane]) > 0, "the item's lane is not released"),
		ErrorIf(!is.Awaits(f.Closed[is.Lane]), "the item does not have the blockers of its lane"),
	)
}

// settled evaluates every flow anew, after a commit that may have opened or closed a lane.
func (s *Step) settled() error {
	flows, err := s.flowsAfter()
	for _, f := range flows {
		outcome, err := f.Evaluate(s.After.World(s.ItemAfter, s.At)).Settle()
		if err != nil || !outcome.Equal(f.Outcome) {
			return cmp.Or(err, fmt.Errorf("the flow %s does not release what its gates do", f.ID()))
		}
	}
	return err
}
