package compliance

import (
	"cmp"
	"context"
	"slices"
	"time"

	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
)

// ComplianceContent is a document of acop-compliance.schema.json, without its protocol_version.
type ComplianceContent = Content

// LoadComplianceRequest is a document to load.
type LoadComplianceRequest struct {
	ComplianceContent
	// Replace drops the requirements and policy gates that the document lacks.
	Replace bool `json:"replace,omitempty" flag:"replace" help:"drop the requirements and policy gates that the file lacks"`
	// Saw is the caller's checkout. It does not identify the request.
	Saw *lease.Sight `json:"saw,omitempty" tool:"-"`
}

// ComplianceResult is what a write recorded.
type ComplianceResult struct {
	engine.Reply
	WorkItemID  string `json:"work_item_id,omitempty"`
	EvidenceID  string `json:"evidence_id,omitempty"`
	ExceptionID string `json:"exception_id,omitempty"`
	Changed     bool   `json:"changed"`
	// Released lists the items that a flow's gate released because of it.
	Released []string `json:"released"`
}

var loadComplianceCommand = &engine.Command{
	Usage: "compliance load FILE",
	Short: "Add requirements, policy gates, evidence and exceptions from a document",
	Help: `Load a compliance document, JSON or YAML. Its requirements and policy gates hold for the whole board, by work
kind. Its evidence and exceptions go to its work_item_id. The statuses that it states count for nothing.`,
	Example: `  acop compliance load controls.yaml`,
}

// loadCompliance adds a document's requirements and policy gates to the board's, and its
// evidence and exceptions to its item's. The statuses that it states count for nothing.
func loadCompliance(ctx context.Context, b *engine.Board, req LoadComplianceRequest) (*ComplianceResult, error) {
	content := &req.ComplianceContent
	if err := content.Validate(); err != nil {
		return nil, err
	}
	asked := req
	asked.Saw = nil
	return engine.Write(ctx, b, "compliance-load", asked, func(tx *engine.Tx) (*ComplianceResult, error) {
		catalog, err := CatalogOf(tx.Stored())
		if req.Replace {
			catalog = &Catalog{}
		}
		if err == nil && (req.Replace || len(content.Requirements)+len(content.Gates) > 0) {
			err = putCatalog(tx.Stored(), catalog.With(content))
		}
		result := &ComplianceResult{}
		if err == nil && len(content.Evidence)+len(content.Exceptions) > 0 {
			result.WorkItemID = content.WorkItemID
			err = amend(tx, content.WorkItemID, func(c *Case) error { return fileAll(tx, c, content, req.Saw) })
		}
		if len(content.Matrix) > 0 {
			result.Warnings = []string{
				"the statuses in matrix_entries are not taken over: acop derives them from evidence and exceptions",
			}
		}
		tx.Record.Subject = "compliance: load requirements and records"
		return conclude(tx, result, err)
	})
}

func fileAll(tx *engine.Tx, c *Case, content *Content, saw *lease.Sight) error {
	oldestFirst := func(a, b Evidence) int { return a.CreatedAt.Compare(b.CreatedAt) }
	for _, record := range slices.SortedStableFunc(slices.Values(content.Evidence), oldestFirst) {
		filed := Filed{Record: record, Saw: saw, Stamp: stamp(tx)}
		filed.Record.CreatedAt = record.CreatedAt.UTC()
		for _, entry := range content.Matrix {
			if entry.WorkItemID == c.Item.ID() && slices.Contains(entry.EvidenceIDs, record.ID) {
				filed.Requirements = append(filed.Requirements, entry.RequirementID)
			}
		}
		if err := file(tx, c, filed); err != nil {
			return err
		}
	}
	for _, record := range content.Exceptions {
		record.Approver = cmp.Or(record.Approver, tx.Agent)
		record.ApprovedAt = cmp.Or(record.ApprovedAt.UTC(), tx.Now)
		record.ExpiresAt = record.ExpiresAt.UTC()
		if err := c.Grant(Granted{Record: record, Stamp: stamp(tx)}, tx.Roles); err != nil {
			return err
		}
	}
	return nil
}

