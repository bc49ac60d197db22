package mcpserver

import (
	"context"

	"acop/internal/engine"
	"acop/internal/extension/compliance"
	"acop/internal/extension/flow"
)

// queryArgs are spelled as the orchestration extension spells them.
type queryArgs struct {
	reading
	FlowID      string `json:"flowId,omitempty"`
	Repo        string `json:"repoId,omitempty"`
	StageID     string `json:"stageId,omitempty"`
	OwnerRole   string `json:"ownerRole,omitempty"`
	TargetAgent string `json:"targetAgentUid,omitempty"`
}

type evidenceArgs struct {
	writing
	ID           string   `json:"work_item_id"`
	Kind         string   `json:"evidence_kind"`
	Summary      string   `json:"summary"`
	Requirements []string `json:"requirement_ids,omitempty"`
	Failed       bool     `json:"failed,omitempty"`
	ResourceURI  string   `json:"resource_uri,omitempty"`
}

func addExtensionTools(t toolbox) {
	for kind, description := range map[flow.FlowQueryKind]string{
		flow.FlowSummary:        "Counts of a flow's stages, lanes and gates.",
		flow.PendingGates:       "Gates that have not passed, and what they wait for.",
		flow.ReleaseReadyGates:  "Gates that wait only for their owner's approval.",
		flow.UnreleasedStages:   "Closed stages, and the gates that close them.",
		flow.LaneAcceptanceGaps: "Lanes whose work is complete but not accepted.",
		flow.BlockedWork:        "Work that a flow blocks, and why.",
	} {
		add(t, "orchestration_"+string(kind), description,
			func(ctx context.Context, board engine.Service, a queryArgs) (engine.Result, error) {
				return flow.QueryFlows.Call(ctx, board, flow.FlowQuery{
					Kind: kind, FlowID: a.FlowID, Repo: a.Repo, StageID: a.StageID, OwnerRole: a.OwnerRole,
					TargetAgent: a.TargetAgent,
				})
			}, flow.QueryFlows.Row)
	}
	add(t, "acop_compliance_matrix", "Which compliance requirements a work item meets, and what it lacks.",
		func(ctx context.Context, board engine.Service, a showArgs) (engine.Result, error) {
			return compliance.Matrix.Call(ctx, board, compliance.MatrixRequest{IDs: []string{a.ID}})
		}, compliance.Matrix.Row)
	add(t, "acop_record_evidence", "Record compliance evidence. Passed checks and acceptances count without it.",
		func(ctx context.Context, board engine.Service, a evidenceArgs) (engine.Result, error) {
			return compliance.RecordEvidence.Call(ctx, board, compliance.EvidenceRequest{
				ID: a.ID, Kind: a.Kind, Summary: a.Summary, Requirements: a.Requirements, Failed: a.Failed,
				ResourceURI: a.ResourceURI,
			})
		}, compliance.RecordEvidence.Row)
}
