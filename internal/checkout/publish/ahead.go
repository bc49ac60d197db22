package publish

import (
	"context"
	"os"
	"runtime"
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

// Parcel is a commit that a write to the board is about to put in a ref of the remote.
type Parcel struct {
	Commit, Ref string
	// Name is the sender's alone, such as the ID of its claim.
	Name string
	// Keep, if set, is called before a slow push. Its context bounds that push, and stop follows it.
	Keep func(context.Context) (_ context.Context, stop func(), _ error)
}

// SendAhead pushes a commit by itself, if it must pass a pre-push hook, which the board's pushes skip, or if it is large.
// It goes to a ref of the sender's own, so only the board's write moves the real one. Call cleanUp after that write.
func SendAhead(ctx context.Context, b *engine.Board, parcel Parcel) (cleanUp func(), err error) {
	repo, remote := b.Repo(), b.Location().Remote
	if remote == "" {
		return func() {}, nil
	}
	var hook string
	var hookErr error
	var asking sync.WaitGroup
	asking.Go(func() { hook, hookErr = prePushHook(ctx, repo) })
	size, err := weigh(ctx, repo, []string{parcel.Commit + "^{commit}"}, "--not", "--remotes="+remote)
	if asking.Wait(); hookErr != nil {
		return nil, hookErr
	}
	if err != nil {
		return nil, lease.Errorf(lease.CodeUsage, "cannot read commit %.12s to publish it: %v", parcel.Commit, err).
			Hint("through a server, send it first: POST code/upload")
	}
	if hook == "" && size <= largeUpload && !repo.ConfiguresHook(ctx, "pre-push") {
		return func() {}, nil
	}
	pushing := ctx
	if parcel.Keep != nil {
		var stop func()
		if pushing, stop, err = parcel.Keep(ctx); err != nil {
			return nil, err
		}
		defer stop()
	}
	// A host that takes only branches must take this ref too.
	ref := sentRefPrefix + board.FileName(parcel.Name)
	if strings.HasPrefix(parcel.Ref, "refs/heads/") {
		ref = sentBranchPrefix + board.FileName(parcel.Name)
	}
	b.Options().Progress("pushing the code")
	defer b.Options().Progress("")
	if out, err := push(pushing, repo, "--quiet", "--", remote, "+"+parcel.Commit+":"+ref); pushing.Err() != nil {
		return nil, context.Cause(pushing)
	} else if err != nil {
		return nil, refusal(parcel.Commit, out, err)
	}
	return func() { _ = remove(ctx, b, []Work{{Ref: ref}}) }, nil // One that stays does no harm.
}

func beforePublish(ctx context.Context, b *engine.Board, p *engine.Publication) (func(), error) {
	return SendAhead(ctx, b, Parcel{Commit: p.Commit, Ref: p.Ref, Name: p.Grant.Claim.ID,
		Keep: func(ctx context.Context) (context.Context, func(), error) { return service.KeepAlive(ctx, b, p.Grant) },
	})
}

// push sends only the refs that it is given, whatever the user has configured.
func push(ctx context.Context, repo *git.Repo, args ...string) (string, error) {
	var unmirror []string
	for _, remote := range repo.Remotes() {
		if repo.Config("remote."+remote+".mirror") != "" {
			unmirror = append(unmirror, "-c", "remote."+remote+".mirror=false")
		}
	}
	return repo.Git(ctx, append(append(unmirror, "push", "--no-follow-tags"), args...)...)
}

// refusal includes the standard output, where a hook may give its reason.
func refusal(commit, out string, err error) error {
	reason := strings.TrimSpace(text.Shorten(secret.Redact(out), 2000) + "\n" + err.Error())
	return lease.Errorf(lease.CodeValidationRequired, "the push of commit %.12s failed: %s", commit, reason).
		Hint("the board is unchanged, and you keep any claim; fix that, and run the command again")
}

// prePushHook returns the path of the hook that git push would run, or "". It asks git,
// since core.hooksPath may have been set after a long-running process read the configuration.
func prePushHook(ctx context.Context, repo *git.Repo) (string, error) {
	path, err := repo.Git(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks/pre-push")
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err == nil && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows") {
		return path, nil
	}
	return "", nil
}
