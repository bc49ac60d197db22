package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"acop/internal/extension/compliance"
	"acop/lease"
)

// ComplianceContent is a document of acop-compliance.schema.json, without its protocol_version.
type ComplianceContent = compliance.Content

// LoadComplianceRequest is a document to load.
type LoadComplianceRequest struct {
	ComplianceContent
	// Replace drops the requirements and policy gates that the document lacks.
	Replace bool `json:"replace,omitempty"`
}

// ComplianceResult is what a write recorded.
type ComplianceResult struct {
	Reply
	WorkItemID  string `json:"work_item_id,omitempty"`
	EvidenceID  string `json:"evidence_id,omitempty"`
	ExceptionID string `json:"exception_id,omitempty"`
	Changed     bool   `json:"changed"`
	// Released lists the items that a flow's gate released because of it.
	Released []string `json:"released"`
}

// loadCompliance adds a document's requirements and policy gates to the board's, and its
// evidence and exceptions to its item's. The statuses that it states count for nothing.
func loadCompliance(ctx context.Context, b *Board, req LoadComplianceRequest) (*ComplianceResult, error) {
	content := &req.ComplianceContent
	if err := content.Validate(); err != nil {
		return nil, err
	}
	return Write(ctx, b, "compliance-load", req, func(tx *Tx) (*ComplianceResult, error) {
		catalog, err := tx.Catalog()
		if req.Replace {
			catalog = &compliance.Catalog{}
		}
		if err == nil && (req.Replace || len(content.Requirements)+len(content.Gates) > 0) {
			err = tx.PutCatalog(catalog.With(content))
		}
		result := &ComplianceResult{}
		if err == nil && len(content.Evidence)+len(content.Exceptions) > 0 {
			result.WorkItemID = content.WorkItemID
			err = tx.amend(content.WorkItemID, func(c *compliance.Case) error { return tx.fileAll(c, content) })
		}
		if len(content.Matrix) > 0 {
			result.Warnings = []string{"the statuses in matrix_entries are not taken over: acop derives them from evidence and exceptions"}
		}
		tx.Record.Subject = "compliance: load requirements and records"
		return tx.concludeCompliance(result, err)
	})
}

