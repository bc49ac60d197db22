package gitstore

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// RefUpdate creates, moves or deletes another ref of the owner together with a commit.
// A ref that is already as New asks counts as updated.
//
// A branch is never forced: it moves forward, and is rewritten or deleted only from an expected tip.
//
// Where the owner has no atomic pushes, refs move before the commit, and stay moved if that then fails.
// Deletions follow it there, and one that fails leaves its ref behind.
type RefUpdate struct {
	Ref string
	// Old is the expected tip. Empty means that the ref must not exist.
	Old Hash `json:",omitempty"`
	// New is a commit of this repository. Empty deletes the ref.
	New Hash `json:",omitempty"`
	// AnyOld drops the expectation, and Old is then ignored.
	AnyOld bool `json:",omitempty"`
	// Rewrites lets a branch go from Old to a commit that does not have Old in its history.
	Rewrites bool `json:",omitempty"`
}

func (u RefUpdate) isBranch() bool { return strings.HasPrefix(u.Ref, "refs/heads/") }

// staleAt reports whether a ref with this tip is neither as expected nor as wanted.
func (u RefUpdate) staleAt(tip Hash) bool { return !u.AnyOld && tip != u.Old && tip != u.New }

// then joins two updates of one ref, if a single one checks and does all that both would.
func (u RefUpdate) then(next RefUpdate) (joined RefUpdate, ok bool) {
	follows := next.Old == u.New && !next.AnyOld
	if u.isBranch() {
		ok = follows && u.New != "" && next.New != ""
	} else {
		// git has no way to push only the check that a ref does not exist.
		ok = (follows || next.AnyOld) && (u.AnyOld || u.Old != "" || next.New != "")
	}
	u.New, u.Rewrites = next.New, u.Rewrites || next.Rewrites
	return u, ok
}

// checkUpdates refuses what must not join the chain, where it would fail the pushes of other writers.
func (s *Store) checkUpdates(ctx context.Context, updates []RefUpdate) error {
	seen := map[string]bool{}
	for _, u := range updates {
		switch {
		case CheckRef(u.Ref) != nil || u.Ref == s.options.Ref:
			return failure(Local, "%q is not the full name of a ref that can move with the board", u.Ref)
		case seen[u.Ref]:
			return failure(Local, "one write updates %s twice", u.Ref)
		case !s.isID(u.Old) || !s.isID(u.New):
			return failure(Local, "the update of %s needs full commit IDs, not %q and %q", u.Ref, u.Old, u.New)
		case u.New == "" && u.AnyOld && u.isBranch(), u.New == "" && u.Old == "" && !u.AnyOld:
			return failure(Local, "deleting %s needs its expected tip", u.Ref)
		case u.New != "" && !s.hasCode(ctx, u.New):
			return failure(Local, "%s cannot move to %s, which is not a commit of this repository", u.Ref, u.New)
		case u.isBranch() && !u.AnyOld && !u.Rewrites && !s.movesForward(ctx, u.Old, u.New):
			return wouldForce(u)
		}
		seen[u.Ref] = true
	}
	return nil
}

func wouldForce(u RefUpdate) *Error {
	return &Error{
		Kind:    RefRefused,
		Ref:     u.Ref,
		Message: fmt.Sprintf("moving %s to %.12s is not a fast-forward", u.Ref, u.New),
	}
}

func (s *Store) isID(id Hash) bool {
	raw, err := hex.DecodeString(string(id))
	return id == "" || (err == nil && len(raw) == s.objects.width && hex.EncodeToString(raw) == string(id))
}

// hasCode looks in the user's repository, which a private home is not.
func (s *Store) hasCode(ctx context.Context, commit Hash) bool {
	if s.home.private {
		kind, _ := s.repo.Runner().Run(ctx, "cat-file", "-t", string(commit))
		return kind == "commit"
	}
	_, err := s.objects.read(commit, plumbing.CommitObject)
	return err == nil
}

func (s *Store) movesForward(ctx context.Context, from, to Hash) bool {
	if from == "" || to == "" {
		return true
	}
	_, err := s.repo.Runner().Run(ctx, "merge-base", "--is-ancestor", string(from), string(to))
	return err == nil
}

const (
	// Refs below this keep the commits of waiting updates from git gc. Each name starts with the time of its write.
	keptPrefix = "refs/acop/sending/"
	// An older one was left by a killed process.
	keptLifetime = 24 * time.Hour
)

// keptCode is the commits that one write keeps from git gc, across all its decisions.
type keptCode struct {
	*Store
	refs map[Hash]string
}

func (k *keptCode) keep(ctx context.Context, updates []RefUpdate) error {
	var script strings.Builder
	for _, u := range updates {
		// git keeps what was checked out, so the usual write needs no process here.
		if u.New != "" && string(u.New) != k.repo.Head && k.refs[u.New] == "" {
			k.refs[u.New] = fmt.Sprintf("%s%d-%s", keptPrefix, time.Now().Unix(), rand.Text())
			fmt.Fprintf(&script, "update %s %s\n", k.refs[u.New], u.New)
		}
	}
	// A repository that needs a private home may be read-only.
	if err := k.updateRefs(ctx, script.String()); err != nil && !k.home.private {
		clear(k.refs)
		return failure(Local, "cannot keep the commits to push from git gc: %v", err)
	}
	return nil
}

// release may fail without harm: a later write clears up.
func (k *keptCode) release() {
	if len(k.refs) == 0 {
		return
	}
	var script strings.Builder
	kept, err := k.repo.Refs(context.Background(), keptPrefix)
	if err != nil {
		return
	}
	for ref, id := range kept {
		seconds, _, _ := strings.Cut(strings.TrimPrefix(ref, keptPrefix), "-")
		if made, _ := strconv.ParseInt(
			seconds,
			10,
			64,
		); k.refs[Hash(id)] == ref ||
			time.Since(time.Unix(made, 0)) > keptLifetime {
			script.WriteString("delete " + ref + "\n")
		}
	}
	_ = k.updateRefs(context.Background(), script.String())
}

func (k *keptCode) updateRefs(ctx context.Context, script string) error {
	if script == "" {
		return nil
	}
	_, err := k.repo.Runner().
		WithConfig(k.repo.NoHooks()...).
		Pipe(ctx, strings.NewReader(script), "update-ref", "--stdin")
	return err
}
