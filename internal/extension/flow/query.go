package flow

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"acop/internal/engine"
	"acop/lease"
)

// FlowQueryKind is one of the orchestration extension's six queries.
type FlowQueryKind string

// The queries.
const (
	FlowSummary        FlowQueryKind = "flow_summary"
	PendingGates       FlowQueryKind = "pending_gates"
	ReleaseReadyGates  FlowQueryKind = "release_ready_gates"
	UnreleasedStages   FlowQueryKind = "unreleased_stages"
	LaneAcceptanceGaps FlowQueryKind = "lane_acceptance_gaps"
	BlockedWork        FlowQueryKind = "blocked_work"
)

// FlowQuery is a query with its filters, each of which is optional.
type FlowQuery struct {
	Kind        FlowQueryKind `json:"query_kind"`
	FlowID      string        `json:"flow_id,omitempty" arg:"FLOW"`
	Repo        string        `json:"repo_id,omitempty" flag:"repo" help:"only flows that target <REPO>"`
	StageID     string        `json:"stage_id,omitempty" flag:"stage" help:"only the stage <ID>"`
	OwnerRole   string        `json:"owner_role,omitempty"`
	TargetAgent string        `json:"target_agent_uid,omitempty" flag:"for" help:"only work aimed at <AGENT> or at nobody"`
}

// FlowQueryResult is the answer. It names the flow and its repository when only one flow was asked.
type FlowQueryResult struct {
	engine.Reply
	FlowID      string        `json:"flow_id,omitempty"`
	Repo        string        `json:"target_repo_id,omitempty"`
	Kind        FlowQueryKind `json:"query_kind"`
	GeneratedAt time.Time     `json:"generated_at_utc"`
	Rows        []FlowRow     `json:"rows"`
}

// FlowRow has the fields of all six queries. Each fills in its own.
type FlowRow struct {
	FlowID            string `json:"flow_id"`
	Title             string `json:"title,omitempty"`
	StageCount        *int   `json:"stage_count,omitempty"`
	LaneCount         *int   `json:"lane_count,omitempty"`
	GateCount         *int   `json:"gate_count,omitempty"`
	AcceptedLaneCount *int   `json:"accepted_lane_count,omitempty"`

	GateID    string `json:"gate_id,omitempty"`
	GateTitle string `json:"gate_title,omitempty"`
	GateKind  string `json:"gate_kind,omitempty"`
	OwnerRole string `json:"owner_role,omitempty"`

	StageID           string `json:"stage_id,omitempty"`
	StageTitle        string `json:"stage_title,omitempty"`
	BlockingGateID    string `json:"blocking_gate_id,omitempty"`
	BlockingGateTitle string `json:"blocking_gate_title,omitempty"`

	LaneID      string   `json:"lane_id,omitempty"`
	LaneTitle   string   `json:"lane_title,omitempty"`
	WorkItemIDs []string `json:"work_item_ids,omitzero"`
	// AcceptanceStates has one entry for each unit upstream of a gate, or for each item of a lane.
	AcceptanceStates []string `json:"acceptance_states,omitzero"`
	WaitsFor         []string `json:"waits_for,omitzero"`

	WorkItemID  string `json:"work_item_id,omitempty"`
	BlockerCode string `json:"blocker_code,omitempty"`
	// BlockerName is the code without its prefix, as the extension's queries write it.
	BlockerName string `json:"blocker_name,omitempty"`
	Summary     string `json:"summary,omitempty"`
}

// queryFlows answers one of the six queries.
func queryFlows(ctx context.Context, b *engine.Board, q FlowQuery) (*FlowQueryResult, error) {
	kinds := []FlowQueryKind{
		FlowSummary, PendingGates, ReleaseReadyGates, UnreleasedStages, LaneAcceptanceGaps, BlockedWork,
	}
	if err := lease.OneOf("query_kind", q.Kind, kinds); err != nil {
		return nil, err
	}
	return engine.Read(ctx, b, func(v *engine.View) (*FlowQueryResult, error) {
		states, err := flowStates(v, q.FlowID)
		states = slices.DeleteFunc(states, func(s FlowState) bool { return cmp.Or(q.Repo, s.Repo) != s.Repo })
		result := &FlowQueryResult{Kind: q.Kind, GeneratedAt: v.Now, Rows: []FlowRow{}}
		if len(states) == 1 {
			result.FlowID, result.Repo = states[0].ID, states[0].Repo
		}
		for _, s := range states {
			rows, err := flowRows(v, &s, &q)
			if err != nil {
				return nil, err
			}
			for _, row := range rows {
				row.FlowID = s.ID
				result.Rows = append(result.Rows, row)
			}
		}
		return result, err
	})
}