func (tx *Tx) fileAll(c *compliance.Case, content *compliance.Content) error {
	oldestFirst := func(a, b compliance.Evidence) int { return a.CreatedAt.Compare(b.CreatedAt) }
	for _, record := range slices.SortedStableFunc(slices.Values(content.Evidence), oldestFirst) {
		filed := compliance.Filed{Record: record, Stamp: tx.stamp()}
		filed.Record.CreatedAt = record.CreatedAt.UTC()
		for _, entry := range content.Matrix {
			if entry.WorkItemID == c.Item.ID() && slices.Contains(entry.EvidenceIDs, record.ID) {
				filed.Requirements = append(filed.Requirements, entry.RequirementID)
			}
		}
		if err := c.File(filed, tx.Roles); err != nil {
			return err
		}
	}
	for _, record := range content.Exceptions {
		record.Approver, record.ApprovedAt, record.ExpiresAt = cmp.Or(record.Approver, tx.Agent), cmp.Or(record.ApprovedAt.UTC(), tx.Now), record.ExpiresAt.UTC()
		if err := c.Grant(compliance.Granted{Record: record, Stamp: tx.stamp()}, tx.Roles); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) stamp() compliance.Stamp {
	return compliance.Stamp{By: tx.Agent, At: tx.Now, Operation: tx.Record.Operation}
}

// amend adds to an item's dossier.
func (tx *Tx) amend(id string, add func(*compliance.Case) error) error {
	item, err := tx.Get(id)
	if err != nil {
		return err
	}
	// A holder whose own clock ends its lease is no longer the worker.
	if l := tx.lapsed[id]; l != nil && l.grant.Claim.Worker == tx.Agent {
		l.final = true
	}
	stored, _ := tx.ToStore(item)
	c, err := tx.Case(stored, tx.Now)
	if err != nil {
		return err
	}
	if err := add(c); err != nil {
		return err
	}
	tx.Save(item)
	return tx.PutDossier(c.Dossier)
}

func (tx *Tx) concludeCompliance(result *ComplianceResult, err error) (*ComplianceResult, error) {
	if result.Changed = tx.Changed(); err == nil && result.Changed {
		result.Released, err = tx.settleFlows()
	}
	result.Released = OrEmpty(result.Released)
	return result, err
}

// EvidenceRequest records evidence about an item.
type EvidenceRequest struct {
	ID      string `json:"work_item_id"`
	Kind    string `json:"evidence_kind"`
	Summary string `json:"summary"`
	// Requirements limits what it supports. Without them it supports whatever asks for its kind.
	Requirements []string `json:"requirement_ids,omitempty"`
	// Failed makes it count against the work, until later evidence of its kind.
	Failed      bool     `json:"failed,omitempty"`
	ResourceURI string   `json:"resource_uri,omitempty"`
	ArtifactIDs []string `json:"artifact_ids,omitempty"`
	// Role goes with the kind "approval", and is the one that a policy gate asks for.
	Role string `json:"approval_role,omitempty"`
}

// recordEvidence adds evidence. A review or an approval cannot be the worker's own.
func recordEvidence(ctx context.Context, b *Board, req EvidenceRequest) (*ComplianceResult, error) {
	return Write(ctx, b, "evidence", req, func(tx *Tx) (*ComplianceResult, error) {
		record := compliance.Evidence{
			ID: tx.NewID("e-", 10), Kind: req.Kind, Summary: req.Summary, CreatedAt: tx.Now, ArtifactIDs: req.ArtifactIDs,
			ResourceURI: req.ResourceURI, Producer: tx.Agent, WorkItemID: req.ID,
		}
		outcome := &record.ValidationResult
		if compliance.IsJudgement(req.Kind) {
			outcome = &record.ReviewResult
		}
		if *outcome = "passed"; req.Failed {
			*outcome = "failed"
		}
		tx.Record.Subject = "evidence " + req.ID + ": " + req.Summary
		return tx.concludeCompliance(&ComplianceResult{WorkItemID: req.ID, EvidenceID: record.ID}, tx.amend(req.ID, func(c *compliance.Case) error {
			return c.File(compliance.Filed{Record: record, Requirements: req.Requirements, Role: req.Role, Stamp: tx.stamp()}, tx.Roles)
		}))
	})
}

// ExceptionRequest lets an item pass without meeting a requirement. The caller is the approver.
type ExceptionRequest struct {
	ID            string `json:"work_item_id"`
	RequirementID string `json:"requirement_id"`
	Justification string `json:"justification"`
	// One of ExpiresAt and TTLSeconds says when it lapses.
	ExpiresAt  time.Time `json:"expires_at_utc,omitzero"`
	TTLSeconds int64     `json:"ttl_seconds,omitempty"`
	// Role defaults to the requirement's owner, or else to reviewer.
	Role        string   `json:"approved_by_role,omitempty"`
	Risk        string   `json:"risk_acceptance_summary,omitempty"`
	Mitigations []string `json:"mitigations,omitempty"`
}

// longestException, in seconds, keeps a duration from overflowing.
const longestException = 100 * 366 * 24 * 60 * 60

// grantException records an exception, which replaces any earlier one for its requirement and item.
func grantException(ctx context.Context, b *Board, req ExceptionRequest) (*ComplianceResult, error) {
	return Write(ctx, b, "exception", req, func(tx *Tx) (*ComplianceResult, error) {
		record := compliance.Exception{
			ID: tx.NewID("x-", 10), RequirementID: req.RequirementID, Scope: req.ID, Justification: req.Justification,
			Role: req.Role, Approver: tx.Agent, ApprovedAt: tx.Now, Risk: req.Risk, Mitigations: req.Mitigations,
			ExpiresAt: cmp.Or(req.ExpiresAt.UTC(), tx.Now.Add(time.Duration(min(req.TTLSeconds, longestException))*time.Second)),
		}
		if !record.ExpiresAt.After(tx.Now) {
			return nil, lease.Invalid("expires_at_utc", "an exception needs an expiry in the future").Hint("give one, as in --expires 7d")
		}
		tx.Record.Subject = "exception " + req.ID + ": " + req.RequirementID
		return tx.concludeCompliance(&ComplianceResult{WorkItemID: req.ID, ExceptionID: record.ID}, tx.amend(req.ID, func(c *compliance.Case) error {
			if requirement := c.Catalog.Requirement(req.RequirementID); requirement != nil {
				record.Role = cmp.Or(record.Role, requirement.Owner, string(lease.RoleReviewer))
			}
			return c.Grant(compliance.Granted{Record: record, Stamp: tx.stamp()}, tx.Roles)
		}))
	})
}
