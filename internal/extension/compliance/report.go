package compliance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The schema has no field for commits, so a report gives them as artifacts with these prefixes.
const (
	codeCommit  = "commit:"
	boardCommit = "board-commit:"
)

// Recorder returns the board's commit for an operation or, where that is empty, for a verb on an item.
type Recorder func(operation, verb, itemID string) string

// Report is the matrix of some items, with their evidence and exceptions, as a document.
type Report struct {
	Content
	recorder Recorder
	// owners says which item has used an ID, as two dossiers may use the same.
	owners map[string]string
	// failing lists the items that each gate holds up.
	failing map[string][]string
}

// NewReport starts a report about one item, or about [Everything].
func NewReport(catalog *Catalog, subject string, recorder Recorder) *Report {
	r := &Report{recorder: recorder, owners: map[string]string{}, failing: map[string][]string{}, Content: Content{
		Profile: Profile, WorkItemID: subject, Requirements: append([]Requirement{}, catalog.Requirements...),
		Matrix: []Entry{}, Evidence: []Evidence{}, Exceptions: []Exception{}, Gates: append([]Gate{}, catalog.Gates...),
	}}
	for i := range r.Gates {
		r.Gates[i].Status = "passed"
	}
	return r
}

// Add reports on an item. A requirement that does not apply gets a row only in a report about that item alone.
func (r *Report) Add(c *Case) {
	id := c.Item.ID()
	for i := range c.Catalog.Requirements {
		requirement := &c.Catalog.Requirements[i]
		a := c.assess(requirement)
		if a.status == NotApplicable && r.WorkItemID != id {
			continue
		}
		entry := Entry{
			ID: "matrix:" + id + ":" + requirement.ID, WorkItemID: id, RequirementID: requirement.ID, Status: a.status,
			AssessedAt:  c.Now,
			EvidenceIDs: []string{}, BlockerCodes: append([]string{}, a.codes...), Notes: strings.Join(a.reasons, "; "),
		}
		for _, f := range a.evidence {
			entry.EvidenceIDs = append(entry.EvidenceIDs, r.addEvidence(c, f))
		}
		for i := range c.Dossier.Exceptions {
			if g := &c.Dossier.Exceptions[i]; g.Record.RequirementID == requirement.ID {
				r.addException(&entry, g, g == a.exception)
			}
		}
		r.Matrix = append(r.Matrix, entry)
	}
	for _, f := range c.evidence() {
		if f.Record.Kind == KindApproval {
			r.addEvidence(c, f)
		}
	}
	for i := range r.Gates {
		if gate := &r.Gates[i]; len(c.against(gate)) > 0 {
			r.failing[gate.ID], gate.Status = append(r.failing[gate.ID], id), "blocked"
			held := r.failing[gate.ID]
			gate.Failure = "holds up " + strings.Join(held[:min(len(held), 5)], ", ")
			if len(held) > 5 {
				gate.Failure += fmt.Sprintf(" and %d more", len(held)-5)
			}
		}
	}
}

// unique returns an ID that no other item has in this report, and whether it is new to it.
func (r *Report) unique(list, id, itemID string) (string, bool) {
	for owner, taken := r.owners[list+id]; taken; owner, taken = r.owners[list+id] {
		if owner == itemID {
			return id, false
		}
		id += "@" + itemID
	}
	r.owners[list+id] = itemID
	return id, true
}

func (r *Report) addEvidence(c *Case, f Filed) string {
	e, isNew := f.Record, false
	e.ID, isNew = r.unique("evidence", e.ID, c.Item.ID())
	if !isNew {
		return e.ID
	}
	if e.Producer != "" && e.Producer != f.By {
		e.Summary += " (by " + e.Producer + ", on the word of " + f.By + ")"
	}
	if e.Kind == KindApproval && f.Role != "" {
		e.Summary = "as " + f.Role + ": " + e.Summary
	}
	e.Producer, e.WorkItemID, e.ArtifactIDs = f.By, cmp.Or(e.WorkItemID, c.Item.ID()), slices.Clone(e.ArtifactIDs)
	verb := "complete"
	if e.Kind == KindReview {
		verb = "accept"
	}
	if done := c.Item.Completion; done != nil && done.Change != nil && f.Follows != creation &&
		(f.Follows != "" || !f.At.Before(done.At)) {
		e.ArtifactIDs = append(e.ArtifactIDs, codeCommit+done.Change.Commit)
	}
	if commit := r.recorder(f.Operation, verb, c.Item.ID()); commit != "" {
		e.ArtifactIDs = append(e.ArtifactIDs, boardCommit+commit)
	}
	r.Evidence = append(r.Evidence, e)
	return e.ID
}

// addException also reports one that no longer decides, since work may have passed under it.
func (r *Report) addException(entry *Entry, g *Granted, decides bool) {
	e := g.Record
	e.ID, _ = r.unique("exception", e.ID, entry.WorkItemID)
	r.Exceptions = append(r.Exceptions, e)
	note := "exception " + e.ID
	if decides {
		entry.ExceptionID = e.ID
	} else {
		note = fmt.Sprintf("earlier %s by %s until %s (%s)",
			note, e.Approver, e.ExpiresAt.Format(time.RFC3339), e.Justification)
	}
	note += " recorded by " + g.By
	if commit := r.recorder(g.Operation, "", ""); commit != "" {
		note += " in " + boardCommit + commit
	}
	entry.Notes = strings.TrimPrefix(entry.Notes+"; "+note, "; ")
}
