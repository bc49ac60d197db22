package flow

import (
	"slices"

	"acop/internal/engine"
	"acop/internal/text"
)

// Due is the approval that is all a unit still waits for.
type Due struct {
	// Digest changes with the owner, and with the work that would be approved.
	Digest string
	// Work has the IDs of that work.
	Work []string
}

// due returns nil unless an approval would release or accept the unit now.
func (e *Evaluation) due(u *unit) *Due {
	waits := e.before(moment{u, true})
	if len(waits) == 0 || slices.ContainsFunc(waits, func(w wait) bool { return !u.owns(w) }) {
		return nil
	}
	due := &Due{}
	for _, w := range waits {
		due.Digest = text.Digest(due.Digest+w.approval+digestOf(u, w.work), 26)
		for _, item := range w.work {
			due.Work = append(due.Work, item.ID())
		}
	}
	slices.Sort(due.Work)
	due.Work = slices.Compact(due.Work)
	return due
}

// owns reports whether a wait is for the approval of this unit, or of one of its conditions.
func (u *unit) owns(w wait) bool {
	return w.approval == u.id || slices.ContainsFunc(u.checks, func(c *check) bool { return c.id == w.approval })
}

// DueNow is [Unit.Due] for one stage, lane or gate.
func DueNow(v *engine.View, id string) (*Due, error) {
	f, err := definedBy(v, id)
	if err != nil || f.graph.byID[id] == nil {
		return nil, err
	}
	e := evaluate(v, f)
	due := e.due(f.graph.byID[id])
	return due, e.err
}

// MayApprove returns the refusal that flow approve would give the view's caller.
func MayApprove(v *engine.View, id string) error {
	_, _, err := approvalsFor(v, ApproveRequest{ID: id})
	return err
}

// Hold is why a lane is closed.
type Hold struct {
	FlowID string
	// Parts are the nearest gates before the lane, or without any the lane itself. They have an ID, a kind and a title.
	Parts []Unit
}

// HoldOn returns nil for a lane that is released.
func HoldOn(v *engine.View, lane string) (*Hold, error) {
	flows, err := currentFlows(v)
	if err != nil {
		return nil, err
	}
	f := OfLane(flows.all, lane)
	if f == nil || len(f.Closed[lane]) == 0 {
		return nil, nil
	}
	e, closed := evaluate(v, f), f.graph.byID[lane]
	units := e.gatesBefore(moment{closed, false})
	if len(units) == 0 {
		units = []*unit{closed}
	}
	hold := &Hold{FlowID: f.ID()}
	for _, u := range units {
		hold.Parts = append(hold.Parts, Unit{ID: u.id, Kind: u.kind, Title: u.title})
	}
	return hold, e.err
}
