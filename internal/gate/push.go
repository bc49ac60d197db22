package gate

import (
	"context"
	"slices"

	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/lease"
)

// Push is commits that this clone has just made on top of a branch, and is about to push.
type Push struct {
	Board  engine.Service
	Repo   *git.Repo
	Merger *git.Merger
	// Base is the branch's tip, and Settings are its settings.
	Base     string
	Settings *settings.File
	// Commits are the new ones, newest first, and Tree is that of the first.
	Commits []git.Commit
	Tree    string
	// IDs are the items behind the commits. This clone has their code.
	IDs []string
	// Running names the checks that the caller runs on the tree in any case.
	Running []string
}

// PushVerdict is the gate's answer on a [Push]. The gate passes if there are no reasons, and the checks pass.
type PushVerdict struct {
	Reasons []lease.Reason
	// Unchecked names the further checks that the caller must run, since an item requires them and has no valid run.
	Unchecked []string
}

// JudgePush judges as [Gate.Run] does, from what the caller knows already. It makes no connection, and reads the board
// as this clone last saw it: the write that goes with the push is judged by the owner's state.
func JudgePush(ctx context.Context, p Push) (PushVerdict, error) {
	s := &span{
		repo: p.Repo, merger: p.Merger, board: p.Board, settings: p.Settings, progress: func(string) {},
		base: p.Base, fork: p.Base, head: p.Tree, commits: p.Commits, merged: git.Merged{Tree: p.Tree}, offline: true,
	}
	found, err := s.judge(ctx, p.IDs, false)
	if err != nil {
		return PushVerdict{}, err
	}
	verdict := PushVerdict{Reasons: found.reasons}
	for _, t := range found.items {
		for _, required := range t.Item.Requirements {
			if slices.Contains(p.Running, required.ID) || slices.Contains(verdict.Unchecked, required.ID) {
				continue
			}
			why, err := s.whyUnchecked(ctx, t.Item, required.ID, found.items)
			if err != nil {
				return PushVerdict{}, err
			}
			if why != "" {
				verdict.Unchecked = append(verdict.Unchecked, required.ID)
			}
		}
	}
	return verdict, nil
}
