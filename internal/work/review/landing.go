package review

import (
	"cmp"
	"context"
	"slices"

	"acop/internal/deadline"
	"acop/internal/engine"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/internal/work/code"
	"acop/lease"
)

// Landing looks for an item's change on the main branch, here and on the remote, and on the branch that the item targets.
func (clone) Landing(ctx context.Context, b *engine.Board, item *lease.Item) (string, error) {
	repo, change := code.Repo{Repo: b.Repo()}, item.Completion.Change
	if len(change.Files) == 0 {
		return "", nil
	}
	ctx, cancel := deadline.After(ctx, b.Options().Timeout)
	defer cancel()
	tips, err := branchTips(ctx, repo, item)
	if err != nil {
		return "", err
	}
	// A clone that has neither end of the change may be of another repository.
	absent := len(tips) > 0 && (repo.Resolve(ctx, change.Base) != "" || fetch(ctx, b, item) == nil)
	if files, err := repo.Diff(ctx, change.Base, change.Commit, false); err == nil {
		change = &lease.Change{Base: change.Base, Commit: change.Commit, Files: files}
	}
	for _, tip := range tips {
		tree, err := repo.Tree(ctx, tip)
		if err != nil {
			return "", err
		}
		seen := repo.Sight(ctx, change, tip, tree)
		if seen.Present {
			return tip, nil
		}
		absent = absent && repo.NeverHad(ctx, change, tip, seen)
	}
	if !absent {
		return "", ctx.Err()
	}
	return "", lease.Errorf(lease.CodeNotActionable, "the change of %s is not on the main branch, and consuming it could not be undone", item.ID()).
		Hint("merge it, and run: acop consume %s; if it went into another branch: acop consume --merged --head BRANCH", text.ShellWord(item.ID())).
		About(item.ID())
}

// branchTips returns the commits of the branches that the work may have gone into, the remote's first.
func branchTips(ctx context.Context, repo code.Repo, item *lease.Item) (tips []string, err error) {
	file, err := settings.Load(ctx, repo.Repo)
	if err != nil {
		return nil, err
	}
	names := []string{file.Gate.Base}
	if target := item.WorkItem.Branch; target != "" && target != item.Completion.Change.Branch {
		names = append(names, target)
	}
	for _, name := range names {
		// An unreachable remote leaves what this clone knows.
		tip, _ := repo.RemoteTip(ctx, cmp.Or(name, "HEAD"))
		if tip != "" && (repo.Resolve(ctx, tip) != "" || repo.Fetch(ctx, 1, tip) == nil) {
			tips = append(tips, tip)
		}
		remote, local, err := repo.MainBranches(ctx, name, "")
		if err != nil {
			return nil, err
		}
		tips = slices.Concat(tips, remote, local)
	}
	return slices.Compact(tips), nil
}
