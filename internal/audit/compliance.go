package audit

import (
	"cmp"
	"errors"
	"reflect"

	"acop/internal/board"
	"acop/internal/extension/compliance"
)

// The effects on requirements and evidence.
const (
	LoadsCompliance  Effect = "loads requirements"
	RecordsEvidence  Effect = "records evidence"
	GrantsExceptions Effect = "grants exceptions"
)

var catalog = &Files[struct{}]{
	Path: board.CatalogFile, Code: "illegal_compliance_change",
	Present: []Invariant[struct{}]{Check("catalog-verb", func(c *fileChange) error {
		c.movesFlows = true
		if _, err := c.After.Catalog(); err != nil {
			return err
		}
		return ErrorIf(!c.May(LoadsCompliance), "only compliance load changes the requirements")
	})},
	Removed: Forbidden[struct{}]("catalog-kept", "the requirements were removed"),
}

var dossiers = &Files[compliance.Dossier]{
	Path: board.DossiersDir, Code: "illegal_compliance_change", Decode: (*board.View).DecodeDossier,
	Present: []Invariant[compliance.Dossier]{Check("dossier-change", func(c *Change[compliance.Dossier]) error { return c.dossier(c.Was, c.Is) })},
	Removed: Forbidden[compliance.Dossier]("dossier-kept", "evidence was removed"),
}

// dossier records what is new again, as this commit's agent, and must come to the same.
func (s *Step) dossier(was, is *compliance.Dossier) error {
	s.movesFlows = true
	item, err := s.ItemAfter(is.WorkItemID)
	if err != nil || item == nil {
		return cmp.Or(err, errors.New("its item does not exist"))
	}
	c, err := s.After.Case(item, s.At)
	if err != nil {
		return err
	}
	c.Dossier = cmp.Or(was, &compliance.Dossier{ProtocolVersion: is.ProtocolVersion, Profile: is.Profile, WorkItemID: is.WorkItemID})
	stamp, loads := compliance.Stamp{By: s.Agent, At: s.At, Operation: s.Operation}, s.May(LoadsCompliance)
	for _, filed := range is.Evidence[min(len(c.Dossier.Evidence), len(is.Evidence)):] {
		filed.Stamp = stamp
		err = cmp.Or(err, ErrorIf(!loads && !s.May(RecordsEvidence), "this verb records no evidence"), c.File(filed, s.Roles))
	}
	for _, granted := range is.Exceptions[min(len(c.Dossier.Exceptions), len(is.Exceptions)):] {
		granted.Stamp = stamp
		own := s.May(GrantsExceptions) && granted.Record.Approver == s.Agent
		err = cmp.Or(err, ErrorIf(!loads && !own, "this commit cannot grant that exception"), c.Grant(granted, s.Roles))
	}
	return cmp.Or(err, ErrorIf(!reflect.DeepEqual(c.Dossier, is), "a record was changed or removed, or is not stamped as its commit is"))
}
