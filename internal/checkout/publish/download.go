package publish

import (
	"context"
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/lease"
)

// Verbs are those by which a server passes code on.
var Verbs engine.Table

// Extension plugs publishing into the engine.
var Extension = engine.Extension{Verbs: &Verbs, BeforePublish: beforePublish, AfterWrite: retire}

// Download gives an agent without access to the remote the commits of some items.
var Download = engine.Define(&Verbs, download, engine.Row{
	Name: "download", Route: "POST code/download",
	Summary: "The recorded commits of some items, as a git bundle; writes nothing",
})

// DownloadRequest names items, and what the caller's clone has.
type DownloadRequest struct {
	IDs []string `json:"work_item_ids"`
	// Have lists commits that the caller has with their history, which ends at those in Shallow.
	Have    []string `json:"have,omitempty"`
	Shallow []string `json:"shallow,omitempty"`
}

// DownloadResult holds those of the commits that the server could get. With none, there is no bundle.
type DownloadResult struct {
	engine.Reply
	Bundle []byte `json:"bundle,omitempty"`
}

// recentCommits is how many commits one side names, so that the other can leave out what both have.
const recentCommits = 1000

func download(ctx context.Context, b *engine.Board, req DownloadRequest) (*DownloadResult, error) {
	if err := lease.CheckLength("work_item_ids", req.IDs); err != nil {
		return nil, err
	}
	var works []Work
	result, err := engine.ReadFresh(ctx, b, func(v *engine.View) (*DownloadResult, error) {
		for _, id := range req.IDs {
			item, err := v.Get(id)
			if err != nil {
				return nil, err
			}
			works = append(works, Recorded(item)...)
		}
		return &DownloadResult{}, nil
	})
	if err != nil {
		return nil, err
	}
	f := &fetcher{repo: b.Repo(), missing: works}
	missing, err := f.byGit(ctx, b)
	if err != nil && !lease.HasCode(err, lease.CodeRecordNotFound) {
		return nil, err
	}
	var commits []string
	for _, work := range works {
		if !slices.Contains(missing, work) {
			commits = append(commits, strings.Fields(work.Commit+" "+work.Base)...)
		}
	}
	if len(commits) == 0 {
		return result, nil
	}
	has, err := present(ctx, b.Repo(), req.Have)
	if err != nil {
		return nil, err
	}
	shallow, err := present(ctx, b.Repo(), req.Shallow)
	if err != nil {
		return nil, err
	}
	result.Bundle, err = makeBundle(ctx, b.Repo(), slices.Compact(slices.Sorted(slices.Values(commits))), has, shallow)
	return result, err
}

func (f *fetcher) download(ctx context.Context, board engine.Service) error {
	if err := f.recount(ctx); err != nil || len(f.missing) == 0 {
		return err
	}
	have, err := f.repo.Recent(ctx, "", recentCommits)
	if err != nil {
		return err
	}
	shallow, err := f.repo.ShallowCommits()
	if err != nil {
		return err
	}
	req := DownloadRequest{Have: have, Shallow: shallow}
	for _, work := range f.missing {
		req.IDs = append(req.IDs, work.ID)
	}
	result, err := Download.Call(ctx, board, req)
	if err != nil || result.Bundle == nil {
		return err
	}
	return openBundle(result.Bundle, func(pack []byte) error { return f.repo.StorePack(ctx, pack) })
}
