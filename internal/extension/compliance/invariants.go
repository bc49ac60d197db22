package compliance

import (
	"cmp"
	"errors"
	"reflect"

	"acop/internal/audit"
	"acop/internal/board"
	"acop/lease"
)

// The effects on requirements and evidence.
const (
	LoadsCompliance  audit.Effect = "loads requirements"
	RecordsEvidence  audit.Effect = "records evidence"
	GrantsExceptions audit.Effect = "grants exceptions"
)

var catalogFiles = &audit.Files[struct{}]{
	Path: catalogFile, Code: "illegal_compliance_change",
	Present: []audit.Invariant[struct{}]{audit.Check("catalog-verb", func(c *audit.Change[struct{}]) error {
		if _, err := CatalogOf(c.After); err != nil {
			return err
		}
		return audit.ErrorIf(!c.May(LoadsCompliance), "only compliance load changes the requirements")
	})},
	Removed: audit.Forbidden[struct{}]("catalog-kept", "the requirements were removed"),
}

var dossiers = &audit.Files[Dossier]{
	Path: dossiersDir, Code: "illegal_compliance_change", Decode: decodeDossier,
	Present: []audit.Invariant[Dossier]{
		audit.Check("dossier-change", func(c *audit.Change[Dossier]) error {
			return checkDossier(c.Step, c.Was, c.Is)
		}),
	},
	Removed: audit.Forbidden[Dossier]("dossier-kept", "evidence was removed"),
}

// checkDossier files the commit's new records again, as its agent, and compares the outcome with the stored dossier.
func checkDossier(s *audit.Step, was, is *Dossier) error {
	item, err := s.ItemAfter(is.WorkItemID)
	if err != nil {
		return err
	}
	if item == nil {
		return errors.New("its item does not exist")
	}
	c, err := CaseOf(s.After, item, s.At)
	if err != nil {
		return err
	}
	c.Dossier = cmp.Or(was, &Dossier{
		ProtocolVersion: is.ProtocolVersion, Profile: is.Profile, WorkItemID: is.WorkItemID,
	})
	stamp, loads := Stamp{By: s.Agent, At: s.At, Operation: s.Operation}, s.May(LoadsCompliance)
	for _, filed := range is.Evidence[min(len(c.Dossier.Evidence), len(is.Evidence)):] {
		filed.Stamp = stamp
		if !loads && !s.May(RecordsEvidence) {
			return errors.New("this verb records no evidence")
		}
		if err := c.File(filed, s.Roles); err != nil {
			return err
		}
	}
	for _, granted := range is.Exceptions[min(len(c.Dossier.Exceptions), len(is.Exceptions)):] {
		granted.Stamp = stamp
		own := s.May(GrantsExceptions) && granted.Record.Approver == s.Agent
		if !loads && !own {
			return errors.New("this commit cannot grant that exception")
		}
		if err := c.Grant(granted, s.Roles); err != nil {
			return err
		}
	}
	return audit.ErrorIf(!reflect.DeepEqual(c.Dossier, is),
		"a record was changed or removed, or is not stamped as its commit is")
}

// checkReplan refuses a change of plan that would rid work of a finding or a requirement.
func checkReplan(c *audit.Change[lease.Item]) error {
	next, err := c.After.Heir(c.Is)
	retired := next != c.Is
	if err != nil || c.Was == nil || (!retired && c.Is.WorkItem.Kind == c.Was.WorkItem.Kind) {
		return err
	}
	was, err := CaseOf(c.Before, c.Was, c.At)
	if err != nil {
		return err
	}
	action, escaped := "retire ", was.applying(nil)
	if !retired {
		action, escaped = "change the kind of ", was.shed(next)
	}
	switch {
	case was.contested(escaped) && (was.IsWorker(c.Agent) || lease.CheckStandsFor(c.Agent, c.Roles, "reviewer") != nil):
		return board.Only("a reviewer who has not worked on it",
			action+c.Was.ID()+" while somebody's failed evidence stands against it")
	case next != nil && len(was.shed(next)) > 0 && lease.CheckStandsFor(c.Agent, c.Roles, "lead") != nil:
		return board.Only("a lead", "free the work of "+c.Was.ID()+" from a compliance requirement")
	}
	return nil
}
