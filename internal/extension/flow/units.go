package flow

import (
	"slices"

	"acop/lease"
)

// Where a unit stands. A gate is pending, awaits approval, or is accepted.
const (
	Unreleased       = "unreleased"
	Released         = "released"
	Pending          = "pending"
	Completed        = "completed_not_accepted"
	AwaitingApproval = "awaiting_approval"
	Accepted         = "accepted"
)

// Unit is a stage, a lane or a gate as it stands.
type Unit struct {
	ID       string `json:"id"`
	Kind     string `json:"kind"`
	Title    string `json:"title"`
	StageID  string `json:"stage_id,omitempty"`
	GateKind string `json:"gate_kind,omitempty"`
	Owner    string `json:"owner_role"`
	Status   string `json:"status"`
	// After lists the units that it follows, and WaitsFor says in words what is still missing.
	After    []string `json:"after"`
	WaitsFor []string `json:"waits_for"`
	// Gates lists the gates that keep an unreleased unit closed.
	Gates []string `json:"blocking_gate_ids"`
	// Work is a lane's items, without the cancelled and the superseded.
	Work []Work `json:"work"`
	// Due and Approvals, which are those that still count, are for the pages.
	Due       *Due       `json:"-"`
	Approvals []Approval `json:"-"`
}

// Work is an item of a lane.
type Work struct {
	ID     string       `json:"work_item_id"`
	Status lease.Status `json:"status"`
}

// Units returns the stages, then the lanes, then the gates.
func (e *Evaluation) Units() ([]Unit, error) {
	units := make([]Unit, len(e.graph.units))
	for i, u := range e.graph.units {
		units[i] = e.describe(u)
	}
	return units, e.err
}

func (e *Evaluation) describe(u *unit) Unit {
	d := Unit{
		ID: u.id, Kind: u.kind, Title: u.title, Owner: u.owner, After: []string{}, WaitsFor: []string{},
		Gates: []string{}, Work: []Work{},
	}
	if u.stage != nil {
		d.StageID = u.stage.id
	}
	for _, upstream := range u.upstream {
		d.After = append(d.After, upstream.id)
	}
	waits := e.before(moment{u, true})
	d.Due, d.Approvals = e.due(u), e.approved[u]
	for _, w := range waits {
		if !slices.Contains(d.WaitsFor, w.String()) {
			d.WaitsFor = append(d.WaitsFor, w.String())
		}
	}
	for _, gate := range e.gatesBefore(moment{u, false}) {
		d.Gates = append(d.Gates, gate.id)
	}
	if u.kind == KindLane {
		for _, item := range e.workOf(u) {
			d.Work = append(d.Work, Work{item.ID(), item.Status()})
		}
	}
	if u.gate != nil {
		d.GateKind = u.gate.Kind
	}
	closed := len(e.before(moment{u, false})) > 0
	onlyApproval := !slices.ContainsFunc(waits, func(w wait) bool { return w.approval == "" }) &&
		(!u.inside || len(e.before(moment{u.stage, false})) == 0)
	switch {
	case len(waits) == 0:
		d.Status = Accepted
	case u.kind == KindGate && !onlyApproval:
		d.Status = Pending
	case closed && u.kind != KindGate:
		d.Status = Unreleased
	case onlyApproval:
		d.Status = AwaitingApproval
	case len(d.Work) > 0 &&
		!slices.ContainsFunc(d.Work, func(w Work) bool { return w.Status != lease.Completed && !w.Status.Delivered() }):
		d.Status = Completed
	default:
		d.Status = Released
	}
	return d
}

// Follows returns the IDs to draw arrows from: the unit's upstream ones, and the stage that a lane is in.
// What follows a stage is drawn after the last of the stage's parts.
func (u *Unit) Follows(all []Unit) (ids []string) {
	if u.Kind == KindLane || (u.StageID != "" && len(u.After) == 0 && !leadsTo(all, u.ID, u.StageID)) {
		ids = append(ids, u.StageID)
	}
	for _, id := range u.After {
		found := len(ids)
		for _, part := range all {
			inner := func(next Unit) bool {
				return (next.StageID == id || next.ID == id) && slices.Contains(next.After, part.ID)
			}
			if part.StageID == id && !slices.ContainsFunc(all, inner) {
				ids = append(ids, part.ID)
			}
		}
		if len(ids) == found {
			ids = append(ids, id)
		}
	}
	return ids
}

func leadsTo(all []Unit, from, to string) bool {
	return slices.ContainsFunc(all, func(u Unit) bool { return u.ID == to && slices.Contains(u.After, from) })
}
