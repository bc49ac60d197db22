package evidence

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"acop/internal/engine"
	"acop/internal/settings"
	"acop/internal/work/code"
	"acop/internal/work/worktree"
	"acop/lease"
)

// change works out what the commit changed for this item. It is nil where nothing is committed yet.
func (w Workspace) change(ctx context.Context, held *engine.HeldResult, file *settings.File) (*lease.Change, error) {
	repo, revision := code.Repo{Repo: w.Repo}, cmp.Or(w.Commit, "HEAD")
	change := &lease.Change{}
	var resolving sync.WaitGroup
	resolving.Go(func() { change.Branch = repo.Branch(ctx, revision) })
	change.Commit = repo.Resolve(ctx, revision)
	resolving.Wait()
	if change.Commit == "" && w.Commit != "" {
		return nil, lease.Errorf(lease.CodeUsage, "--commit %s names no commit in this repository", w.Commit)
	}
	if change.Commit == "" {
		return nil, nil
	}
	if err := worktree.CheckCommitted(ctx, repo); err != nil && w.Commit == "" {
		return nil, err
	}
	fork, published, err := w.fork(ctx, repo, change, held, file)
	if err != nil {
		return nil, err
	}
	if change.Base = fork; fork != change.Commit {
		if err := w.narrow(ctx, repo, change, held.Item.ID(), published); err != nil {
			return nil, err
		}
	}
	if change.Base != change.Commit {
		change.Files, err = repo.Diff(ctx, change.Base, change.Commit, true)
	}
	return change, err
}

// fork returns the commit at which the work left the main branch. published
// says that the work is on the remote's main branch already, among other people's.
func (w Workspace) fork(ctx context.Context, repo code.Repo, change *lease.Change, held *engine.HeldResult,
	file *settings.File,
) (fork string, published bool, err error) {
	if w.Base != "" {
		base := repo.Resolve(ctx, w.Base)
		if fork = repo.MergeBase(ctx, change.Commit, base); base == "" || fork == "" {
			return "", false, lease.Errorf(lease.CodeUsage, "--base %s names no commit that shares history with %.12s", w.Base, change.Commit)
		}
		return fork, false, nil
	}
	remote, local, err := repo.MainBranches(ctx, file.Gate.Base, change.Branch)
	if err != nil {
		return "", false, err
	}
	fork = repo.MergeBase(ctx, change.Commit, slices.Concat(remote, local)...)
	// A worktree's start counts unless the worker has taken in a newer main branch since.
	started := worktree.StartOf(ctx, repo, held.Item.ID(), change.Commit)
	if started != "" && (fork == "" || repo.IsAncestor(ctx, fork, started)) {
		return started, false, nil
	}
	if fork != "" && fork != change.Commit {
		return fork, false, nil
	}
	// The work is on the main branch itself, or there is none: it began where the claim did.
	published = fork != ""
	start := held.Grant.StartCommit
	if held.Earlier != nil {
		start = held.Earlier.Base
	}
	switch start = cmp.Or(started, start); {
	case start == change.Commit || (start != "" && repo.IsAncestor(ctx, start, change.Commit)):
		return start, published, nil
	case start == "" && !published && !repo.Shallow:
		return "", false, nil
	}
	return change.Commit, published, nil
}

// narrow leaves out the finished items on which this one is stacked.
func (w Workspace) narrow(ctx context.Context, repo code.Repo, change *lease.Change, id string, published bool) error {
	commits, err := repo.Log(ctx, change.Commit, slices.DeleteFunc([]string{change.Base}, func(base string) bool { return base == "" })...)
	if err != nil {
		return err
	}
	lookup := engine.TraceRequest{Cached: true}
	for _, commit := range commits {
		lookup.Commits, lookup.IDs = append(lookup.Commits, commit.ID), append(lookup.IDs, commit.Items...)
	}
	traced, err := engine.Trace.Call(ctx, w.Keeper, lookup)
	if err != nil {
		return err
	}
	mine, others := make([]bool, len(commits)), make([][]string, len(commits))
	for i, commit := range commits {
		owners := slices.Clone(traced.ByCommit[commit.ID])
		for _, named := range commit.Items {
			owners = append(owners, traced.ByID[named])
		}
		for _, owner := range owners {
			if other := traced.Items[owner]; owner == id {
				mine[i] = true
			} else if other != nil && other.Item.Completion != nil && len(other.Item.Completion.Change.Paths()) > 0 {
				others[i] = append(others[i], owner)
			}
		}
	}
	// A cut must leave all of this item's commits above it, and no merge, which would bring in other work.
	end := len(commits)
	for i, commit := range commits {
		if w.Base == "" && (len(others[i]) > 0 || published) && !slices.Contains(mine[i:], true) {
			change.Base, end = commit.ID, i
			break
		}
		if len(commit.Parents) > 1 {
			break
		}
	}
	change.Includes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(others[:end]...))))
	return nil
}
