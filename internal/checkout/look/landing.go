package look

import (
	"context"
	"slices"

	"acop/internal/checkout"
	"acop/internal/checkout/publish"
	"acop/internal/deadline"
	"acop/internal/engine"
	"acop/internal/gate"
	"acop/internal/git"
	"acop/internal/text"
	"acop/lease"
)

// Landing looks for an item's change on the main branch, here and on the remote, and on the branch that it targets.
// It refuses if all of them are sure to lack it.
func (clone) Landing(ctx context.Context, b *engine.Board, item *lease.Item) (string, error) {
	repo, change := b.Repo(), item.Completion.Change
	if len(change.Files) == 0 {
		return "", nil
	}
	ctx, cancel := deadline.After(ctx, b.Options().Timeout)
	defer cancel()
	tips, err := branchTips(ctx, repo, item)
	if err != nil || len(tips) == 0 {
		return "", err
	}
	// A clone that has neither end of the change may be of another repository.
	absent, err := repo.HasCommits(ctx, change.Base)
	if err != nil {
		return "", err
	}
	if !absent {
		err := fetch(ctx, b, item)
		if err != nil && !publish.IsUnavailable(err) {
			return "", err
		}
		absent = err == nil
	}
	merger := repo.Merger()
	defer merger.Close()
	for _, tip := range tips {
		found, err := checkout.Find(ctx, repo, merger, change, tip)
		if err != nil {
			return "", err
		}
		if found.State == checkout.Present {
			return tip, nil
		}
		absent = absent && found.State != checkout.Unknown
	}
	if !absent {
		return "", nil
	}
	return "", lease.Errorf(lease.CodeNotActionable,
		"the change of %s is not on the main branch, and consuming it could not be undone", item.ID()).
		Hint("merge it, and run: acop consume %s; if it went into another branch: acop consume --merged --head BRANCH",
			text.ShellWord(item.ID())).
		About(item.ID())
}

// BaseReviewed asks the gate about the commit below a change, against each branch that the work may go into.
func (clone) BaseReviewed(ctx context.Context, b *engine.Board, item *lease.Item) (bool, error) {
	base := item.Completion.Change.Base
	if base == "" {
		return true, nil
	}
	ctx, cancel := deadline.After(ctx, b.Options().Timeout)
	defer cancel()
	tips, err := branchTips(ctx, b.Repo(), item)
	if err != nil {
		return false, err
	}
	for _, tip := range tips {
		reviewed, err := gate.Reviewed(ctx, b.Repo(), b, tip, base)
		if reviewed || err != nil {
			return reviewed, err
		}
	}
	return false, nil
}

// branchTips returns the commits of the branches that the work may have gone into, the remote's first.
func branchTips(ctx context.Context, repo *git.Repo, item *lease.Item) ([]string, error) {
	known, err := checkout.KnownBranches(ctx, repo)
	if err != nil {
		return nil, err
	}
	own, err := checkout.ReadBranches(ctx, repo, "")
	if err != nil {
		return nil, err
	}
	remote, err := checkout.ReadBranches(ctx, repo, repo.Remote())
	if lease.HasCode(err, lease.CodeUnavailable) {
		remote = known // An unreachable remote leaves what this clone knows.
	} else if err != nil {
		return nil, err
	}
	if remote.Main == "" {
		remote = known
	}
	names := []string{remote.Main}
	if target := remote.Target(&item.WorkItem, ""); target != item.Completion.Change.Branch {
		names = append(names, target)
	}
	var tips []string
	for _, name := range names {
		for _, branches := range []*checkout.Branches{remote, known, own} {
			if tip := branches.Tips[name]; tip != "" && !slices.Contains(tips, tip) {
				tips = append(tips, tip)
			}
		}
	}
	here, err := repo.Present(ctx, tips)
	if err != nil || len(here) == len(tips) {
		return here, err
	}
	missing := slices.DeleteFunc(slices.Clone(tips), func(tip string) bool { return slices.Contains(here, tip) })
	if err := repo.FetchToDepth(ctx, 1, missing...); git.Aborted(err) {
		return nil, err
	}
	return repo.Present(ctx, tips)
}
