package fleet

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/service"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
)

// A shell exits with these when it cannot run a command, or cannot find it.
const (
	exitNotExecutable = 126
	exitNotFound      = 127
)

const (
	unstartableHint = "see that the command is spelt right, installed and executable, and start again"
	redStartHint    = "repair the branch, and start again; the work is kept"
)

// redStart says that the checks which failed after a run also fail on the commit where the run began.
type redStart struct {
	item   *engine.ShowResult
	commit string
	checks []string
	// stuck says that the work cannot be moved to a newer start, so that one is no reason to run again.
	stuck bool
}

func (r *redStart) String() string {
	return "the branch fails the check for " + strings.Join(r.checks, ", ") + " at " + r.commit[:12] + ", before any of the work"
}

// checkoutState changes when a command commits, or touches a file that was clean.
func (j *Job) checkoutState(ctx context.Context) string {
	if j.checkout == nil {
		return ""
	}
	status, err := j.checkout.Status(ctx, git.Untracked)
	return fmt.Sprint(status, err)
}

// neverStarted reports whether a command that failed was not even started.
func (j *Job) neverStarted(ctx context.Context, cmd *exec.Cmd, failure error, before string) bool {
	if !j.atOnce || ctx.Err() != nil || service.IsLeaseGone(failure) {
		return false
	}
	status := cmd.ProcessState.ExitCode()
	return cmd.Process == nil || ((status == exitNotExecutable || status == exitNotFound) && j.checkoutState(ctx) == before)
}

// completeOrExcuse completes the item. Work whose start was red moves to the branch's newest state, which may be repaired.
func (j *Job) completeOrExcuse(ctx context.Context, item *engine.ShowResult) error {
	failure := j.complete(ctx)
	j.red = j.findRedStart(ctx, item, failure)
	if j.red != nil && j.catchUp(ctx) {
		failure = j.complete(ctx)
		j.red = j.findRedStart(ctx, item, failure)
	}
	if j.red == nil {
		return failure
	}
	excused := lease.AsError(failure)
	excused.Message += "; " + j.red.String()
	return excused
}

func (j *Job) catchUp(ctx context.Context) bool {
	if j.red.stuck {
		return false
	}
	defer j.watchLease(ctx, nil).Stop()
	moved := false
	start, err := j.newerStart(ctx, j.red)
	if start != "" {
		moved, err = j.tree.CatchUp(ctx, start, nil)
		j.red.stuck = !moved
	}
	if err != nil {
		j.warnings = append(j.warnings, "the work on "+j.ID()+" was not moved to the newest start: "+err.Error())
	}
	return moved
}

func (f *Fleet) newerStart(ctx context.Context, red *redStart) (string, error) {
	start, err := checkout.Clone{Board: f.Board, Repo: f.Repo, Into: f.Into}.Start(ctx, red.item)
	if err != nil {
		return "", err
	}
	if changed, err := f.Repo.Diff(ctx, red.commit, start.Commit, false); err != nil || len(changed) == 0 {
		return "", err
	}
	return start.Commit, nil
}

// findRedStart returns nil unless every check that failed is seen to fail on the run's start too.
func (j *Job) findRedStart(ctx context.Context, item *engine.ShowResult, failure error) *redStart {
	if failure == nil || j.checkout == nil {
		return nil
	}
	details := lease.AsError(failure).Details
	if !slices.ContainsFunc(details.Reasons, func(r lease.Reason) bool { return r.Code == checkout.CheckFailed }) {
		return nil
	}
	defer j.watchLease(ctx, nil).Stop()
	if j.TimeLimit > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, j.TimeLimit)
		defer cancel()
	}
	start := j.startingPoint(ctx)
	if start == "" {
		return nil
	}
	file, err := settings.At(ctx, j.checkout, start)
	if err != nil || slices.ContainsFunc(details.Missing, func(id string) bool { return file.Checks[id] == "" }) {
		return nil
	}
	checker, err := checkout.NewFreshChecker(ctx, j.Repo, start)
	if err != nil {
		return nil
	}
	defer checker.Close()
	if checker.SetUp(ctx, j.Setup) != nil {
		return nil
	}
	for _, id := range details.Missing {
		if check, err := checker.Run(ctx, file.Checks[id]); err != nil || check.ExitStatus == 0 {
			return nil
		}
	}
	return &redStart{item: item, commit: start, checks: details.Missing, stuck: j.tree == nil}
}

// startingPoint is the commit below all of the item's work. A shared checkout may hold the item's
// earlier runs, so there it is the newest commit that the remote's main branch has too.
func (j *Job) startingPoint(ctx context.Context) string {
	if j.tree != nil {
		return j.tree.Start()
	}
	known, err := checkout.KnownBranches(ctx, j.checkout)
	if err != nil || j.startCommit == "" || known.Tips[known.Main] == "" {
		return ""
	}
	start, err := j.checkout.MergeBase(ctx, j.startCommit, known.Tips[known.Main])
	if err != nil {
		return ""
	}
	return start
}

// excuse reports whether the job's failure is known not to be its item's, and records it if so.
func (j *Job) excuse() bool {
	d := &j.doubts
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case j.unstartable:
		d.unstartable = &Stalled{commandFailed("the command cannot be started, so no item is set aside: %s",
			text.Shorten(j.lastWords(), 300)).Hint(unstartableHint)}
	case lease.HasCode(j.failure, lease.CodeUsage):
		d.unstartable = &Stalled{j.failure}
	case j.red != nil:
		d.red[j.ID()] = j.red
	default:
		return false
	}
	return true
}

// excused returns the items that wait for the branch's repair, or why no item is to be tried.
func (d *doubts) excused() (map[string]*redStart, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.red), d.unstartable
}

// awaitRepair decides when only items with a red start are left, and returns nil if some are to be tried again.
// Time alone changes nothing: as these runs cost an item nothing, they would never end.
func (f *Fleet) awaitRepair(ctx context.Context, red map[string]*redStart) error {
	ids := slices.Sorted(maps.Keys(red))
	over := f.offOffer(ctx, ids)
	// One look at the branch serves all the items that began at one commit.
	newer := map[string]string{}
	for _, id := range ids {
		start, seen := newer[red[id].commit]
		if !seen && f.Worktree {
			start, _ = f.newerStart(ctx, red[id]) // A branch that cannot be read is not known to be repaired.
			newer[red[id].commit] = start
		}
		if start != "" && !red[id].stuck {
			over = append(over, id)
		}
	}
	if f.doubts.forget(over); len(over) > 0 {
		return nil
	}
	return &Stalled{commandFailed("%s, so no item is set aside (%s)", red[ids[0]], text.Shorten(strings.Join(ids, ", "), 300)).Hint(redStartHint)}
}
