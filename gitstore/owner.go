package gitstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"acop/internal/filelock"
	"acop/internal/git"
)

// owner holds the true ref, and moves it only from the expected commit.
type owner interface {
	// fetch returns the ref's commit, or "" if the ref does not exist.
	// A depth of zero means all that is new since known. Further refspecs are fetched too, and pruned.
	fetch(ctx context.Context, known Hash, depth int, also ...string) (Hash, error)
	push(ctx context.Context, expected, tip Hash, updates ...RefUpdate) pushResult
	address() string
}

type pushResult struct {
	err error
	// sent is false only if the commits surely never left.
	sent bool
	// rejected is true only if the owner surely did not take them.
	rejected bool
	// refused is set if ref updates were the reason. It has the error for each ref that may be at fault.
	refused map[string]*Error
}

func (r *pushResult) refuse(cause *Error) {
	if r.refused == nil {
		r.refused = map[string]*Error{}
	}
	r.refused[cause.Ref], r.rejected, r.err = cause, true, cause
}

// localOwner is a repository without a remote, whose worktrees share the ref.
type localOwner struct{ *Store }

func (localOwner) address() string { return "" }

func (o localOwner) fetch(context.Context, Hash, int, ...string) (Hash, error) {
	return o.objects.resolve(o.options.Ref)
}

func (o localOwner) push(ctx context.Context, expected, tip Hash, updates ...RefUpdate) pushResult {
	o.clearSharedLocks(ctx, o.options.Ref)
	args, script := []string{"update-ref", o.options.Ref, string(tip), string(expected)}, ""
	if len(updates) > 0 {
		var refusal pushResult
		if script, refusal = o.transaction(
			ctx,
			RefUpdate{Ref: o.options.Ref, Old: expected, New: tip},
			updates,
		); refusal.err != nil {
			return refusal
		}
		args = []string{"update-ref", "--stdin"}
	}
	runner := o.home.git.WithConfig(git.Setting{Key: "core.fsync", Value: "reference"})
	_, err := runner.Pipe(context.WithoutCancel(ctx), strings.NewReader(script), args...)
	if err == nil {
		return pushResult{sent: true}
	}
	exit, ran := errors.AsType[*exec.ExitError](err)
	result := pushResult{sent: ran, rejected: ran && exit.Exited(), err: failure(Local, "%v", err)}
	if named := namedIn(err.Error(), updates); len(named) > 0 && result.rejected {
		if mentions(err.Error(), "File exists", clashPhrase) {
			result.refuse(&Error{Kind: RefRefused, Ref: named[0].Ref, Message: err.Error()})
		} else {
			result.err = failure(Busy, "%v", err) // It has just moved, and the next try sees where to.
		}
	} else if lock := o.gitLock(o.options.Ref); strings.Contains(err.Error(), "File exists") {
		result.err = failure(Busy, "git has locked the board; if no git process is running, remove %s", lock)
	} else if mentions(err.Error(), clashPhrase) {
		result.err = &Error{Kind: Refused, Message: err.Error(), Fix: clashFix}
	} else if pruned := prunedFailure(err.Error()); pruned != nil {
		result.err = pruned
	}
	return result
}

// transaction returns the input with which git update-ref makes all the updates or none.
func (o localOwner) transaction(
	ctx context.Context,
	board RefUpdate,
	updates []RefUpdate,
) (script string, refusal pushResult) {
	listed, err := o.home.git.Run(context.WithoutCancel(ctx), "for-each-ref", "--format=%(objectname)%09%(refname)")
	if err != nil {
		return "", pushResult{err: failure(Local, "%v", err)}
	}
	tips := parseTips(listed)
	if tips[board.Ref] != board.Old {
		return "", o.boardMoved()
	}
	refusal = o.staleAmong(updates, tips)
	none := Hash(strings.Repeat("0", 2*o.objects.width))
	// Without the closing commit, as when this process is killed, git changes nothing.
	lines := []string{"start"}
	for _, u := range append([]RefUpdate{board}, updates...) {
		if u.isBranch() && u.AnyOld && !o.movesForward(context.WithoutCancel(ctx), tips[u.Ref], u.New) {
			refusal.refuse(wouldForce(u))
		}
		lines = append(lines, fmt.Sprintf("update %s %s %s", u.Ref, cmp.Or(u.New, none), cmp.Or(tips[u.Ref], none)))
	}
	return strings.Join(append(lines, "commit\n"), "\n"), refusal
}

func (s *Store) boardMoved() pushResult {
	return pushResult{rejected: true, err: failure(Busy, "%s has moved at %s", s.options.Ref, s.place())}
}

// incomingRef differs by generation, since the fetch of a stopped process may end at any time.
func (s *Store) incomingRef(generation int) string {
	return incomingPrefix + strings.TrimPrefix(s.localRef, "refs/acop/") + "-" + strconv.Itoa(generation)
}

func (s *Store) dropIncoming(ctx context.Context, generation filelock.Generation) {
	_, _ = s.home.git.Run(context.WithoutCancel(ctx), "update-ref", "-d", s.incomingRef(generation.Number))
	s.dropRequestCopies(context.WithoutCancel(ctx), generation.Number)
}

// mirror points the local ref at a confirmed commit. The state file has the
// truth, so a failure here only leaves the ref behind until the next transfer.
func (s *Store) mirror(tip Hash) {
	if _, isOwner := s.owner.(localOwner); isOwner || tip == "" {
		return
	}
	loose, _ := os.ReadFile(filepath.Join(s.home.gitDir, filepath.FromSlash(s.localRef)))
	if strings.TrimSpace(string(loose)) != string(tip) {
		s.clearOwnLock(s.localRef)
		s.clearSharedLocks(context.Background())
		_, _ = s.home.git.Run(context.Background(), "update-ref", s.localRef, string(tip))
	}
}