func flowRows(v *engine.View, s *FlowState, q *FlowQuery) (rows []FlowRow, err error) {
	if q.Kind == FlowSummary {
		return []FlowRow{{
			Title: s.Title, StageCount: s.count(KindStage, ""), LaneCount: s.count(KindLane, ""),
			GateCount: s.count(KindGate, ""), AcceptedLaneCount: s.count(KindLane, Accepted),
		}}, nil
	}
	for _, u := range s.Units {
		switch stage := cmp.Or(u.StageID, u.ID); {
		case cmp.Or(q.StageID, stage) != stage || cmp.Or(q.OwnerRole, u.Owner) != u.Owner:
		case u.Kind == KindGate && q.Kind == PendingGates && u.Status != Accepted,
			u.Kind == KindGate && q.Kind == ReleaseReadyGates && u.Status == AwaitingApproval:
			rows = append(rows, s.gateRow(&u))
		case u.Kind == KindStage && q.Kind == UnreleasedStages && u.Status == Unreleased:
			rows = append(rows, s.stageRows(&u)...)
		case q.Kind == LaneAcceptanceGaps && u.Status == Completed:
			row := FlowRow{LaneID: u.ID, LaneTitle: u.Title}
			for _, work := range u.Work {
				state := Completed
				if work.Status.Delivered() {
					state = Accepted
				}
				row.WorkItemIDs = append(row.WorkItemIDs, work.ID)
				row.AcceptanceStates = append(row.AcceptanceStates, state)
			}
			rows = append(rows, row)
		case q.Kind == BlockedWork:
			rows, err = blockedRows(v, rows, &u, q.TargetAgent)
			if err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

func (s *FlowState) count(kind, status string) *int {
	count := 0
	for _, u := range s.Units {
		if u.Kind == kind && cmp.Or(status, u.Status) == u.Status {
			count++
		}
	}
	return &count
}

func (s *FlowState) unit(id string) *Unit {
	return &s.Units[slices.IndexFunc(s.Units, func(u Unit) bool { return u.ID == id })]
}

func (s *FlowState) gateRow(u *Unit) FlowRow {
	row := FlowRow{
		GateID: u.ID, GateTitle: u.Title, GateKind: u.GateKind, OwnerRole: u.Owner, WaitsFor: u.WaitsFor,
		AcceptanceStates: []string{},
	}
	for _, id := range u.After {
		state := s.unit(id).Status
		if state != Accepted && state != Completed {
			state = Pending
		}
		row.AcceptanceStates = append(row.AcceptanceStates, state)
	}
	return row
}

// stageRows gives a row for each gate that keeps the stage closed, or one that names no gate.
func (s *FlowState) stageRows(u *Unit) []FlowRow {
	rows := slices.Repeat([]FlowRow{{StageID: u.ID, StageTitle: u.Title, WaitsFor: u.WaitsFor}}, max(1, len(u.Gates)))
	for i, id := range u.Gates {
		rows[i].BlockingGateID, rows[i].BlockingGateTitle = id, s.unit(id).Title
	}
	return rows
}

func blockedRows(v *engine.View, rows []FlowRow, lane *Unit, agent string) ([]FlowRow, error) {
	for _, work := range lane.Work {
		item, err := v.Get(work.ID)
		if err != nil {
			return nil, err
		}
		for _, blocker := range item.Blockers {
			if blocker.OfFlow() && (agent == "" || cmp.Or(item.WorkItem.TargetAgent, agent) == agent) {
				rows = append(rows, FlowRow{
					WorkItemID: work.ID, Title: item.WorkItem.Title, LaneID: lane.ID, Summary: blocker.Summary,
					BlockerCode: blocker.Code, BlockerName: strings.TrimPrefix(blocker.Code, "orchestration."),
				})
			}
		}
	}
	return rows, nil
}
