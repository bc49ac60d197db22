package publish

import (
	"context"
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/service"
	"acop/internal/set"
	"acop/lease"
)

// Upload gives a server the commits that the next write on a claim will publish.
var Upload = engine.Define(&Verbs, upload, engine.Row{
	Name: "upload", Route: "POST code/upload",
	Summary: "Send the commits of your live claim as a git bundle, to be published; writes nothing",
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
	repo, shared := b.Repo(), sharing{board: b, itemID: held.Item.ID()}
	if req.Bundle != nil {
		if err := receive(ctx, shared, req); err != nil {
			return nil, err
		}
	} else if repo.Remote() != "" {
		// This only makes the bundle smaller, so no failure of it matters.
		_ = repo.FetchCommits(ctx, repo.Remote(), "HEAD")
	}
	have, err := present(ctx, repo, req.History)
	if err != nil {
		return nil, err
	}
	private, err := shared.private(ctx, have...)
	if err != nil && !IsUnavailable(err) {
		return nil, err
	}
	hidden := set.Of(private)
	have = slices.DeleteFunc(have, func(commit string) bool { return hidden[commit] })
	return &UploadResult{Reply: held.Reply, Have: engine.OrEmpty(have)}, nil
}

// receive stores a bundle, and notes its commit as uploaded if all of its history was sent or is shared.
func receive(ctx context.Context, shared sharing, req UploadRequest) error {
	repo := shared.board.Repo()
	var contents *git.PackContents
	err := openBundle(req.Bundle, func(pack []byte) (err error) {
		contents, err = repo.ReceivePack(ctx, pack)
		return err
	})
	if err != nil {
		return err
	}
	tip, err := present(ctx, repo, req.History[:min(1, len(req.History))])
	if err != nil {
		return err
	}
	if len(tip) == 0 {
		return lease.Invalid("bundle", "lacks the first commit of history")
	}
	shared.sent = set.Of(contents.Sent)
	private, err := shared.private(ctx, slices.Concat(tip, contents.Borrowed)...)
	if err != nil {
		return err
	}
	if len(private) > 0 {
		return lease.Invalid("bundle", "builds on commits that were neither published nor uploaded").
			Hint("leave out only the commits that POST code/upload lists in have")
	}
	return repo.UpdateRefs(ctx, git.RefUpdate{Ref: uploadedRef(shared.itemID), New: tip[0]})
}

// Offer puts a commit of this clone where a write on the claim can publish it. Through a server it passes
// the clone's pre-push hook and goes as a bundle. With a board in this clone, the write does all that is needed.
// keeper renews the lease meanwhile, and must carry no idempotency key.
func Offer(ctx context.Context, keeper engine.Service, repo *git.Repo, grant *lease.Grant, commit string) error {
	if engine.Direct(keeper) != nil {
		return nil
	}
	history, err := repo.Recent(ctx, commit, recentCommits)
	if err != nil {
		return err
	}
	req := UploadRequest{ClaimRef: engine.ClaimRef{Ref: grant.Claim.ID}, History: history}
	server, err := Upload.Call(ctx, keeper, req)
	if err != nil {
		return err
	}
	ctx, stop, err := service.KeepAlive(ctx, keeper, grant)
	if err != nil {
		return err
	}
	defer stop()
	ref := board.WorkRefPrefix + board.FileName(grant.Claim.WorkItemID)
	out, err := repo.RunPrePushHook(ctx, repo.Remote(), commit, ref)
	if err != nil {
		return refusal(commit, out, err)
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
