package audit

import (
	"cmp"
	"errors"
	"reflect"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/extension/compliance"
)

func (s *step) catalog(change gitstore.Change) error {
	s.movesFlows = true
	_, err := s.after.Catalog()
	return cmp.Or(err, firstBroken(rule{!s.is("compliance-load") || change.New == "", "only compliance load changes the requirements"}))
}

// dossier records what is new again, as this commit's agent, and must come to the same.
func (s *step) dossier(change gitstore.Change) error {
	s.movesFlows = true
	was, is, err := decoded(s, change, (*board.View).DecodeDossier)
	if err != nil || is == nil {
		return cmp.Or(err, errors.New("evidence was removed"))
	}
	item, err := s.after.Item(is.WorkItemID)
	if err != nil || item == nil {
		return cmp.Or(err, errors.New("its item does not exist"))
	}
	c, err := s.after.Case(item, s.At)
	if err != nil {
		return err
	}
	c.Dossier = cmp.Or(was, &compliance.Dossier{ProtocolVersion: is.ProtocolVersion, Profile: is.Profile, WorkItemID: is.WorkItemID})
	stamp, loads := compliance.Stamp{By: s.Agent, At: s.At, Operation: s.Operation}, s.is("compliance-load")
	for _, filed := range is.Evidence[min(len(c.Dossier.Evidence), len(is.Evidence)):] {
		filed.Stamp = stamp
		err = cmp.Or(err, firstBroken(rule{!loads && !s.is("evidence"), "this verb records no evidence"}), c.File(filed, s.roles))
	}
	for _, granted := range is.Exceptions[min(len(c.Dossier.Exceptions), len(is.Exceptions)):] {
		granted.Stamp = stamp
		own := s.is("exception") && granted.Record.Approver == s.Agent
		err = cmp.Or(err, firstBroken(rule{!loads && !own, "this commit cannot grant that exception"}), c.Grant(granted, s.roles))
	}
	return cmp.Or(err, firstBroken(rule{!reflect.DeepEqual(c.Dossier, is), "a record was changed or removed, or is not stamped as its commit is"}))
}