// file adds evidence. A pass is never stored without saying which change it saw.
func file(tx *engine.Tx, c *Case, filed Filed) error {
	if c.restsOnCheckout(&filed.Record) {
		if err := tx.NeedFeature("a pass for work that is not completed"); err != nil {
			return err
		}
		c.Tied = true
	}
	if err := checkCheckout(c.Item, filed); err != nil {
		return err
	}
	return c.File(filed, tx.Roles)
}

// checkCheckout refuses a tool's pass from a checkout of other work, such as the round before. A checkout of the main
// branch says nothing about any change, and a person's judgement needs none.
func checkCheckout(item *lease.Item, filed Filed) error {
	if filed.Saw == nil || !filed.Record.Passes() || IsJudgement(filed.Record.Kind) {
		return nil
	}
	if item.Status() != lease.Completed || !filed.Saw.HasOtherWork(item.Completion) {
		return nil
	}
	return lease.Errorf(lease.CodeNotActionable, "this checkout has other work than the change of %s", item.ID()).
		Hint("record the pass from the directory of: acop checkout %s", text.ShellWord(item.ID())).About(item.ID())
}

func stamp(tx *engine.Tx) Stamp {
	return Stamp{By: tx.Agent, At: tx.Now, Operation: tx.Record.Operation}
}

// amend adds to an item's dossier.
func amend(tx *engine.Tx, id string, add func(*Case) error) error {
	item, err := tx.Get(id)
	if err != nil {
		return err
	}
	// A holder whose own clock ends its lease is no longer the worker.
	tx.EndOwnLapse(id)
	stored, _ := tx.ToStore(item)
	c, err := CaseOf(tx.Stored(), stored, tx.Now)
	if err != nil {
		return err
	}
	if err := add(c); err != nil {
		return err
	}
	tx.Save(item)
	return putDossier(tx.Stored(), c.Dossier)
}

func conclude(tx *engine.Tx, result *ComplianceResult, err error) (*ComplianceResult, error) {
	result.Changed = tx.Changed()
	if err == nil && result.Changed {
		result.Released, err = tx.FollowUp()
	}
	result.Released = engine.OrEmpty(result.Released)
	return result, err
}

// EvidenceRequest records evidence about an item.
type EvidenceRequest struct {
	ID      string `json:"work_item_id" arg:"ID"`
	Kind    string `json:"evidence_kind" flag:"kind,required,nonempty" help:"its <KIND>, as a requirement's required_evidence_kinds has it"`
	Summary string `json:"summary" arg:"SUMMARY"`
	// Requirements limits what it supports. Without them it supports whatever asks for its kind.
	Requirements []string `json:"requirement_ids,omitempty" flag:"requirement" help:"it supports only <REQ>; repeatable (default: whatever asks for its kind)"`
	// Failed makes it count against the work, until later evidence of its kind.
	Failed      bool     `json:"failed,omitempty" flag:"failed" help:"it counts against the work, until later evidence of its kind"`
	ResourceURI string   `json:"resource_uri,omitempty" flag:"uri" help:"the <URI> where it can be seen"`
	ArtifactIDs []string `json:"artifact_ids,omitempty" flag:"artifact" help:"the <ID> of an artifact that it is about; repeatable"`
	// Role goes with the kind "approval", and is the one that a policy gate asks for.
	Role string `json:"approval_role,omitempty"`
	// Saw is the caller's checkout. It does not identify the request.
	Saw *lease.Sight `json:"saw,omitempty" tool:"-"`
}

var recordEvidenceCommand = &engine.Command{
	Usage: "compliance evidence ID SUMMARY --kind KIND", Items: engine.AnyItem,
	Short:   "Record evidence about an item",
	Help:    "Record evidence. Passed checks and acceptances need no recording. A review cannot be the worker's own.",
	Example: `  acop compliance evidence api "No findings" --kind security_scan --requirement scan`,
}

