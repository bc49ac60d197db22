package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync"

	"acop/gitstore"
	"acop/internal/board"
	"acop/lease"
)

// Trust verifies every commit of a signed board before it is used. An open board passes, unless a root is pinned.
type Trust struct {
	// Pin is the commit that is trusted outright. Without one, the first roster seen is.
	Pin      gitstore.Hash
	Progress func(line string)

	files         *board.Files
	stretchLength int
	rules         *rules
	// passed holds the operations of the signed writes that have met the invariants, until their
	// signatures are checked.
	passed *sync.Map
	// own is set while a commit of this process is inspected.
	own bool
}

// NewTrust returns the inspector of a board.
func NewTrust(pin string, progress func(line string), verbs []Verb, extensions []Extension) Trust {
	return Trust{
		Pin: gitstore.Hash(pin), Progress: progress, files: board.New("", nil), stretchLength: stretchLength,
		passed: &sync.Map{},
		rules:  newRules(verbs, extensions),
	}
}

// A tip's proof is the root of trust that it was checked from, or this on an open board.
const openProof = "open"

// Honours reports whether a tip with this proof needs no second look.
func (t Trust) Honours(proof string) bool {
	return proof != "" && (t.Pin == "" || proof == string(t.Pin))
}

// Inspect refuses a tip that has a forged commit below it.
func (t Trust) Inspect(ctx context.Context, a gitstore.Arrival) (proof string, err error) {
	t.own = a.Own
	proof, _, err = t.prove(ctx, a)
	if a.Own && lease.HasCode(err, lease.CodeForged) {
		err = notWritten(err.Error())
	}
	return proof, err
}

// prove also returns the newest commit that is honest, or "" if none is.
func (t Trust) prove(ctx context.Context, a gitstore.Arrival) (proof string, honest gitstore.Hash, err error) {
	wasSigned, isSigned := signed(a.Store, a.Known), signed(a.Store, a.Tip)
	from, proof := a.Known, a.Seal
	switch {
	case t.Pin == "" && !wasSigned && !isSigned:
		return openProof, a.Tip, nil
	case a.Tip == "":
		return "", "", lease.Errorf(lease.CodeRewound, "the signed board that starts at %.12s is gone", t.Pin).
			Hint("run acop recover in a clone that has used it; " +
				"to start anew, remove trust from .acop.yaml and git config acop.trust")
	case !wasSigned || !t.Honours(proof):
		from, proof, err = t.origin(ctx, a, wasSigned)
		if err != nil {
			return "", "", err
		}
	}
	commits, descends, err := a.Store.Between(ctx, from, a.Tip)
	switch {
	case err != nil:
		return "", "", err
	case !descends:
		return "", "", t.substitute(a.Tip)
	}
	slices.Reverse(commits)
	passed, err := t.check(ctx, a.Store, commits)
	if passed > 0 {
		from = commits[passed-1]
	}
	return proof, from, err
}

// origin returns the commit after which every one must be proved, and the proof for that.
func (t Trust) origin(
	ctx context.Context, a gitstore.Arrival, wasSigned bool,
) (from gitstore.Hash, proof string, err error) {
	if a.Deepen != nil {
		if err := a.Deepen(); err != nil {
			return "", "", err
		}
	}
	if t.Pin != "" {
		if !signed(a.Store, t.Pin) {
			return "", "", t.substitute(a.Tip)
		}
		return t.Pin, string(t.Pin), nil
	}
	if !wasSigned {
		a.Known = a.Tip
	}
	root, err := Root(ctx, a.Store, a.Known)
	if err != nil {
		return "", "", err
	}
	commit, err := a.Store.Commit(root)
	if err != nil {
		return "", "", err
	}
	return commit.Parent, string(root), nil
}

// Root returns the commit that started the roster of a signed tip.
func Root(ctx context.Context, store *gitstore.Store, tip gitstore.Hash) (gitstore.Hash, error) {
	commit, err := store.Commit(tip)
	if err != nil || !signed(store, commit.Parent) {
		return tip, err
	}
	commits, _, err := store.Between(ctx, "", tip)
	if err != nil {
		return "", err
	}
	return commits[sort.Search(len(commits), func(i int) bool { return !signed(store, commits[i]) })-1], nil
}

// signed is false for a commit that cannot be read. Whoever uses that one finds out why.
func signed(store *gitstore.Store, commit gitstore.Hash) bool {
	tree, err := store.At(commit)
	if err != nil {
		return false
	}
	roster, _ := tree.Lookup(board.RosterFile)
	return roster != ""
}

func (t Trust) substitute(tip gitstore.Hash) error {
	err := lease.Errorf(lease.CodeForged,
		"the board's tip %.12s does not come from its root of trust %.12s: the history was replaced", tip, t.Pin)
	err.Details.Commit = string(tip)
	return err.Hint("have a lead run, in a clone that has used the board: acop recover")
}

func (t Trust) judge(ctx context.Context, store *gitstore.Store, files *board.Files, id gitstore.Hash) error {
	s, err := t.load(ctx, store, files, id)
	if failure, ok := errors.AsType[*gitstore.Error](err); ok && failure.Kind == gitstore.Damaged {
		return forged(lease.Reason{
			Code: "damaged_file", Commit: string(id), Message: fmt.Sprintf("commit %.12s: %v", id, err),
		})
	}
	if err != nil {
		return err
	}
	if t.own {
		if _, passed := t.passed.LoadAndDelete(s.Operation); passed {
			s.Changes = nil
		}
	}
	findings := s.check()
	if len(findings) == 0 {
		return nil
	}
	if err := s.After.CheckFormat(); slices.Contains(s.Roles, lease.RoleLead) &&
		lease.HasCode(err, lease.CodeNewerFormat) {
		return err
	}
	// A member's commit that breaks a rule may follow those of a feature that a lead has listed.
	if err := s.Before.CheckWritable(); s.Roles != nil && err != nil {
		return err
	}
	return forged(s.reason(findings[0]))
}

func forged(finding lease.Reason) error {
	err := lease.Errorf(lease.CodeForged, "the signed board has a forged %s", finding.Message)
	err.Details.Commit, err.Details.File = finding.Commit, finding.File
	return err.Hint("have a lead run: acop recover")
}
