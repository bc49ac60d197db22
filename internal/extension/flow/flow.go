package flow

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"acop/lease"
)

// Flow is a definition as the board stores it, with where it stands.
type Flow struct {
	Document
	State `json:"acop,omitzero"`

	graph *graph
}

// State is what acop knows about a flow beyond its document.
type State struct {
	// Work lists each lane's items, sorted, so that no index is trusted to find them.
	Work      map[string][]string `json:"work,omitempty"`
	Approvals []Approval          `json:"approvals,omitempty"`
	Outcome
}

// Outcome is the last evaluation, which spares a claim a new one.
type Outcome struct {
	// Closed has the blockers of each lane that is not released.
	Closed map[string][]lease.Blocker `json:"closed_lanes,omitempty"`
	// ValidUntil is the end of the first exception that it rests on.
	ValidUntil time.Time `json:"valid_until_utc,omitzero"`
}

// Equal reports whether two outcomes say the same.
func (o Outcome) Equal(other Outcome) bool {
	return o.ValidUntil.Equal(other.ValidUntil) && maps.EqualFunc(o.Closed, other.Closed, slices.Equal)
}

// Lapsed reports whether the flow must be evaluated again.
func (o Outcome) Lapsed(now time.Time) bool {
	return !o.ValidUntil.IsZero() && !now.Before(o.ValidUntil)
}

// Approval is an owner's word on one gate, condition, or empty lane or stage.
type Approval struct {
	ID    string    `json:"target_id"`
	Agent string    `json:"agent"`
	At    time.Time `json:"approved_at_utc"`
	Notes string    `json:"notes,omitempty"`
	// Work is a digest of the owner and the upstream items, so that a change of either needs a new approval.
	Work string `json:"work_digest"`
}

// ID returns the flow's ID.
func (f *Flow) ID() string { return f.Header.ID }

// Validate checks the flow, and must have passed before its other methods are used.
func (f *Flow) Validate() (err error) {
	f.graph, err = f.compiled()
	if err != nil {
		return err
	}
	for lane, ids := range f.Work {
		if f.Lane(lane) == nil || !slices.IsSorted(ids) {
			return lease.Invalid("acop.work", "%s is not a lane, or its items are not sorted", lane)
		}
	}
	return nil
}

// Defines reports whether a stage, lane, gate or condition has the ID.
func (f *Flow) Defines(id string) bool { return f.graph.byID[id] != nil || f.graph.targets[id] != nil }

// CheckDisjoint refuses a flow that shares an ID with another, since commands name a lane or a gate alone.
func (f *Flow) CheckDisjoint(others []*Flow) error {
	for _, id := range slices.Concat(slices.Sorted(maps.Keys(f.graph.byID)),
		slices.Sorted(maps.Keys(f.graph.targets))) {
		for _, other := range others {
			if other.ID() != f.ID() && other.Defines(id) {
				return lease.Errorf(lease.CodeSchemaViolation, "%s is already a part of the flow %s", id, other.ID()).
					Hint("give it an ID of its own")
			}
		}
	}
	return nil
}

// Lane returns a lane's definition, or nil.
func (f *Flow) Lane(id string) *Lane {
	if at := slices.IndexFunc(f.Lanes, func(l Lane) bool { return l.ID == id }); at >= 0 {
		return &f.Lanes[at]
	}
	return nil
}

// LanesBefore returns the lanes whose work must be accepted before a lane is released.
func (f *Flow) LanesBefore(lane string) (ids []string) {
	earlier := moment{f.graph.byID[lane], false}.past()
	for _, u := range f.graph.units {
		if u.kind == KindLane && earlier[moment{u, true}] {
			ids = append(ids, u.id)
		}
	}
	return ids
}

// Holds reports whether an item is listed in a lane.
func (f *Flow) Holds(lane, itemID string) bool {
	_, found := slices.BinarySearch(f.Work[lane], itemID)
	return found
}

// Place lists an item in the given lane, if that is this flow's, and in no other.
func (f *Flow) Place(itemID, lane string) {
	if f.Work == nil {
		f.Work = map[string][]string{}
	}
	for _, l := range f.Lanes {
		switch at, found := slices.BinarySearch(f.Work[l.ID], itemID); {
		case l.ID == lane && !found:
			f.Work[l.ID] = slices.Insert(f.Work[l.ID], at, itemID)
		case l.ID != lane && found:
			f.Work[l.ID] = slices.Delete(f.Work[l.ID], at, at+1)
		}
	}
}

// OfLane returns the flow that has a lane, or nil.
func OfLane(flows []*Flow, lane string) *Flow {
	if at := slices.IndexFunc(flows, func(f *Flow) bool { return f.Lane(lane) != nil }); at >= 0 {
		return flows[at]
	}
	return nil
}

// Subject returns the ID that somebody asked to approve.
func (f *Flow) Subject(a Approval) string {
	if f.Defines(a.ID) {
		return a.ID
	}
	return strings.TrimSuffix(a.ID, releaseSuffix)
}

// Growth keeps room for the outcome and for rework, which adds one item at a time.
func (f *Flow) Growth(stored []byte) (steps int, remarks []*string) {
	var was Flow
	if json.Unmarshal(stored, &was) != nil || !reflect.DeepEqual(was.Document, f.Document) {
		return 4, nil
	}
	added := 0
	for lane, ids := range f.Work {
		added += len(ids) - len(was.Work[lane])
	}
	if added > 1 {
		return 3, nil
	}
	for i := len(was.Approvals); i < len(f.Approvals); i++ {
		remarks = append(remarks, &f.Approvals[i].Notes)
	}
	return 0, remarks
}
