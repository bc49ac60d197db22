package audit

import (
	"errors"

	"acop/gitstore"
	"acop/internal/board"
	"acop/lease"
)

// Write runs the invariants on a write that has been decided and is not committed yet.
// stored are items as the write has put them, which spares decoding the new ones.
func (t Trust) Write(s *Step, stored []*lease.Item) error {
	s.rules, s.verb, s.writing = t.rules, t.VerbNamed(s.Verb), true
	findings, err := s.checkWrite(stored)
	if err != nil {
		return err
	}
	if len(findings) == 0 {
		if s.has(s.After, board.RosterFile) {
			t.passed.Store(s.Operation, true)
		}
		return nil
	}
	first := findings[0]
	_, isRefusal := errors.AsType[*lease.Error](first.err)
	_, isStoreFailure := errors.AsType[*gitstore.Error](first.err)
	if (isRefusal || isStoreFailure) && first.invariant != wellFormed {
		return first.err
	}
	return notWritten(first.String())
}

func (s *Step) checkWrite(stored []*lease.Item) (_ []*finding, err error) {
	s.Changes, err = s.After.ChangesFrom(s.Before)
	if err != nil {
		return nil, err
	}
	// On a signed board, one commit that others read differently would stop them all, so its very bytes are judged.
	if !s.has(s.After, board.RosterFile) {
		s.newItems = make(map[string]*lease.Item, len(stored))
		for _, item := range stored {
			if path := board.ItemPath(item.ID()); !s.has(s.Before, path) {
				s.newItems[path] = item
			}
		}
	}
	return s.check(), nil
}

func notWritten(why string) error {
	return lease.Errorf(lease.CodeInternal, "nothing was written, because other clones would refuse it: %s", why).
		Hint("acop verify")
}
