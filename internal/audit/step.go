// Package audit checks a board's history against the protocol, one commit at a
// time, from the files alone: it trusts neither the index nor the verbs.
package audit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/extension/flow"
	"acop/lease"
)

// step is one commit, with the board before and after it.
type step struct {
	board.Record
	commit        *gitstore.Commit
	before, after *board.View
	changes       []gitstore.Change
	findings      []lease.Reason
	// roles are those of the commit's agent, once proved. They are nil on an open board.
	roles []lease.Role
	// flows are those after the commit, once read. movesFlows says that a lane may have opened or closed.
	flows      []*flow.Flow
	movesFlows bool
}

func newStep(store *gitstore.Store, files *board.Files, commit *gitstore.Commit) (*step, error) {
	parent, err := store.At(commit.Parent)
	if err != nil {
		return nil, err
	}
	tree, err := store.At(commit.Hash)
	if err != nil {
		return nil, err
	}
	s := &step{Record: board.ParseRecord(commit), commit: commit, before: files.Unchecked(parent), after: files.Unchecked(tree)}
	s.changes, err = tree.Diff(parent.Root(), "")
	return s, err
}

// is reports whether the commit is one of these verbs. One made by hand may do what edit may.
func (s *step) is(verbs ...string) bool {
	return slices.Contains(verbs, s.Verb) || (s.Verb == "" && slices.Contains(verbs, "edit"))
}

func (s *step) report(code, path string, err error) {
	if err != nil {
		s.findings = append(s.findings, lease.Reason{
			Code: code, File: path, Commit: string(s.commit.Hash),
			Message: fmt.Sprintf("commit %.12s by %s: %v", s.commit.Hash, s.Agent, err),
		})
	}
}

// check judges every change of the commit.
func (s *step) check() {
	if len(s.commit.Merged) > 0 {
		s.report("not_linear", "", errors.New("it is a merge, and the history must be linear"))
	}
	if err := s.authenticate(); err != nil {
		s.report("not_authentic", "", err)
		return
	}
	for _, change := range s.changes {
		code, rule := s.ruleFor(change.Path)
		var err error
		if change.Irregular {
			err = board.Damaged(change.Path, errors.New("it is not a plain file"))
		} else {
			err = rule(change)
		}
		if lease.HasCode(err, lease.CodeDamaged) {
			code = "damaged_file"
		} else if err != nil {
			err = fmt.Errorf("%s: %w", change.Path, err)
		}
		s.report(code, change.Path, err)
	}
	if s.movesFlows && len(s.findings) == 0 {
		s.report("illegal_flow_change", "", s.settled())
	}
}

func (s *step) ruleFor(path string) (code string, rule func(gitstore.Change) error) {
	under := func(dir string) bool { return strings.HasPrefix(path, dir+"/") }
	switch {
	case under(board.ItemsDir):
		return "illegal_item_change", s.item
	case under(board.ActiveDir):
		return "illegal_claim_change", s.activeClaim
	case under(board.EndedDir):
		return "illegal_claim_change", s.endedClaim
	case under(board.EntriesDir):
		return "blackboard_changed", s.entry
	case under(board.ReceiptsDir):
		return "illegal_receipt", s.receipt
	case under(board.TokensDir):
		return "illegal_token_change", s.token
	case under(board.FlowsDir):
		return "illegal_flow_change", s.flow
	case under(board.DossiersDir):
		return "illegal_compliance_change", s.dossier
	case path == board.CatalogFile:
		return "illegal_compliance_change", s.catalog
	case path == board.RosterFile:
		return "illegal_roster_change", s.roster
	case path == board.PolicyFile:
		return "illegal_policy_change", s.policy
	case path == board.FormatFile:
		return "illegal_format_change", s.format
	}
	return "unknown_file", s.unknown
}

// rule is one condition of a legal change, and what to say when it is broken.
type rule struct {
	broken bool
	says   string
}

func firstBroken(rules ...rule) error {
	for _, r := range rules {
		if r.broken {
			return errors.New(r.says)
		}
	}
	return nil
}

// decoded reads both sides of a change; a side that does not exist is nil.
func decoded[T any](s *step, change gitstore.Change, decode func(*board.View, string, []byte) (*T, error)) (was, is *T, err error) {
	read := func(id gitstore.Hash) (*T, error) {
		if id == "" {
			return nil, nil
		}
		data, err := s.after.Blob(id)
		if err != nil {
			return nil, board.Damaged(change.Path, err)
		}
		return decode(s.after, change.Path, data)
	}
	if is, err = read(change.New); err == nil {
		was, err = read(change.Old)
	}
	if err == nil && is != nil && !s.mayWriteUnknown() {
		err = s.after.CheckCarried(s.before, change.Path, is)
	}
	return was, is, err
}

// record decodes a file whose path says nothing more about it.
func record[T any, P interface {
	*T
	board.Validator
}](v *board.View, path string, data []byte) (*T, error) {
	value := new(T)
	return value, v.Decode(path, data, P(value))
}
