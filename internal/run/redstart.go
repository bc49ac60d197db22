package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"acop/internal/checkout"
	"acop/internal/run/survey"
	"acop/internal/service"
	"acop/internal/settings"
	"acop/lease"
	"acop/verbs"
)

// redStart says that the checks which failed after a run also fail on the commit where the run began.
// That is so in test-first work, and when the branch is broken.
type redStart struct {
	item   *verbs.ShowResult
	commit string
	checks []string
	// looked is when the branch was last found where it was, and landed how many items had landed by then.
	looked time.Time
	landed int
}

func (r *redStart) String() string {
	return fmt.Sprintf(
		"the branch fails the check for %s at %.12s, before any of the work",
		strings.Join(r.checks, ", "),
		r.commit,
	)
}

// isFirst reports whether the command has yet to be told, and so gets one more attempt. A nil redStart is not.
func (r *redStart) isFirst(item *verbs.ShowResult) bool {
	if r == nil {
		return false
	}
	for _, attempt := range item.Attempts {
		if attempt.Cause == lease.CauseRedStart {
			return false
		}
	}
	return true
}

// startChecks remembers which checks fail on which trees, so that each is run there once.
type startChecks struct {
	mu    sync.Mutex
	fails map[string]bool
}

// completeOnNewestStart completes the item. Work whose start was red moves to the newest, which may be repaired.
func (t *workTask) completeOnNewestStart(ctx context.Context) error {
	failure := t.complete(ctx)
	if err := t.findRedStart(ctx, failure); err != nil || t.red == nil {
		return errors.Join(err, failure)
	}
	moved, err := t.catchUp(ctx)
	if err != nil {
		t.warnings = append(t.warnings, "the work on "+t.ID()+" was not moved to the newest start: "+err.Error())
	}
	if moved && err == nil {
		failure = t.complete(ctx)
		if err := t.findRedStart(ctx, failure); err != nil || t.red == nil {
			return errors.Join(err, failure)
		}
	}
	told := lease.AsError(failure)
	told.Message += "; " + t.red.String() + ", so either the work has yet to make it pass, or the branch is broken"
	return told
}

func (t *workTask) catchUp(ctx context.Context) (bool, error) {
	if t.dir == nil {
		return false, nil
	}
	start, err := t.stage.newerStart(ctx, t.red)
	if start == "" || err != nil {
		return false, err
	}
	return t.dir.CatchUp(ctx, start, t.superviseSetup(ctx))
}

// newerStart returns where an item would start today, or "" if that has the same files as its red start.
func (w *Work) newerStart(ctx context.Context, red *redStart) (string, error) {
	start, err := w.clone("").Start(ctx, red.item)
	if checkout.IsOutdated(err) {
		return "", nil // There is no newer start until the rework below is done.
	}
	if err != nil {
		return "", err
	}
	// Merging the upstream work again may make another commit of the same files.
	changed, err := w.Repo.Diff(ctx, red.commit, start.Commit, false)
	if len(changed) == 0 || err != nil {
		return "", err
	}
	return start.Commit, nil
}

// findRedStart sets red if every check that failed is seen to fail on the run's start too.
func (t *workTask) findRedStart(ctx context.Context, failure error) error {
	t.red = nil
	failed := checkout.FailedChecks(failure)
	if failed == nil || t.repo == nil {
		return nil
	}
	ctx, release := t.held.within(ctx)
	defer release()
	start, err := t.startingPoint(ctx)
	if start == "" || err != nil {
		return err
	}
	file, err := settings.At(ctx, t.repo, start)
	if err != nil {
		return nil // Nothing shows that the branch is to blame.
	}
	for _, id := range failed {
		check, found := file.Checks[id]
		if !found {
			check = t.stage.file.Checks[id]
		}
		if red, err := t.stage.failsAt(ctx, start, check); !red || err != nil {
			return err
		}
	}
	t.red = &redStart{item: t.item, commit: start, checks: failed}
	return nil
}

