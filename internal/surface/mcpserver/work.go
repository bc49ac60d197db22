package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/settings"
	"acop/lease"
	"acop/verbs"
)

func addWorkTools(t toolbox) {
	add(t, "acop_claim_work_item", "Lease a work item and its paths; by default the best ready one.",
		claim, verbs.Claim.Row)
	add(t, "acop_update_claim",
		"Renew, release or complete your claim. Commit first: complete runs the checks. After a timeout, call again.",
		updateClaim, verbs.Renew.Row, verbs.Release.Row, verbs.Complete.Row)
	add(t, "acop_post_blackboard", "Leave a note on a work item. To correct one, supersede it.", post, verbs.Post.Row)
}

type claimArgs struct {
	writing
	located
	ID           string          `json:"work_item_id,omitempty"`
	Worker       string          `json:"worker_agent_uid,omitempty"`
	TTLSeconds   int64           `json:"requested_ttl_seconds,omitempty"`
	Label        string          `json:"label,omitempty"`
	Parent       string          `json:"parent,omitempty"`
	Paths        []string        `json:"owned_paths,omitempty" jsonschema:"a claim owns what its item does"`
	Symbols      []string        `json:"owned_symbols,omitempty"`
	Capabilities []string        `json:"agent_capabilities,omitempty" jsonschema:"ignored"`
	ClaimScope   json.RawMessage `json:"scope,omitempty" jsonschema:"ignored"`
}

func (a claimArgs) caller() (agent, key string) { return a.Worker, a.Key }

func claim(ctx context.Context, board engine.Service, a claimArgs) (engine.Result, error) {
	if err := lease.CheckLength("owned_paths", a.Paths); err != nil {
		return nil, err
	}
	if err := lease.CheckLength("owned_symbols", a.Symbols); err != nil {
		return nil, err
	}
	result, err := verbs.Claim.Call(ctx, board, verbs.ClaimRequest{
		ID: a.ID, Next: a.ID == "", TTLSeconds: a.TTLSeconds, Label: a.Label, Parent: a.Parent,
	})
	if err != nil {
		return nil, err
	}
	symbols := set.Of(result.WorkItem.Symbols)
	for _, asked := range slices.Concat(a.Paths, a.Symbols) {
		if !symbols[asked] && !lease.Covers(result.WorkItem.Paths, asked) {
			result.Warnings = append(result.Warnings,
				asked+" is not owned by this item, so the claim does not protect it")
		}
	}
	return result, nil
}

type updateArgs struct {
	writing
	located
	ClaimID      string          `json:"claim_id" jsonschema:"or the work item's ID"`
	Action       string          `json:"action" jsonschema:"renew, release or complete"`
	Worker       string          `json:"worker_agent_uid,omitempty"`
	Progress     string          `json:"progress_summary,omitempty"`
	Evidence     json.RawMessage `json:"completion_evidence,omitempty" jsonschema:"{validation_results: [requirements met that have no check], artifact_ids: []}"`
	RenewSeconds int64           `json:"renew_seconds,omitempty"`
	Reason       string          `json:"reason,omitempty"`
	Summary      string          `json:"summary,omitempty"`
	Push         bool            `json:"push,omitempty" jsonschema:"complete also publishes the commit"`
	ChangedPaths []string        `json:"changed_paths,omitempty" jsonschema:"ignored"`
}

func (a updateArgs) caller() (agent, key string) { return a.Worker, a.Key }

func updateClaim(ctx context.Context, board engine.Service, a updateArgs) (engine.Result, error) {
	ref, said := engine.ClaimRef{Ref: a.ClaimID}, cmp.Or(a.Summary, a.Reason, a.Progress)
	switch a.Action {
	case "renew":
		return verbs.Renew.Call(ctx, board, verbs.RenewRequest{
			ClaimRef: ref, TTLSeconds: a.RenewSeconds, Progress: said,
		})
	case "release":
		return verbs.Release.Call(ctx, board, verbs.ReleaseRequest{ClaimRef: ref, Reason: said})
	case "complete":
		// The reference server leaves this object's keys open.
		var evidence struct {
			Results     []string `json:"validation_results"`
			ArtifactIDs []string `json:"artifact_ids"`
		}
		lists := unquote(a.Evidence, func(string) string { return "array" })
		if len(lists) > 0 && json.Unmarshal(lists, &evidence) != nil {
			return nil, lease.Invalid("completion_evidence",
				"must be an object whose validation_results and artifact_ids are lists of IDs")
		}
		req := verbs.CompleteRequest{
			ClaimRef: ref, Evidence: evidence.Results, ArtifactIDs: evidence.ArtifactIDs, Summary: said,
		}
		if a.Push {
			req.Publish = settings.PublishRef
		}
		return verbs.Complete.Call(ctx, board, req)
	}
	return nil, lease.OneOf("action", a.Action, []string{"renew", "release", "complete"})
}

type postArgs struct {
	writing
	ID           string          `json:"work_item_id"`
	Summary      string          `json:"summary"`
	Kind         lease.EntryKind `json:"entry_kind,omitempty" jsonschema:"finding, hypothesis, partial_result, risk, decision, constraint, review_request or integration_note"`
	Author       string          `json:"author_agent_uid,omitempty"`
	Details      string          `json:"details,omitempty"`
	ArtifactIDs  []string        `json:"artifact_ids,omitempty"`
	OperationIDs []string        `json:"operation_ids,omitempty"`
	Supersedes   []string        `json:"supersedes_entry_ids,omitempty"`
}

func (a postArgs) caller() (agent, key string) { return a.Author, a.Key }

func post(ctx context.Context, board engine.Service, a postArgs) (engine.Result, error) {
	return verbs.Post.Call(ctx, board, lease.Entry{
		WorkItemID: a.ID, Kind: a.Kind, Summary: a.Summary, Details: a.Details,
		ArtifactIDs: a.ArtifactIDs, OperationIDs: a.OperationIDs, Supersedes: a.Supersedes,
	})
}
