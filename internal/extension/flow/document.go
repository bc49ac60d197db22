// Package flow is the orchestration extension: stages, lanes and gates, and which
// work they release. Like package lease, it does no I/O and reads no clock.
//
// Start with [Flow], a definition with its state, and [Flow.Evaluate].
package flow

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"acop/lease"
)

// Profile is the one version of the extension that acop takes.
const Profile = "acop-orchestration/0.1"

// The types in this file mirror acop-orchestration.schema.json.

// Document is a flow as users write it.
type Document struct {
	ProtocolVersion string `json:"protocol_version"`
	Definition
}

// Definition is a document without the protocol's version, which a request carries beside it.
type Definition struct {
	Profile    string      `json:"orchestration_profile_version"`
	Header     Header      `json:"flow"`
	Stages     []Stage     `json:"stages,omitempty"`
	Lanes      []Lane      `json:"lanes,omitempty"`
	Gates      []Gate      `json:"gates,omitempty"`
	Conditions []Condition `json:"release_conditions,omitempty"`
	Edges      []Edge      `json:"flow_edges,omitempty"`
	Records    []Record    `json:"acceptance_records,omitempty"`
}

// Header names a flow. It may leave out the versions that its document gives.
type Header struct {
	ID              string `json:"flow_id"`
	ProtocolVersion string `json:"protocol_version,omitempty"`
	Profile         string `json:"orchestration_profile_version,omitempty"`
	Title           string `json:"title"`
	Summary         string `json:"summary,omitempty"`
	Version         string `json:"version,omitempty"`
	Producer        string `json:"producer,omitempty"`
	Repo            string `json:"target_repo_id"`
	DefaultPolicy   Policy `json:"default_release_policy,omitempty"`
}

// Stage is a segment of work.
type Stage struct {
	ID      string `json:"stage_id"`
	Title   string `json:"title"`
	Summary string `json:"summary,omitempty"`
	Kind    string `json:"stage_kind"`
	Owner   string `json:"owner_role,omitempty"`
}

// Lane is a stream of work items within a stage.
type Lane struct {
	ID       string `json:"lane_id"`
	StageID  string `json:"stage_id"`
	Title    string `json:"title"`
	Summary  string `json:"summary,omitempty"`
	Owner    string `json:"owner_role,omitempty"`
	WorkKind string `json:"emits_work_kind,omitempty"`
}

// Gate is a checkpoint.
type Gate struct {
	ID           string   `json:"gate_id"`
	StageID      string   `json:"stage_id,omitempty"`
	Title        string   `json:"title"`
	Summary      string   `json:"summary,omitempty"`
	Kind         string   `json:"gate_kind"`
	Policy       Policy   `json:"release_policy"`
	Owner        string   `json:"owner_role,omitempty"`
	Artifacts    []string `json:"required_artifact_ids,omitempty"`
	Validations  []string `json:"required_validation_ids,omitempty"`
	Requirements []string `json:"required_requirement_ids,omitempty"`
}

// Condition is what must hold before its target is released.
type Condition struct {
	ID       string   `json:"condition_id"`
	TargetID string   `json:"target_id"`
	Policy   Policy   `json:"release_policy"`
	Gates    []string `json:"required_gate_ids,omitempty"`
	Lanes    []string `json:"required_lane_ids,omitempty"`
	Stages   []string `json:"required_stage_ids,omitempty"`
	Notes    string   `json:"notes,omitempty"`
}

// Edge makes To wait for From, whatever its kind.
type Edge struct {
	From string `json:"from_id"`
	To   string `json:"to_id"`
	Kind string `json:"edge_kind"`
}

// Record is an acceptance that was made outside the board.
type Record struct {
	ID          string    `json:"acceptance_id"`
	WorkspaceID string    `json:"workspace_id,omitempty"`
	TargetID    string    `json:"target_id"`
	TargetKind  string    `json:"target_kind,omitempty"`
	Status      string    `json:"acceptance_status"`
	At          time.Time `json:"recorded_at_utc"`
	Agent       string    `json:"recorded_by_agent_uid,omitempty"`
	WorkItemID  string    `json:"source_work_item_id,omitempty"`
	Notes       string    `json:"notes,omitempty"`
}

