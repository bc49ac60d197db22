package fleet

import (
	"context"
	"fmt"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/work/code"
	"acop/internal/work/worktree"
)

func (j *Job) enterWorktree(ctx context.Context, item *engine.ShowResult) error {
	trees := worktree.Trees{Board: j.Board, Repo: code.Repo{Repo: j.Repo}, Agent: j.claim.Claim.Worker, Into: j.Into}
	tree, err := trees.Enter(ctx, item)
	if err != nil {
		return err
	}
	item.Checkpoint = nil // The tree's notes say what became of it.
	j.tree, j.warnings = tree, append(j.warnings, tree.Warnings...)
	for _, note := range tree.Notes {
		j.Line(j.ID(), "acop: "+note)
	}
	j.dir = tree.Path
	j.checkout, err = git.Discover(ctx, j.dir)
	return err
}

// waitForLanding blocks the item before it releases it, so that no fleet claims it again for nothing.
func (j *Job) waitForLanding(ctx context.Context, wait *worktree.WaitError) {
	subject := engine.ItemRequest{ID: j.ID(), Reason: "waits for its upstream work to land: " + wait.Reason}
	if _, j.failure = engine.Block.Call(ctx, j.Board, engine.BlockRequest{ItemRequest: subject, Code: board.BlockerUnlanded}); j.failure != nil {
		j.giveBack(ctx, false)
		return
	}
	if _, err := engine.Release.Call(ctx, j.Board, engine.ReleaseRequest{ClaimRef: j.ref(), Reason: subject.Reason}); err != nil {
		j.warnings = append(j.warnings, fmt.Sprintf("the claim on %s could not be released, and will lapse: %v", j.ID(), err))
	}
	j.failure, j.waits = wait.Refusal(j.ID()), true
}

// resumeLanded unblocks the items whose upstream work has all landed, and reports whether there were any.
// consume does that itself, except on a format 1 board or when it came just before the blocker.
func (f *Fleet) resumeLanded(ctx context.Context) (resumed bool) {
	blocked, err := engine.ListSeen(ctx, f.Board, engine.ListRequest{BlockerCode: board.BlockerUnlanded})
	if err != nil {
		return false
	}
	for _, listed := range blocked.WorkItems {
		if unlanded, err := worktree.Unlanded(ctx, f.Board, []string{listed.ID}); err == nil && len(unlanded) == 0 {
			request := engine.UnblockRequest{ItemRequest: engine.ItemRequest{ID: listed.ID}, Code: board.BlockerUnlanded}
			_, err = engine.Unblock.Call(ctx, f.Board, request)
			resumed = resumed || err == nil
		}
	}
	return resumed
}
