package flow

import (
	"cmp"
	"context"
	"slices"

	"acop/internal/engine"
	"acop/internal/extension/compliance"
	"acop/lease"
)

// FlowResult is what a write did to a flow.
type FlowResult struct {
	engine.Reply
	FlowID string `json:"flow_id"`
	// TargetID is what was approved.
	TargetID string `json:"target_id,omitempty"`
	Changed  bool   `json:"changed"`
	// Released lists the items that became ready.
	Released []string `json:"released"`
}

var loadFlowCommand = &engine.Command{
	Usage: "flow load FILE",
	Short: "Add a flow, or replace the one with its ID",
	Help: "Load an orchestration document, JSON or YAML. " +
		"Items then join its lanes with create --lane, or with lane in a plan.",
	Example: `  acop flow load release.yaml`,
}

// loadFlow adds a flow, or replaces the one with its ID. Work and approvals stay.
func loadFlow(ctx context.Context, b *engine.Board, definition Definition) (*FlowResult, error) {
	return engine.Write(ctx, b, "flow-load", definition, func(tx *engine.Tx) (*FlowResult, error) {
		loaded := &Flow{Document: Document{ProtocolVersion: lease.Version, Definition: definition}}
		loaded.Header.ProtocolVersion = cmp.Or(loaded.Header.ProtocolVersion, lease.Version)
		loaded.Header.Profile = cmp.Or(loaded.Header.Profile, Profile)
		flows, err := currentFlows(tx.View)
		if err != nil {
			return nil, err
		}
		if err := loaded.Validate(); err != nil {
			return nil, err
		}
		if err := loaded.CheckDisjoint(flows.all); err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(flows.all, func(f *Flow) bool { return f.ID() == loaded.ID() }); at < 0 {
			flows.all = append(flows.all, loaded)
		} else if err := inherit(tx, loaded, flows.all[at]); err != nil {
			return nil, err
		} else {
			flows.all[at] = loaded
		}
		tx.Record.Subject = "flow: load " + loaded.ID()
		released, err := updateFlows(tx)
		if err != nil {
			return nil, err
		}
		var lanes []string
		for _, lane := range loaded.Lanes {
			lanes = append(lanes, lane.ID)
		}
		if err := tx.CheckLanes(lanes); err != nil {
			return nil, err
		}
		result := &FlowResult{FlowID: loaded.ID(), Changed: tx.Changed(), Released: engine.OrEmpty(released)}
		result.Warnings, err = likelyMistakes(tx.View, loaded)
		return result, err
	})
}

// inherit carries a flow's state over. A lane may go only once all its work has been abandoned.
func inherit(tx *engine.Tx, loaded, earlier *Flow) error {
	for _, lane := range earlier.Lanes {
		if loaded.Lane(lane.ID) != nil {
			continue
		}
		for _, id := range earlier.Work[lane.ID] {
			if item, err := tx.Get(id); err != nil {
				return err
			} else if !item.Status().Terminal() {
				return lease.Invalid("lanes", "%s is gone, but %s is still in it", lane.ID, id).
					Hint("keep the lane, or first move, cancel or consume its items")
			}
		}
		delete(earlier.Work, lane.ID)
	}
	loaded.State = earlier.State
	return nil
}

// likelyMistakes returns what the schema allows but is likely a slip.
func likelyMistakes(v *engine.View, f *Flow) (warnings []string, err error) {
	catalog, err := compliance.CatalogOf(v.Stored())
	if err != nil {
		return nil, err
	}
	for _, gate := range f.Gates {
		for _, id := range catalog.Lacking(gate.Requirements) {
			warnings = append(warnings,
				"gate "+gate.ID+" stays closed until the requirement "+id+" is loaded with acop compliance load")
		}
	}
	for _, lane := range f.Lanes {
		if err := lease.OneOf("emits_work_kind", lease.Kind(lane.WorkKind), lease.Kinds()); err != nil &&
			lane.WorkKind != "" {
			warnings = append(warnings, "the items of lane "+lane.ID+" must give their own kind: "+err.Error())
		}
	}
	return warnings, nil
}

