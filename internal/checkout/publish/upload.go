package publish

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/service"
	"acop/internal/text"
	"acop/internal/work/code"
	"acop/lease"
)

// Upload gives a server the commits that the next write on a claim will publish.
var Upload = engine.Define(&Verbs, upload, engine.Row{
	Name: "upload", Route: "POST code/upload", Summary: "Send the commits of your live claim as a git bundle, to be published; writes nothing",
})

// UploadRequest sends a bundle, or asks what one may leave out.
type UploadRequest struct {
	engine.ClaimRef
	// History lists the commit to be published, and then some of its ancestors.
	History []string `json:"history"`
	Bundle  []byte   `json:"bundle,omitempty"`
}

// UploadResult lists the commits of the history that the server has now.
type UploadResult struct {
	engine.Reply
	Have []string `json:"have"`
}

func upload(ctx context.Context, b *engine.Board, req UploadRequest) (*UploadResult, error) {
	if err := lease.CheckLength("history", req.History); err != nil {
		return nil, err
	}
	held, err := b.MayPublish(ctx, req.ClaimRef, false)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, b.Options().Timeout)
	defer cancel()
	repo := code.Repo{Repo: b.Repo()}
	if req.Bundle != nil {
		// --strict refuses a malformed object, and one that refers to any which is not here.
		if err := openBundle(ctx, repo.Repo, req.Bundle, "--strict"); err != nil {
			return nil, err
		}
	} else if repo.Remote() != "" {
		_ = fetch(ctx, repo.Repo, repo.Remote(), "HEAD") // This only makes the bundle smaller.
	}
	have, err := present(ctx, repo.Repo, req.History)
	if err == nil && req.Bundle != nil && (len(req.History) == 0 || !slices.Contains(have, req.History[0])) {
		err = lease.Invalid("bundle", "lacks the first commit of history")
	}
	return &UploadResult{Reply: held.Reply, Have: engine.OrEmpty(have)}, err
}

// Offer puts a commit of this clone where a write on the claim can publish it. Through a server it passes
// the clone's pre-push hook and goes as a bundle. With a board in this clone, the write does all that is needed.
// keeper renews the lease meanwhile, and must carry no idempotency key.
func Offer(ctx context.Context, keeper engine.Service, repo *git.Repo, grant *lease.Grant, commit string) error {
	if engine.Direct(keeper) != nil {
		return nil
	}
	history, err := repo.Git(ctx, "rev-list", "--max-count="+recentCommits, commit, "--")
	if err != nil {
		return err
	}
	req := UploadRequest{ClaimRef: engine.ClaimRef{Ref: grant.Claim.ID}, History: strings.Fields(history)}
	server, err := Upload.Call(ctx, keeper, req)
	if err != nil {
		return err
	}
	ctx, stop, err := service.KeepAlive(ctx, keeper, grant)
	if err != nil {
		return err
	}
	defer stop()
	if err := runHook(ctx, code.Repo{Repo: repo}, commit, board.WorkRefPrefix+board.FileName(grant.Claim.WorkItemID)); err != nil {
		return err
	}
	if slices.Contains(server.Have, commit) {
		return nil
	}
	if req.Bundle, err = makeBundle(ctx, repo, []string{commit}, server.Have, nil); err != nil {
		return err
	}
	_, err = Upload.Call(ctx, keeper, req)
	return err
}

// runHook asks the pre-push hook as git would for a new ref. git hook run takes no input before 2.40.
func runHook(ctx context.Context, repo code.Repo, commit, ref string) error {
	update := lines([]string{strings.Join([]string{commit, commit, ref, strings.Repeat("0", len(commit))}, " ")})
	hook, err := prePushHook(ctx, repo.Repo)
	run := []string{"-c", "alias.acop-pre-push=!" + text.ShellWord(filepath.ToSlash(hook)), "acop-pre-push"}
	if repo.ConfiguresHook(ctx, "pre-push") {
		// Each of several hooks opens this file for itself.
		input, err := os.CreateTemp("", "acop-pre-push-")
		if err != nil {
			return err
		}
		defer func() { _ = os.Remove(input.Name()) }()
		_, err = io.Copy(input, update)
		if err = errors.Join(err, input.Close()); err != nil {
			return err
		}
		run = []string{"hook", "run", "--to-stdin=" + input.Name(), "pre-push", "--"}
	} else if hook == "" {
		return err
	}
	out, err := repo.Pipe(ctx, update, append(run, repo.Remote(), repo.Config("remote."+repo.Remote()+".url"))...)
	if err != nil {
		return refusal(commit, string(out), err)
	}
	return nil
}