// recordEvidence adds evidence. A review or an approval cannot be the worker's own.
func recordEvidence(ctx context.Context, b *engine.Board, req EvidenceRequest) (*ComplianceResult, error) {
	asked := req
	asked.Saw = nil
	return engine.Write(ctx, b, "evidence", asked, func(tx *engine.Tx) (*ComplianceResult, error) {
		record := Evidence{
			ID: tx.NewID("e-", 10), Kind: req.Kind, Summary: req.Summary, CreatedAt: tx.Now,
			ArtifactIDs: req.ArtifactIDs,
			ResourceURI: req.ResourceURI, Producer: tx.Agent, WorkItemID: req.ID,
		}
		outcome := &record.ValidationResult
		if IsJudgement(req.Kind) {
			outcome = &record.ReviewResult
		}
		*outcome = "passed"
		if req.Failed {
			*outcome = "failed"
		}
		tx.Record.Subject = "evidence " + req.ID + ": " + req.Summary
		return conclude(tx, &ComplianceResult{WorkItemID: req.ID, EvidenceID: record.ID},
			amend(tx, req.ID, func(c *Case) error {
				return file(tx, c, Filed{
					Record: record, Requirements: req.Requirements, Role: req.Role, Saw: req.Saw, Stamp: stamp(tx),
				})
			}))
	})
}

// ExceptionRequest lets an item pass without meeting a requirement. The caller is the approver.
type ExceptionRequest struct {
	ID            string `json:"work_item_id" arg:"ID"`
	RequirementID string `json:"requirement_id" arg:"REQ"`
	Justification string `json:"justification" flag:"justification,required,nonempty" help:"<TEXT> that says why"`
	// One of ExpiresAt and TTLSeconds says when it lapses.
	ExpiresAt  time.Time `json:"expires_at_utc,omitzero"`
	TTLSeconds int64     `json:"ttl_seconds,omitempty"`
	// Role defaults to the requirement's owner, or else to reviewer.
	Role        string   `json:"approved_by_role,omitempty" flag:"role" help:"the <ROLE> that you approve in (default: the requirement's owner, or reviewer)"`
	Risk        string   `json:"risk_acceptance_summary,omitempty" flag:"risk" help:"<TEXT> that says which risk is accepted"`
	Mitigations []string `json:"mitigations,omitempty" flag:"mitigation" help:"<TEXT> that says what lessens it; repeatable"`
}

// longestException, in seconds, keeps a duration from overflowing.
const longestException = 100 * 366 * 24 * 60 * 60

var grantExceptionCommand = &engine.Command{
	Usage: "compliance except ID REQ --justification TEXT --expires WHEN", Items: engine.AnyItem,
	Aliases: []string{"exception"},
	Short:   "Let an item pass without meeting a requirement, for a time",
	Help: "Grant an exception. You are its approver, so you cannot be the item's worker. " +
		"When it lapses, the requirement blocks again.",
	Example: `  acop compliance except api scan --justification "The scanner is down" --expires 2d`,
}

// grantException records an exception, which replaces any earlier one for its requirement and item.
func grantException(ctx context.Context, b *engine.Board, req ExceptionRequest) (*ComplianceResult, error) {
	return engine.Write(ctx, b, "exception", req, func(tx *engine.Tx) (*ComplianceResult, error) {
		record := Exception{
			ID: tx.NewID("x-", 10), RequirementID: req.RequirementID, Scope: req.ID, Justification: req.Justification,
			Role: req.Role, Approver: tx.Agent, ApprovedAt: tx.Now, Risk: req.Risk, Mitigations: req.Mitigations,
			ExpiresAt: cmp.Or(req.ExpiresAt.UTC(),
				tx.Now.Add(time.Duration(min(req.TTLSeconds, longestException))*time.Second)),
		}
		if !record.ExpiresAt.After(tx.Now) {
			return nil, lease.Invalid("expires_at_utc", "an exception needs an expiry in the future").
				Hint("give one, as in --expires 7d")
		}
		tx.Record.Subject = "exception " + req.ID + ": " + req.RequirementID
		return conclude(tx, &ComplianceResult{WorkItemID: req.ID, ExceptionID: record.ID},
			amend(tx, req.ID, func(c *Case) error {
				if requirement := c.Catalog.Requirement(req.RequirementID); requirement != nil {
					record.Role = cmp.Or(record.Role, requirement.Owner, string(lease.RoleReviewer))
				}
				return c.Grant(Granted{Record: record, Stamp: stamp(tx)}, tx.Roles)
			}))
	})
}