// Policy is what a gate or a condition demands, beyond the acceptance of all that is upstream.
type Policy string

const (
	upstreamAccepted    Policy = "all_upstream_accepted"
	artifactsPresent    Policy = "all_required_artifacts_present"
	validationPassed    Policy = "all_required_validation_passed"
	complianceSatisfied Policy = "all_required_compliance_satisfied"
	ownerApproval       Policy = "explicit_owner_approval"
	customPolicy        Policy = "custom"
)

func checkPolicy(field string, policy Policy) error {
	return lease.OneOf(field, policy, []Policy{
		upstreamAccepted, artifactsPresent, validationPassed, complianceSatisfied, ownerApproval, customPolicy,
	})
}

// OwnerRoles lists the roles that can own a part of a flow. The first is the default.
func OwnerRoles() []string {
	return strings.Fields(
		"lead_agent worker_agent review_agent integration_agent compliance_agent human_reviewer custom")
}

// Validate checks the document against the schema, and refuses dangling references and cycles.
func (d *Document) Validate() error {
	_, err := d.compiled()
	return err
}

// compiled is Validate for a caller that keeps the graph.
func (d *Document) compiled() (*graph, error) {
	if err := lease.CheckVersion(d.ProtocolVersion); err != nil {
		return nil, err
	}
	if err := d.checkFields(); err != nil {
		return nil, err
	}
	return compile(&d.Definition)
}

// Validate is that of a document, but for the protocol's version.
func (d *Definition) Validate() error {
	if err := d.checkFields(); err != nil {
		return err
	}
	_, err := compile(d)
	return err
}

func (d *Definition) checkFields() error {
	h := &d.Header
	problems := []error{
		lease.CheckProfile("orchestration_profile_version", d.Profile, Profile),
		lease.CheckProfile("flow.orchestration_profile_version", cmp.Or(h.Profile, Profile), Profile),
		lease.CheckVersion(cmp.Or(h.ProtocolVersion, lease.Version)),
		lease.CheckID("flow.flow_id", h.ID),
		checkPolicy("flow.default_release_policy", cmp.Or(h.DefaultPolicy, upstreamAccepted)),
	}
	oneOf := func(field, value, allowed string) {
		problems = append(problems, lease.OneOf(field, value, strings.Fields(allowed)))
	}
	owner := func(list string, i int, role string) {
		problems = append(problems, lease.OneOf(at(list, i, "owner_role"), cmp.Or(role, OwnerRoles()[0]), OwnerRoles()))
	}
	for i, s := range d.Stages {
		oneOf(at("stages", i, "stage_kind"), s.Kind,
			"foundation schema backend frontend integration review compliance release custom")
		owner("stages", i, s.Owner)
	}
	for i, l := range d.Lanes {
		owner("lanes", i, l.Owner)
	}
	for i, g := range d.Gates {
		oneOf(at("gates", i, "gate_kind"), g.Kind,
			"integration_gate review_gate schema_gate compliance_gate release_gate custom")
		owner("gates", i, g.Owner)
		problems = append(problems, checkPolicy(at("gates", i, "release_policy"), g.Policy))
	}
	for i, c := range d.Conditions {
		problems = append(problems, checkPolicy(at("release_conditions", i, "release_policy"), c.Policy))
	}
	for i, e := range d.Edges {
		oneOf(at("flow_edges", i, "edge_kind"), e.Kind, "flows_to feeds_gate releases blocks")
	}
	for i, r := range d.Records {
		oneOf(at("acceptance_records", i, "acceptance_status"), r.Status,
			"pending completed_not_accepted reviewed accepted rejected released superseded")
		oneOf(at("acceptance_records", i, "target_kind"), cmp.Or(r.TargetKind, "lane"),
			"flow stage lane gate release_condition work_item custom")
	}
	for _, err := range problems {
		if err != nil {
			return err
		}
	}
	return nil
}

func at(list string, i int, field string) string { return fmt.Sprintf("%s[%d].%s", list, i, field) }
