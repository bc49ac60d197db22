package gitstore

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"acop/internal/filelock"
)

// owner holds the true ref, and moves it only from the expected commit.
type owner interface {
	// fetch returns the ref's commit, or "" if the ref does not exist.
	// A depth of zero means all that is new since known.
	fetch(ctx context.Context, known Hash, depth int) (Hash, error)
	push(ctx context.Context, expected, tip Hash) pushResult
	address() string
}

type pushResult struct {
	err error
	// sent is false only if the commits surely never left.
	sent bool
	// rejected is true only if the owner surely did not take them.
	rejected bool
}

// localOwner is a repository without a remote, whose worktrees share the ref.
type localOwner struct{ *Store }

func (localOwner) address() string { return "" }

func (o localOwner) fetch(context.Context, Hash, int) (Hash, error) {
	return o.objects.resolve(o.options.Ref)
}

func (o localOwner) push(ctx context.Context, expected, tip Hash) pushResult {
	o.clearSharedLocks(ctx, o.options.Ref)
	git := o.home.git.withConfig(setting{"core.fsync", "reference"})
	_, err := git.run(context.WithoutCancel(ctx), "update-ref", o.options.Ref, string(tip), string(expected))
	if err == nil {
		return pushResult{sent: true}
	}
	exit, ran := errors.AsType[*exec.ExitError](err)
	result := pushResult{sent: ran, rejected: ran && exit.Exited(), err: failure(Local, "%v", err)}
	if lock := o.gitLock(o.options.Ref); strings.Contains(err.Error(), "File exists") {
		result.err = failure(Busy, "git has locked the board; if no git process is running, remove %s", lock)
	} else if mentions(err.Error(), clashPhrase) {
		result.err = &Error{Kind: Refused, Message: err.Error(), Fix: clashFix}
	} else if pruned := prunedFailure(err.Error()); pruned != nil {
		result.err = pruned
	}
	return result
}

// incomingRef differs by generation, since the fetch of a stopped process may end at any time.
func (s *Store) incomingRef(generation int) string {
	return incomingPrefix + strings.TrimPrefix(s.localRef, "refs/acop/") + "-" + strconv.Itoa(generation)
}

func (s *Store) dropIncoming(ctx context.Context, generation filelock.Generation) {
	_, _ = s.home.git.run(context.WithoutCancel(ctx), "update-ref", "-d", s.incomingRef(generation.Number))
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
		_, _ = s.home.git.run(context.Background(), "update-ref", s.localRef, string(tip))
	}
}