// ApproveRequest is an owner's word on a gate, a release condition, a lane or a stage.
type ApproveRequest struct {
	ID    string `json:"target_id" arg:"ID"`
	Notes string `json:"notes,omitempty" flag:"notes" help:"<TEXT> to keep with the approval"`
	// Role, if set, must be the role that owns it.
	Role string `json:"owner_role,omitempty"`
}

var approveFlowCommand = &engine.Command{
	Usage:   "flow approve ID",
	Short:   "Approve a gate, a release condition, or a lane or stage with no work",
	Help:    "Give the owner's approval, once everything else that it waits for is there. It overrules nothing.",
	Example: `  acop flow approve sign-off --notes "Release notes read"`,
}

// approveFlow gives the approval that a part of a flow waits for, and releases what follows in the same commit.
func approveFlow(ctx context.Context, b *engine.Board, req ApproveRequest) (*FlowResult, error) {
	return engine.Write(ctx, b, "flow-approve", req, func(tx *engine.Tx) (*FlowResult, error) {
		f, given, err := approvalsFor(tx.View, req)
		if err != nil {
			return nil, err
		}
		var released []string
		if len(given) > 0 {
			f.Approvals, tx.Record.Subject = append(f.Approvals, given...), "flow: approve "+req.ID
			released, err = updateFlows(tx)
		}
		return &FlowResult{
			FlowID: f.ID(), TargetID: req.ID, Changed: len(given) > 0, Released: engine.OrEmpty(released),
		}, err
	})
}

// approvalsFor returns the approvals that a request would add to its flow.
func approvalsFor(v *engine.View, req ApproveRequest) (*Flow, []Approval, error) {
	f, err := definedBy(v, req.ID)
	if err != nil {
		return nil, nil, err
	}
	policy, err := v.PolicyInForce()
	if err != nil {
		return nil, nil, err
	}
	given, err := evaluate(v, f).Approve(Approver{
		Approval: Approval{ID: req.ID, Agent: v.Agent, At: v.Now, Notes: req.Notes}, Roles: v.Roles,
		As: req.Role, OwnWork: policy.SelfAcceptance,
	})
	return f, given, err
}

func definedBy(v *engine.View, id string) (*Flow, error) {
	flows, err := currentFlows(v)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(flows.all, func(f *Flow) bool { return f.Defines(id) })
	if at < 0 {
		return nil, lease.Errorf(lease.CodeRecordNotFound, "no flow has a gate, lane, stage or condition %s", id).
			Hint("acop flow show")
	}
	return flows.all[at], nil
}

// FlowsRequest chooses one flow, or with no ID all.
type FlowsRequest struct {
	FlowID string `json:"flow_id,omitempty" arg:"FLOW"`
}

// FlowsResult is flows as they stand.
type FlowsResult struct {
	engine.Reply
	Flows []FlowState `json:"flows"`
}

// FlowState is one flow with its stages, lanes and gates.
type FlowState struct {
	ID    string `json:"flow_id"`
	Title string `json:"title"`
	Repo  string `json:"target_repo_id"`
	Units []Unit `json:"units"`
}

var flowsCommand = &engine.Command{
	Usage: "flow show [FLOW]", Aliases: []string{"graph"},
	Short:   "Draw flows, with what each part waits for",
	Example: "  acop flow show\n  acop flow show release --format mermaid",
}

// showFlows says where each stage, lane and gate stands, and what it waits for.
func showFlows(ctx context.Context, b *engine.Board, req FlowsRequest) (*FlowsResult, error) {
	return engine.Read(ctx, b, func(v *engine.View) (*FlowsResult, error) {
		states, err := flowStates(v, req.FlowID)
		return &FlowsResult{Flows: engine.OrEmpty(states)}, err
	})
}

func flowStates(v *engine.View, id string) (states []FlowState, err error) {
	flows, err := currentFlows(v)
	if err != nil {
		return nil, err
	}
	for _, f := range flows.all {
		if id == "" || f.ID() == id {
			units, err := f.Evaluate(worldOf(v.Stored(), v.Find, v.Now)).Units()
			if err != nil {
				return nil, err
			}
			states = append(states, FlowState{f.ID(), f.Header.Title, f.Header.Repo, units})
		}
	}
	if id != "" && len(states) == 0 {
		return nil, lease.Errorf(lease.CodeRecordNotFound, "there is no flow %s", id).Hint("acop flow summary")
	}
	return states, nil
}
