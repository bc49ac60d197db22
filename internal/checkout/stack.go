package checkout

import (
	"context"
	"errors"
	"slices"

	"acop/internal/git"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// footing returns the upstream work whose code an item starts from. Only an item that is ahead, or whose claim took
// on other work, gets unaccepted code.
func footing(item *verbs.ShowResult, upstream []*lease.Item) ([]*lease.Item, error) {
	for _, below := range upstream {
		if item.Ahead != nil && below.Status().Open() {
			refusal := lease.Errorf(lease.CodeNotActionable, "%s cannot start ahead any more, since %s is %s",
				item.WorkItem.ID, below.ID(), below.Status())
			refusal.Details.Blockers = []lease.Blocker{{Code: lease.BlockerDependency, DependsOn: below.ID()}}
			return nil, refusal.About(item.WorkItem.ID)
		}
	}
	return slices.DeleteFunc(upstream, func(below *lease.Item) bool {
		return !isUnlanded(below) || (item.Ahead == nil && len(item.StartsOn) == 0 && !below.Status().Delivered())
	}), nil
}

// IsOutdated reports whether work cannot go on because upstream work has been sent back.
func IsOutdated(err error) bool {
	return err != nil &&
		slices.ContainsFunc(
			lease.AsError(err).Details.Blockers,
			func(b lease.Blocker) bool { return b.DependsOn != "" },
		)
}

// Restack returns the commits between which a reviewer is to see a completed change. They are the change's own, unless
// it is built on a round that was sent back. Then the base is where the item would start now, and the commit is the
// change on top of that, as landing will apply it. A change that conflicts there keeps its commit.
func (c Clone) Restack(ctx context.Context, item *verbs.ShowResult) (base, commit string, err error) {
	change := item.Completion.Change
	start, err := c.Start(ctx, item)
	if _, waits := errors.AsType[*WaitError](err); waits {
		// The upstream work does not fit together, so only the branch is sure to hold nothing that was rejected.
		if start, err = c.target(ctx, &item.WorkItem); err != nil {
			return "", "", err
		}
		return start.Tip, change.Commit, nil
	}
	if err != nil {
		return "", "", err
	}
	if stale, err := c.holdsStaleUpstream(ctx, change.Base, start.Tip); !stale || err != nil {
		return change.Base, change.Commit, err
	}
	merger := c.Repo.Merger()
	defer merger.Close()
	merged, err := merger.Apply(ctx, change.Base, change.Commit, start.Commit)
	if err != nil || len(merged.Conflicts) > 0 {
		return start.Commit, change.Commit, err
	}
	commit, err = c.Repo.CommitTree(ctx, git.NewCommit{
		Tree: merged.Tree, Parents: []string{start.Commit}, Message: text.Line(item.WorkItem.Title) + "\n",
	})
	return start.Commit, commit, err
}