// startingPoint is the commit below all of the item's work. A shared checkout may hold the item's
// earlier runs, so there it is the newest commit that the remote's main branch has too.
func (t *workTask) startingPoint(ctx context.Context) (string, error) {
	if t.dir != nil {
		return t.dir.Start(), nil
	}
	known, err := checkout.KnownBranches(ctx, t.repo)
	if err != nil || t.startCommit == "" || known.Tips[known.Main] == "" {
		return "", err
	}
	return t.repo.MergeBase(ctx, t.startCommit, known.Tips[known.Main])
}

// failsAt reports whether a check is seen to fail on a commit, after set-up.
func (w *Work) failsAt(ctx context.Context, commit string, check settings.Check) (bool, error) {
	if check.Run == "" {
		return false, nil
	}
	passed, err := checkout.PassedAtLanding(ctx, w.Board, w.Repo, commit)
	if err != nil || slices.Contains(passed, checkout.CheckDigest(w.Setup, check.Run)) {
		return false, err
	}
	tree, err := w.Repo.TreeOf(ctx, commit)
	if err != nil {
		return false, err
	}
	w.starts.mu.Lock()
	defer w.starts.mu.Unlock()
	key := tree + " " + check.Run
	if fails, known := w.starts.fails[key]; known {
		return fails, nil
	}
	fails, crowded, err := w.runAt(ctx, commit, check, false)
	if fails && crowded && err == nil {
		if fails, _, err = w.runAt(ctx, commit, check, true); !fails && err == nil {
			err = checkout.NoteClash(ctx, w.Repo, check.Run)
		}
	}
	if err != nil {
		return false, err
	}
	if w.starts.fails == nil {
		w.starts.fails = map[string]bool{}
	}
	w.starts.fails[key] = fails
	return fails, nil
}

// runAt also reports whether the check ran beside another.
func (w *Work) runAt(
	ctx context.Context, commit string, check settings.Check, alone bool,
) (fails, crowded bool, err error) {
	checker, err := checkout.NewFreshChecker(ctx, w.Repo, commit)
	if err != nil {
		return false, false, err
	}
	defer checker.Close()
	checker.Limit, checker.Alone = w.TimeLimit, alone
	var ran lease.Check
	if err = checker.SetUp(ctx, w.Setup); err == nil {
		ran, err = checker.Run(ctx, check)
	}
	switch {
	case ctx.Err() != nil:
		return false, false, context.Cause(ctx)
	case isSetupFailure(err) || checker.Overdue():
		return false, false, nil
	case lease.HasCode(err, lease.CodeValidationRequired):
		return true, false, nil // It changes files there too.
	}
	return ran.ExitStatus != 0, checker.Crowded, err
}

// awaitRepair passes an item over until its branch has moved.
func (w *Work) awaitRepair(red *redStart) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.red == nil {
		w.red = map[string]*redStart{}
	}
	w.red[red.item.WorkItem.ID] = red
}

// forgetRepaired offers the items again whose branch has moved, and reports whether there were any.
// Time alone changes nothing: as these runs cost an item nothing, they would never end.
func (w *Work) forgetRepaired(ctx context.Context, board *survey.Snapshot, onOffer func(string) bool) (bool, error) {
	w.mu.Lock()
	waiting := maps.Clone(w.red)
	w.mu.Unlock()
	// One look at the branch serves all the items that began at one commit.
	newer, forgot := map[string]string{}, false
	progress := board.Counts.Landed*2 + len(board.Accepted)
	for id, red := range waiting {
		start, seen := newer[red.commit]
		if due := progress != red.landed || time.Since(red.looked) > retryOffers; !seen && due && w.Worktree {
			var err error
			if start, err = w.newerStart(ctx, red); service.IsUnanswered(err) {
				return forgot, err
			}
			newer[red.commit] = start
			red.looked, red.landed = time.Now(), progress
		}
		if start != "" || !onOffer(id) {
			forgot = true
			w.record(func(*WorkResult) { delete(w.red, id) })
		}
	}
	return forgot, nil
}
