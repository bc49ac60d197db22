package publish

import (
	"context"
	"strings"
	"sync"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/secret"
	"acop/internal/service"
	"acop/internal/text"
	"acop/lease"
)

// An upload above this would hold up the board's push, and lose its races.
const largeUpload = 1 << 20

// Code that is sent ahead waits under one of these.
const (
	sentRefPrefix    = "refs/acop/sent/"
	sentBranchPrefix = "refs/heads/acop-sent/"
)

// Outgoing is a commit that a write to the board is about to put in a ref of the remote.
type Outgoing struct {
	Commit, Ref string
	// Name is the sender's alone, such as the ID of its claim.
	Name string
	// Keep, if set, is called before a slow push. Its context bounds that push, and stop follows it.
	Keep func(context.Context) (_ context.Context, stop func(), _ error)
}

// SendAhead pushes a commit by itself, if it must pass a pre-push hook, which the board's pushes skip, or if it is
// large.
// It goes to a ref of the sender's own, so only the board's write moves the real one. Call cleanUp after that write.
func SendAhead(ctx context.Context, b *engine.Board, outgoing Outgoing) (cleanUp func(), err error) {
	repo, remote := b.Repo(), b.Location().Remote
	if remote == "" {
		return func() {}, nil
	}
	needed, err := mustGoAhead(ctx, repo, remote, outgoing.Commit)
	if err != nil {
		return nil, err
	}
	if !needed {
		return func() {}, nil
	}
	pushing := ctx
	if outgoing.Keep != nil {
		var stop func()
		if pushing, stop, err = outgoing.Keep(ctx); err != nil {
			return nil, err
		}
		defer stop()
	}
	// A host that takes only branches must take this ref too.
	ref := sentRefPrefix + board.FileName(outgoing.Name)
	if strings.HasPrefix(outgoing.Ref, "refs/heads/") {
		ref = sentBranchPrefix + board.FileName(outgoing.Name)
	}
	b.Options().Progress("pushing the code")
	defer b.Options().Progress("")
	out, err := repo.ForcePush(pushing, remote, outgoing.Commit, ref)
	if pushing.Err() != nil {
		return nil, context.Cause(pushing)
	}
	if err != nil {
		return nil, refusal(outgoing.Commit, out, err)
	}
	// A ref that stays does no harm, and goes when its item ends.
	return func() { _ = remove(ctx, b, []Work{{Ref: ref}}) }, nil
}

func mustGoAhead(ctx context.Context, repo *git.Repo, remote, commit string) (bool, error) {
	var hooked bool
	var hookErr error
	var asking sync.WaitGroup
	asking.Go(func() { hooked, hookErr = repo.HasPrePushHook(ctx) })
	size, err := repo.UnpushedSize(ctx, commit, remote)
	asking.Wait()
	switch {
	case hookErr != nil:
		return false, hookErr
	case git.Aborted(err):
		return false, err
	case err != nil:
		return false, lease.Errorf(lease.CodeUsage, "cannot read commit %.12s to publish it: %v", commit, err)
	}
	return hooked || size > largeUpload, nil
}

func beforePublish(ctx context.Context, b *engine.Board, p *engine.Publication) (func(), error) {
	if b.ByToken() {
		if err := checkShared(ctx, b, p.Grant.Claim.WorkItemID, p.Commit); err != nil {
			return nil, err
		}
	}
	return SendAhead(ctx, b, Outgoing{Commit: p.Commit, Ref: p.Ref, Name: p.Grant.Claim.ID,
		Keep: func(ctx context.Context) (context.Context, func(), error) { return service.KeepAlive(ctx, b, p.Grant) },
	})
}

// refusal includes the standard output, where a hook may give its reason.
func refusal(commit, out string, err error) error {
	reason := strings.TrimSpace(text.Shorten(secret.Redact(out), 2000) + "\n" + err.Error())
	return lease.Errorf(lease.CodeValidationRequired, "the push of commit %.12s failed: %s", commit, reason).
		Hint("the board is unchanged, and you keep any claim; fix that, and run the command again")
}
