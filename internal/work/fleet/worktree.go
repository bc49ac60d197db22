package fleet

import (
	"context"
	"fmt"

	"acop/internal/board"
	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/settings"
	"acop/lease"
)

func (j *Job) clone() checkout.Clone {
	return checkout.Clone{Board: j.Board, Repo: j.Repo, Agent: j.claim.Claim.Worker, Into: j.Into}
}

// enterWorktree returns what the command's environment needs there.
func (j *Job) enterWorktree(ctx context.Context, item *engine.ShowResult) ([]string, error) {
	run := &checkout.Run{
		ClaimID: j.lease.ClaimID, Push: j.Push, Evidence: j.Evidence, Setup: j.Setup, TimeLimit: j.TimeLimit,
		Checks: j.checks, CommitMessage: j.commitMessage,
	}
	tree, err := j.clone().Enter(ctx, item, run, j.supervise)
	if err != nil {
		return nil, err
	}
	item.Checkpoint = nil // The tree's notes say what became of it.
	j.tree, j.dir, j.checkout = tree, tree.Path, tree.Repo()
	j.warnings, tree.Warnings = append(j.warnings, tree.Warnings...), nil
	for _, note := range tree.Notes {
		j.Line(j.ID(), "acop: "+note)
	}
	var place settings.Location
	if direct := engine.Direct(j.Board); direct != nil {
		place = direct.Location()
	}
	return tree.GuardPushes(ctx, place.Remote, place.Ref)
}

// leaveWorktree lets go of the directory, and notes a push that went round the review.
func (j *Job) leaveWorktree(ctx context.Context) {
	if j.tree == nil {
		return
	}
	defer j.tree.Close()
	branch, commit, err := j.tree.PushedPast()
	if branch != "" {
		j.bypass = lease.Errorf(lease.CodeNotActionable, "the command for %s pushed commit %.12s to %s, past the review", j.ID(), commit, branch).
			Hint("look at that commit, and revert it if it should not be there")
	}
	if err == nil && j.failure == nil {
		err = j.tree.Leave(ctx)
	}
	if j.warnings = append(j.warnings, j.tree.Warnings...); err != nil {
		j.warnings = append(j.warnings, err.Error())
	}
}

// waitForLanding blocks the item before it releases it, so that no fleet claims it again for nothing.
func (j *Job) waitForLanding(ctx context.Context, wait *checkout.WaitError) {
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
		if unlanded, err := checkout.Unlanded(ctx, f.Board, []string{listed.ID}); err == nil && len(unlanded) == 0 {
			request := engine.UnblockRequest{ItemRequest: engine.ItemRequest{ID: listed.ID}, Code: board.BlockerUnlanded}
			_, err = engine.Unblock.Call(ctx, f.Board, request)
			resumed = resumed || err == nil
		}
	}
	return resumed
}
