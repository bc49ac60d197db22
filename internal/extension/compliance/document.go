// Package compliance is the compliance extension: requirements, evidence,
// exceptions and policy gates. Like package lease, it does no I/O and reads no clock.
//
// Start with [Case], which derives an item's matrix and says which gates it fails.
package compliance

import (
	"cmp"
	"fmt"
	"time"

	"acop/lease"
)

// Profile is the one version of the extension that acop takes.
const Profile = "acop-compliance/0.1"

// Everything stands for every work kind, and in place of an item for the whole board.
const Everything = "*"

// The types in this file mirror acop-compliance.schema.json.

// Document is what users write, and what a report is.
type Document struct {
	ProtocolVersion string `json:"protocol_version"`
	Content
}

// Content is a document without the protocol's version, which a request or a reply carries beside it.
type Content struct {
	Profile string `json:"compliance_profile_version"`
	// WorkItemID is the item that the evidence and the exceptions are about.
	WorkItemID   string        `json:"work_item_id,omitempty"`
	Requirements []Requirement `json:"requirements,omitzero"`
	Matrix       []Entry       `json:"matrix_entries,omitzero"`
	Evidence     []Evidence    `json:"evidence_records,omitzero"`
	Exceptions   []Exception   `json:"exception_justifications,omitzero"`
	Gates        []Gate        `json:"policy_gates,omitzero"`
}

// Requirement applies to all work of some kinds.
type Requirement struct {
	ID            string         `json:"requirement_id"`
	Name          string         `json:"name"`
	Category      string         `json:"category"`
	Description   string         `json:"description"`
	WorkKinds     []lease.Kind   `json:"applies_to_work_kinds"`
	Framework     string         `json:"framework,omitempty"`
	ControlFamily string         `json:"control_family,omitempty"`
	Severity      lease.Severity `json:"severity,omitempty"`
	Owner         string         `json:"owner_role,omitempty"`
	EvidenceKinds []string       `json:"required_evidence_kinds,omitempty"`
}

// Entry is one requirement on one item. In a document that is loaded, only its link to evidence counts.
type Entry struct {
	ID            string    `json:"matrix_entry_id"`
	WorkItemID    string    `json:"work_item_id"`
	RequirementID string    `json:"requirement_id"`
	Status        Status    `json:"completeness_status"`
	EvidenceIDs   []string  `json:"evidence_ids,omitzero"`
	ExceptionID   string    `json:"exception_id,omitempty"`
	AssessedAt    time.Time `json:"assessed_at_utc,omitzero"`
	AssessedBy    string    `json:"assessed_by_agent_uid,omitempty"`
	Notes         string    `json:"notes,omitempty"`
	BlockerCodes  []string  `json:"blocker_codes,omitzero"`
}

// Evidence supports a requirement, unless it has a result that is not a pass.
type Evidence struct {
	ID               string    `json:"evidence_id"`
	Kind             string    `json:"evidence_kind"`
	Summary          string    `json:"summary"`
	CreatedAt        time.Time `json:"created_at_utc"`
	ArtifactIDs      []string  `json:"artifact_ids,omitempty"`
	ResourceURI      string    `json:"resource_uri,omitempty"`
	Producer         string    `json:"producer,omitempty"`
	WorkItemID       string    `json:"source_work_item_id,omitempty"`
	ValidationResult string    `json:"validation_result,omitempty"`
	ReviewResult     string    `json:"review_result,omitempty"`
}

// Exception lets an item pass without meeting a requirement, for a time.
type Exception struct {
	ID            string    `json:"exception_id"`
	RequirementID string    `json:"requirement_id"`
	Scope         string    `json:"scope"`
	Justification string    `json:"justification"`
	Role          string    `json:"approved_by_role"`
	Approver      string    `json:"approved_by_agent_uid,omitempty"`
	ApprovedAt    time.Time `json:"approved_at_utc,omitzero"`
	Risk          string    `json:"risk_acceptance_summary,omitempty"`
	Mitigations   []string  `json:"mitigations,omitempty"`
	ExpiresAt     time.Time `json:"expires_at_utc,omitzero"`
}

