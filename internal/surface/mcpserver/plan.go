package mcpserver

import (
	"cmp"
	"context"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

func addPlanTools(t toolbox) {
	add(t, "acop_create_work_item", "Add a work item, or update the given fields of one.",
		create, verbs.Create.Row)
	add(t, "acop_accept_handoff", "Accept somebody else's completed work.", accept, verbs.Accept.Row)
	add(t, "acop_reject_handoff", "Send completed work back as a fresh item.",
		reject, verbs.Reject.Row)
}

type createArgs struct {
	writing
	ID              string         `json:"work_item_id,omitempty"`
	Title           string         `json:"title"`
	Summary         string         `json:"summary,omitempty"`
	Kind            lease.Kind     `json:"work_kind,omitempty" jsonschema:"implement, refactor, review, validate, repair, handoff_followup or merge_prepare"`
	Priority        lease.Priority `json:"priority,omitempty" jsonschema:"low, medium, high or urgent"`
	Score           *float64       `json:"actionability_score,omitempty"`
	Paths           []string       `json:"owned_paths,omitempty" jsonschema:"files, directories or globs"`
	Symbols         []string       `json:"owned_symbols,omitempty"`
	After           []string       `json:"after,omitempty" jsonschema:"items that must be accepted first"`
	Requires        []string       `json:"requires,omitempty" jsonschema:"IDs of validation requirements"`
	Repo            string         `json:"target_repo_id,omitempty"`
	Branch          string         `json:"target_branch,omitempty"`
	TargetAgent     string         `json:"target_agent_uid,omitempty"`
	Lane            string         `json:"lane_id,omitempty"`
	Parent          string         `json:"parent,omitempty" jsonschema:"its epic"`
	Epic            bool           `json:"epic,omitempty" jsonschema:"it waits for children"`
	Labels          []string       `json:"labels,omitempty"`
	FoundIn         string         `json:"found_in,omitempty" jsonschema:"the item during which you found it"`
	Stage           string         `json:"stage_id,omitempty" jsonschema:"ignored: give lane_id"`
	CorrelationID   string         `json:"correlation_id,omitempty"`
	SourceHandoffID string         `json:"source_handoff_id,omitempty"`
	Capabilities    []string       `json:"required_capabilities,omitempty" jsonschema:"ignored"`
}

func create(ctx context.Context, board engine.Service, a createArgs) (engine.Result, error) {
	if a.Kind == "conflict_resolution" {
		a.Kind = "merge_prepare" // The reference server offers a kind that the schema lacks.
	}
	draft := lease.Draft{
		After: a.After, Lane: a.Lane, HasScore: a.Score != nil, Parent: a.Parent, Labels: a.Labels, FoundIn: a.FoundIn,
		Epic: a.Epic,
	}
	draft.WorkItem = lease.WorkItem{
		ID: a.ID, Title: a.Title, Summary: a.Summary, Kind: a.Kind, Priority: a.Priority, Paths: a.Paths,
		Symbols: a.Symbols,
		Repo:    a.Repo, Branch: a.Branch, TargetAgent: a.TargetAgent, CorrelationID: a.CorrelationID,
		SourceHandoffID: a.SourceHandoffID,
	}
	if a.Score != nil {
		draft.WorkItem.Actionability = *a.Score
	}
	for _, id := range a.Requires {
		draft.Requirements = append(draft.Requirements, lease.NewRequirement(id))
	}
	return verbs.Create.Call(ctx, board, draft)
}

type acceptArgs struct {
	writing
	ID              string `json:"work_item_id"`
	Agent           string `json:"accepting_agent_uid,omitempty"`
	ClaimID         string `json:"implementation_claim_id,omitempty" jsonschema:"accept only if completed under this claim"`
	Notes           string `json:"notes,omitempty"`
	AcceptanceNotes string `json:"acceptance_notes,omitempty"`
	Unseen          bool   `json:"unseen,omitempty" jsonschema:"even if the code cannot be fetched"`
	Kind            string `json:"acceptance_kind,omitempty" jsonschema:"ignored"`
	AllowSelf       bool   `json:"allow_self_acceptance,omitempty" jsonschema:"ignored"`
}

func (a acceptArgs) caller() (agent, key string) { return a.Agent, a.Key }

func accept(ctx context.Context, board engine.Service, a acceptArgs) (engine.Result, error) {
	return verbs.Accept.Call(ctx, board, verbs.AcceptRequest{
		ID: a.ID, Notes: cmp.Or(a.AcceptanceNotes, a.Notes), ClaimID: a.ClaimID, Unseen: a.Unseen,
	})
}

type rejectArgs struct {
	writing
	ID     string `json:"work_item_id"`
	Reason string `json:"reason"`
}

func reject(ctx context.Context, board engine.Service, a rejectArgs) (engine.Result, error) {
	return verbs.Reject.Call(ctx, board, verbs.RejectRequest{ID: a.ID, Reason: a.Reason})
}
