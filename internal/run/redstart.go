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
	// turned says that they have all passed on that tree before, so the cause is outside the code.
	turned bool
	// rewrites, if set, is the refusal of a check that changes tracked files, with the work and without it.
	rewrites string
	// found is when they were seen to fail.
	found time.Time
	// looked is when the branch was last found where it was, and landed how many items had landed by then.
	looked time.Time
	landed int
}

// isBroken reports whether this cannot be test-first work, so that another run of the command would be wasted.
func (r *redStart) isBroken() bool { return r != nil && (r.turned || r.rewrites != "") }

func (r *redStart) cause() string {
	if r.isBroken() {
		return lease.CauseBrokenCheck
	}
	return lease.CauseRedStart
}

func (r *redStart) String() string {
	if r.rewrites != "" {
		return r.rewrites + "; it rewrites tracked files without the work too"
	}
	if r.turned {
		return fmt.Sprintf("the branch fails the check for %s at %.12s, though it passed there before",
			strings.Join(r.checks, ", "), r.commit)
	}
	return fmt.Sprintf(
		"the branch fails the check for %s at %.12s, before any of the work",
		strings.Join(r.checks, ", "),
		r.commit,
	)
}

// isFirst reports whether the command has yet to be told, and so gets one more attempt. A nil redStart is not.
func (r *redStart) isFirst(item *verbs.ShowResult) bool {
	if r == nil || r.isBroken() {
		return false
	}
	for _, attempt := range item.Attempts {
		if attempt.Cause == lease.CauseRedStart {
			return false
		}
	}
	return true
}

// recheckTurned is how often a run that lasts for ever sees whether a cause outside the code has gone.
const recheckTurned = 5 * time.Minute

// startChecks remembers what checks came to on the trees where work began.
type startChecks struct {
	mu   sync.Mutex
	last map[string]startCheck
}

// startCheck is the last run of a check on a tree.
type startCheck struct {
	began time.Time
	// rewrites says that it fails by changing tracked files.
	fails, rewrites bool
	// hasPassed says that this run or an earlier one passed, or the one that landed the tree.
	hasPassed bool
}

// answers reports whether the run can stand for one that begins at a given time. A check that has never passed on a
// tree is taken to fail for the code. Any other may follow a service or the date.
func (c startCheck) answers(asked time.Time) bool {
	return c.began.After(asked) || (c.fails && !c.hasPassed)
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
	if t.red.rewrites != "" {
		told.Message = t.red.String()
		return told
	}
	told.Message += "; " + t.red.String()
	if !t.red.isBroken() {
		told.Message += ", so either the work has yet to make it pass, or the branch is broken"
	}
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
	failed, rewrites := checkout.FailedChecks(failure), lease.HasReason(failure, checkout.CheckRewrites)
	if rewrites {
		failed = lease.AsError(failure).Details.Missing
	}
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
	red := &redStart{item: t.item, commit: start, checks: failed, turned: true, found: time.Now()}
	for _, id := range failed {
		check, found := file.Checks[id]
		if !found {
			check = t.stage.file.Checks[id]
		}
		ran, err := t.stage.checkAt(ctx, start, check)
		if !ran.fails || (rewrites && !ran.rewrites) || err != nil {
			return err
		}
		red.turned = red.turned && ran.hasPassed
	}
	if rewrites {
		red.rewrites = lease.AsError(failure).Message
	}
	t.red = red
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

// checkAt says what a check comes to on a commit now, after set-up. Jobs that ask together share a run.
func (w *Work) checkAt(ctx context.Context, commit string, check settings.Check) (startCheck, error) {
	if check.Run == "" {
		return startCheck{}, nil
	}
	asked := time.Now()
	landed, err := checkout.PassedAtLanding(ctx, w.Board, w.Repo, commit)
	if err != nil {
		return startCheck{}, err
	}
	tree, err := w.Repo.TreeOf(ctx, commit)
	if err != nil {
		return startCheck{}, err
	}
	w.starts.mu.Lock()
	defer w.starts.mu.Unlock()
	key := tree + " " + check.Run
	last := w.starts.last[key]
	if last.answers(asked) {
		return last, nil
	}
	ran, crowded, err := w.runAt(ctx, commit, check, false)
	if ran.fails && crowded && err == nil {
		if ran, _, err = w.runAt(ctx, commit, check, true); !ran.fails && err == nil {
			err = checkout.NoteClash(ctx, w.Repo, check.Run)
		}
	}
	if err != nil {
		return startCheck{}, err
	}
	ran.hasPassed = ran.hasPassed || last.hasPassed || slices.Contains(landed, checkout.CheckDigest(w.Setup, check.Run))
	if w.starts.last == nil {
		w.starts.last = map[string]startCheck{}
	}
	w.starts.last[key] = ran
	return ran, nil
}

// runAt also reports whether the check ran beside another.
func (w *Work) runAt(
	ctx context.Context, commit string, check settings.Check, alone bool,
) (result startCheck, crowded bool, err error) {
	result.began = time.Now()
	checker, err := checkout.NewFreshChecker(ctx, w.Repo, commit)
	if err != nil {
		return result, false, err
	}
	defer checker.Close()
	checker.Limit, checker.Alone = w.TimeLimit, alone
	var ran lease.Check
	if err = checker.SetUp(ctx, w.Setup); err == nil {
		ran, err = checker.Run(ctx, check)
	}
	switch {
	case ctx.Err() != nil:
		return result, false, context.Cause(ctx)
	case isSetupFailure(err) || checker.Overdue():
		return result, false, nil
	case lease.HasReason(err, checkout.CheckRewrites):
		result.fails, result.rewrites = true, true
		return result, false, nil
	}
	result.fails, result.hasPassed = ran.ExitStatus != 0, ran.ExitStatus == 0
	return result, checker.Crowded, err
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
// Time alone frees only finished work whose check has turned, and only in a run that lasts for ever: as these tries
// cost an item nothing, they would never end.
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
		mayHaveRecovered := red.turned && w.blame.forever && time.Since(red.found) > recheckTurned
		if start != "" || !onOffer(id) || mayHaveRecovered {
			forgot = true
			w.record(func(*WorkResult) { delete(w.red, id) })
		}
	}
	return forgot, nil
}