// Gate guards a range of an item's status changes. Its status is derived, so a document may leave it out.
type Gate struct {
	ID           string   `json:"policy_gate_id"`
	Name         string   `json:"name"`
	Transition   string   `json:"applies_to_transition"`
	Status       string   `json:"gate_status,omitempty"`
	Requirements []string `json:"blocking_requirement_ids,omitempty"`
	Roles        []string `json:"required_approval_roles,omitempty"`
	Failure      string   `json:"failure_summary,omitempty"`
}

// Status is how far an item meets a requirement.
type Status string

// The statuses.
const (
	NotStarted    Status = "not_started"
	Partial       Status = "partial"
	Satisfied     Status = "satisfied"
	Blocked       Status = "blocked"
	Excepted      Status = "excepted"
	NotApplicable Status = "not_applicable"
)

// met reports whether nothing more is needed.
func (s Status) met() bool { return s == Satisfied || s == Excepted || s == NotApplicable }

// Validate checks all that can be checked without a board.
func (d *Document) Validate() error {
	if err := lease.CheckVersion(d.ProtocolVersion); err != nil {
		return err
	}
	return d.Content.Validate()
}

// Validate is that of a document, but for the protocol's version.
func (c *Content) Validate() error {
	problem, seen := lease.CheckProfile("compliance_profile_version", c.Profile, Profile), map[string]bool{}
	check := func(err error) {
		if problem == nil {
			problem = err
		}
	}
	identify := func(list string, i int, field, id string) {
		check(lease.CheckID(at(list, i, field), id))
		if seen[list+id] {
			check(lease.Invalid(at(list, i, field), "%s is defined twice", id))
		}
		seen[list+id] = true
	}
	for i, r := range c.Requirements {
		identify("requirements", i, "requirement_id", r.ID)
		check(lease.OneOf(at("requirements", i, "severity"), cmp.Or(r.Severity, "medium"), lease.Severities()))
		field := at("requirements", i, "applies_to_work_kinds")
		if len(r.WorkKinds) == 0 {
			check(lease.Invalid(field, "must name a work kind, or %q for all", Everything))
		}
		// A misspelt kind would apply to nothing, and so let everything through.
		for _, kind := range r.WorkKinds {
			check(lease.OneOf(field, kind, append(lease.Kinds(), Everything)))
		}
	}
	for i, g := range c.Gates {
		identify("policy_gates", i, "policy_gate_id", g.ID)
		if _, _, ok := g.stretch(); !ok {
			check(lease.Invalid(at("policy_gates", i, "applies_to_transition"),
				"%q must be FROM -> TO, along ready, claimed, in_progress, completed, accepted, consumed",
				g.Transition))
		}
		check(lease.OneOf(at("policy_gates", i, "gate_status"), cmp.Or(g.Status, "pending"), []string{
			"pending", "passed", "failed", "waived", "blocked",
		}))
	}
	for i, e := range c.Evidence {
		identify("evidence_records", i, "evidence_id", e.ID)
	}
	for i, e := range c.Exceptions {
		identify("exception_justifications", i, "exception_id", e.ID)
	}
	for i, e := range c.Matrix {
		check(lease.OneOf(at("matrix_entries", i, "completeness_status"), e.Status, []Status{
			NotStarted, Partial, Satisfied, Blocked, Excepted, NotApplicable,
		}))
	}
	if len(c.Evidence)+len(c.Exceptions) > 0 && cmp.Or(c.WorkItemID, Everything) == Everything {
		check(lease.Invalid("work_item_id", "must name the item that the evidence and the exceptions are about"))
	}
	return problem
}

func at(list string, i int, field string) string { return fmt.Sprintf("%s[%d].%s", list, i, field) }
