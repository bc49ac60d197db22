// Package audit holds the invariants of a board: what must be true of the files before a commit,
// the files after it, and the commit. Every write, verify, signed boards and the receive hook
// run the same ones. They trust neither the index nor the verbs.
//
// Start with invariant.go, then items.go.
package audit

import (
	"cmp"
	"fmt"
	"slices"

	"acop/gitstore"
	"acop/internal/board"
	"acop/lease"
)

// Step is one commit, with the board before and after it.
type Step struct {
	board.Record
	Before, After *board.View
	// Roles are those of the commit's agent, once proved. On an open board they are nil, except in a write by token.
	Roles []lease.Role

	verb    Verb
	commit  *gitstore.Commit
	Changes []gitstore.Change
	// writing marks a write of this process, which has no commit yet. Its newItems, by path, need no decoding.
	writing  bool
	newItems map[string]*lease.Item
	// unreadable is the failure of a lookup below. It counts in place of the invariant's own answer.
	unreadable error
	// acyclic holds the items that are known to lead to no cycle.
	acyclic map[board.Moment]bool
	// rooted holds the items whose chain of parents is known to end.
	rooted map[string]bool
	// relatives holds the epics and children that have been read.
	relatives map[string]*lease.Item
	rules     *rules
}

func (t Trust) newStep(store *gitstore.Store, files *board.Files, commit *gitstore.Commit) (*Step, error) {
	parent, err := store.At(commit.Parent)
	if err != nil {
		return nil, err
	}
	tree, err := store.At(commit.Hash)
	if err != nil {
		return nil, err
	}
	s := &Step{
		Record: board.ParseRecord(commit), commit: commit, rules: t.rules, Before: files.Unchecked(parent),
		After: files.Unchecked(tree),
	}
	s.verb = t.VerbNamed(cmp.Or(s.Verb, "edit")) // A commit made by hand may do what edit may.
	s.Before.Lenient = s.Before.Format() < 2
	s.After.Lenient = s.Before.Lenient
	s.Changes, err = tree.Diff(parent.Root(), "")
	return s, err
}

// May reports whether the commit's verb has one of these effects.
func (s *Step) May(effects ...Effect) bool {
	return slices.ContainsFunc(effects, func(e Effect) bool { return slices.Contains(s.verb.May, e) })
}

// finding is a broken invariant.
type finding struct {
	invariant, code, path string
	err                   error
}

func (f *finding) String() string {
	if f.path == "" || lease.HasCode(f.err, lease.CodeDamaged) {
		return f.err.Error()
	}
	return fmt.Sprintf("%s: %v [%s]", f.path, f.err, f.invariant)
}

func (s *Step) reason(f *finding) lease.Reason {
	code := f.code
	if f.path != "" && lease.HasCode(f.err, lease.CodeDamaged) {
		code = "damaged_file"
	}
	message := fmt.Sprintf("commit %.12s by %s: %s", s.commit.Hash, s.Agent, f)
	return lease.Reason{Code: code, File: f.path, Commit: string(s.commit.Hash), Message: message}
}

// check returns the first broken invariant of each file, and those of the commit itself.
func (s *Step) check() (findings []*finding) {
	note := func(f *finding) bool {
		if f != nil {
			findings = append(findings, f)
		}
		return f != nil
	}
	whole := &Change[gitstore.Commit]{Step: s, Is: s.commit}
	if !s.writing {
		note(whole.firstBroken("not_linear", linear))
		if note(whole.firstBroken("not_authentic", authentic)) {
			return findings
		}
	}
	for _, change := range s.Changes {
		kind := Kind(unknown)
		if at := slices.IndexFunc(s.rules.kinds, func(k Kind) bool { return k.owns(change.Path) }); at >= 0 {
			kind = s.rules.kinds[at]
		}
		note(kind.judge(s, change))
	}
	for _, e := range s.rules.extensions {
		if len(findings) == 0 {
			note(whole.firstBroken(e.OutcomeCode, e.Outcome))
		}
	}
	return findings
}

var linear = []Invariant[gitstore.Commit]{
	Never("history-linear", "it is a merge, and the history must be linear", func(c *Change[gitstore.Commit]) bool {
		return len(c.Is.Merged) > 0
	}),
}

// ItemAfter returns an item as the commit leaves it, or nil. It must not be modified.
func (s *Step) ItemAfter(id string) (*lease.Item, error) {
	if item := s.newItems[board.ItemPath(id)]; item != nil {
		return item, nil
	}
	return s.After.Item(id)
}

// The lookups below leave a failure in unreadable, so that an invariant can be a plain condition.

func (s *Step) item(id string) *lease.Item {
	item, err := s.ItemAfter(id)
	s.noteUnreadable(err)
	return item
}

func (s *Step) grant(v *board.View, claimID string) *lease.Grant {
	grant, err := v.Grant(claimID)
	s.noteUnreadable(err)
	return grant
}

func (s *Step) has(v *board.View, path string) bool {
	id, err := v.Lookup(path)
	s.noteUnreadable(err)
	return id != ""
}

func (s *Step) policy() lease.Policy {
	policy, err := s.Before.PolicyInForce()
	s.noteUnreadable(err)
	return policy
}

func (s *Step) noteUnreadable(err error) {
	if s.unreadable == nil {
		s.unreadable = err
	}
}
