package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"acop/internal/agent"
	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/service"
	"acop/internal/settings"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

// writeTries is how often a write that ends a lease is made while the owner gives no answer.
const writeTries = 3

// workTask is the attempts under one claim.
type workTask struct {
	stage  *Work
	claim  *verbs.ClaimResult
	asked  time.Time
	mark   string
	unmark func()
	// startCommit is where the run's own checkout was at the claim.
	startCommit string

	*job
	// command makes the attempt under way, which began at startedAt.
	command   Command
	startedAt time.Time
	// conversation is a preset's, if it has one about the item.
	conversation *agent.Conversation
	// recorded says that the last attempt is on the board.
	recorded bool
	// item is the one read from which the task works.
	item *verbs.ShowResult
	// repo is where the command runs, if there is a repository. It is dir's, if the item has a worktree.
	repo *git.Repo
	dir  *checkout.Dir
	// began is when the command started, by the file system's clock. It is zero if it never did.
	began time.Time
	// summary is what a preset's agent said of its work, and message what it gave for the commit.
	summary, message string
	// red says that the checks which failed are failing where the work began too.
	red      *redStart
	warnings []string
}

func (t *workTask) ID() string { return t.claim.Claim.WorkItemID }

func (t *workTask) ref() engine.ClaimRef { return engine.ClaimRef{Ref: t.claim.Claim.ID} }

func (t *workTask) Run(interruptible context.Context) error {
	defer t.unmark()
	defer t.stage.blame.begin(t.ID())()
	w := t.stage
	t.job = w.newJob(interruptible, w.Repo, w.Name(), t.ID(), w.Streams)
	t.tab = w.marks.newTab(t.mark, t.claim.Claim.Worker, t.ID(), t.claim.Claim.ID)
	defer t.close()
	t.repo, t.timeLimit, t.startedAt = w.Repo, w.TimeLimit, t.claim.Claim.GrantedAt
	t.leaseID = t.claim.Claim.ID
	t.begin(t.claim.Budget)
	stop := t.keep(interruptible)
	defer stop()
	defer w.orders.follow(interruptible, w.Board, t.job)()

	failure := t.attempt(interruptible)
	// The claim must be completed or released, whatever has become of the run.
	ctx := context.WithoutCancel(interruptible)
	ended := t.conclude(ctx, failure, interruptible.Err() != nil)
	stop()
	if !t.recorded {
		t.pay(ctx, w.Board, t.claim.Claim.ID, t.newAttempt(ended.outcome))
	}
	t.leave(ctx, ended.outcome == lease.OutcomeDone)
	return t.report(ctx, ended)
}

func (t *workTask) keep(ctx context.Context) (stop func()) {
	w := t.stage
	terms := service.Lease{TTL: time.Duration(t.claim.TTLSeconds) * time.Second, Now: w.Patience.Now}
	id, ref := t.ID(), t.ref()
	t.held = &heldLease{itemID: id, afterRenewal: func(ctx context.Context) { t.checkpoint(ctx, false) }}
	t.held.renew = func(ctx context.Context) (left, ttl time.Duration, err error) {
		asked := time.Now()
		renewed, err := verbs.Renew.Call(ctx, w.Board, verbs.RenewRequest{ClaimRef: ref, Activity: t.latest()})
		if service.IsLeaseGone(err) && t.completedItself(ctx) {
			return 0, 0, nil // The command needs no lease to wind up.
		}
		if err != nil {
			return 0, 0, err
		}
		// The policy may have shortened it.
		now := service.Lease{TTL: time.Duration(renewed.TTLSeconds) * time.Second, Now: w.Patience.Now}
		return now.Left(renewed.Claim, asked), now.TTL, nil
	}
	return w.keeper.keep(ctx, t.held, terms.Left(t.claim.Claim, t.asked), terms.TTL, time.Since(t.asked))
}

// completedItself reports whether the item was completed under this claim, by the command or by a write with no answer.
func (t *workTask) completedItself(ctx context.Context) bool {
	item, err := verbs.Show.Call(ctx, t.stage.Board, verbs.ItemRequest{ID: t.ID()})
	return err == nil && t.hasCompleted(item)
}

func (t *workTask) hasCompleted(item *verbs.ShowResult) bool {
	return item.Completion != nil && item.Completion.ClaimID == t.claim.Claim.ID
}

// attempt returns nil if the item is completed.
func (t *workTask) attempt(ctx context.Context) (err error) {
	if t.item, err = verbs.ShowSeen(ctx, t.stage.Board, t.ID()); err != nil {
		return err
	}
	if err := t.checkRounds(); err != nil {
		return err
	}
	env := t.stage.shield
	if t.stage.Worktree {
		if env, err = t.enter(ctx); err != nil {
			return err
		}
		t.recall()
		// An earlier command may have finished the work, and been held up by something else.
		if done, err := t.completeFinished(ctx, "an earlier run has finished this work"); done || err != nil {
			return err
		}
		if done, err := t.regenerate(ctx); done || err != nil {
			return err
		}
	}
	for {
		failure := t.workOnce(ctx, env)
		if isUnheard(failure) {
			t.note("a message came too late for that run, so the command gets another")
		} else if !t.tryAgain(ctx, failure) {
			return failure
		}
		if err := t.startOver(ctx); err != nil {
			return err
		}
	}
}

// startOver prepares for another attempt under the same claim.
func (t *workTask) startOver(ctx context.Context) error {
	item, err := verbs.ShowSeen(ctx, t.stage.Board, t.ID())
	if err != nil {
		return err
	}
	t.item = item
	if t.dir == nil {
		return nil
	}
	t.item.Checkpoint, t.dir.Notes = nil, nil
	return t.dir.ClearFinished()
}

// workOnce runs the command, and completes the item if that is due.
func (t *workTask) workOnce(ctx context.Context, env []string) error {
	if err := t.runCommand(ctx, env); err != nil {
		return err
	}
	now, err := verbs.ShowSeen(ctx, t.stage.Board, t.ID())
	switch {
	case err != nil:
		return err
	case t.hasCompleted(now):
		return nil
	case t.question(now) != "":
		return errors.New("it has asked a question")
	}
	if t.dir != nil {
		if err := t.dir.MarkFinished(t.summary, t.message); err != nil {
			return err
		}
	}
	return t.completeOnNewestStart(ctx)
}

// exhausted says that an item is to go to a person without another run.
type exhausted struct{ reason string }

func (e *exhausted) Error() string { return e.reason }

func (t *workTask) checkRounds() error {
	sentBack, conflicts := timesRejected(t.item), timesConflicted(t.item)
	// A person who has unblocked it asks for one more round.
	wasSetAside := slices.ContainsFunc(t.item.Attempts, func(attempt lease.Attempt) bool { return attempt.SetAside })
	switch {
	case !t.stage.Claim.Next || wasSetAside:
	case isConflictRound(t.item) && conflicts >= maxConflicts:
		return &exhausted{fmt.Sprintf("Set aside for a person: its work conflicted %d times", conflicts)}
	case !isConflictRound(t.item) && sentBack >= t.stage.MaxRounds:
		return &exhausted{fmt.Sprintf("Set aside for a person: its work was sent back %d times", sentBack)}
	}
	return nil
}

// enter returns what the command's environment needs in the item's worktree.
func (t *workTask) enter(ctx context.Context) ([]string, error) {
	w := t.stage
	terms := &checkout.Run{
		ClaimID: t.claim.Claim.ID, Push: w.Push, Evidence: w.Evidence, Setup: w.Setup, TimeLimit: w.TimeLimit,
		Landing: w.landsHere, Checks: w.file.Checks, CommitMessage: w.file.Fleet.CommitMessage,
	}
	dir, err := w.clone(t.claim.Claim.Worker).Enter(ctx, t.item, terms, t.superviseSetup(ctx))
	if err != nil {
		return nil, err
	}
	t.held.mu.Lock()
	t.dir, t.repo = dir, dir.Repo()
	t.held.mu.Unlock()
	t.item.Checkpoint = nil // The directory's notes say what became of it.
	for _, note := range dir.Notes {
		w.View.Output(w.Name(), t.ID(), "acop: "+note)
	}
	var place settings.Location
	if direct := engine.Direct(w.Board); direct != nil {
		place = direct.Location()
	}
	return dir.GuardPushes(ctx, place.Remote, place.Ref)
}

func (t *workTask) superviseSetup(ctx context.Context) checkout.Supervisor {
	return t.setUp(ctx, t.identity()...)
}

func (t *workTask) identity() []string {
	claim := t.claim.Claim
	return []string{
		"ACOP_WORK_ITEM=" + t.ID(), "ACOP_CLAIM=" + claim.ID, "ACOP_AGENT=" + claim.Worker,
		fmt.Sprint("ACOP_FENCING_TOKEN=", t.claim.FencingToken),
	}
}

func (t *workTask) workspace(ctx context.Context) checkout.Workspace {
	w := t.stage
	w.mu.Lock()
	defer w.mu.Unlock()
	return checkout.Workspace{
		Board:       w.Board,
		Keeper:      w.Board,
		Repo:        t.repo,
		Dir:         t.dir,
		Push:        w.Push,
		ToBranch:    w.toBranches,
		Uncommitted: true,
		Unattended:  true,
		Kept:        true,
		Setup:       w.Setup,
		TimeLimit:   w.TimeLimit,
		Supervise:   t.superviseSetup(ctx),
		Progress:    t.checking,
	}
}

// checking takes a line of progress from the checks.
func (t *workTask) checking(line string) {
	t.stage.View.Progress(t.stage.Name(), t.ID(), line)
	if line != "" {
		t.reach(lease.StageChecks, line)
	}
}

func (t *workTask) newAttempt(outcome lease.Outcome) *lease.Attempt {
	return &lease.Attempt{
		Stage: lease.StageWork, StartedAt: t.startedAt, Outcome: outcome, Usage: t.used(), NoCommand: !t.hasRun(),
	}
}

// complete runs the checks, and hands the work over. The checks end with a signal, or with the lease.
func (t *workTask) complete(interruptible context.Context) (err error) {
	ctx, release := t.held.within(interruptible)
	defer release()
	t.reach(lease.StageChecks, "checking the work, and handing it in")
	req := verbs.CompleteRequest{ClaimRef: t.ref(), Summary: t.summary, Attempt: t.newAttempt(lease.OutcomeDone)}
	if t.mayRunAgain() {
		req.Heard = new(t.heard())
	}
	for _, required := range t.claim.Requirements {
		if slices.Contains(t.stage.Evidence, required.ID) {
			req.Evidence = append(req.Evidence, required.ID)
		}
	}
	for range writeTries {
		var done *verbs.ClaimResult
		err = withNextLease(ctx, func(ctx context.Context) (err error) {
			done, err = t.workspace(interruptible).Complete(ctx, req)
			return err
		})
		if err == nil {
			t.recorded = true
			t.stage.record(func(r *WorkResult) { r.noteClaim(done, t.stage.single()) })
			t.warnings = append(t.warnings, done.Warnings...)
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !service.IsUnanswered(err) && !t.turnToBranches(err) {
			break
		}
	}
	return err
}

// turnToBranches reports whether a refusal is that of a host which takes only branches, for the first time.
func (t *workTask) turnToBranches(err error) bool {
	w := t.stage
	refusal, refused := errors.AsType[*engine.RefRefusal](err)
	direct := engine.Direct(w.Board)
	if !refused || direct == nil || strings.HasPrefix(refusal.Ref, "refs/heads/") {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.toBranches = strings.HasPrefix(direct.Location().Ref, "refs/heads/")
	return w.toBranches
}

// completeFinished completes work that needs no further run. It reports false if the command has to run.
func (t *workTask) completeFinished(ctx context.Context, why string) (done bool, err error) {
	summary, finished := t.dir.Finished()
	if !finished {
		return false, nil
	}
	t.summary = summary
	heard := toldBeforeLastRun(t.item)
	t.briefed(heard)
	t.stage.View.Output(t.stage.Name(), t.ID(), "acop: "+why)
	failure := t.completeOnNewestStart(ctx)
	if !lease.HasCode(failure, lease.CodeValidationRequired) && !isUnheard(failure) {
		return failure == nil, failure
	}
	if t.red.isBroken() && len(heard) == len(t.item.Told) {
		return false, failure // The command can do nothing about it, unless a person has told it something.
	}
	t.red = nil
	t.dir.Notes = append(t.dir.Notes, "The work that is here could not be completed: "+failure.Error())
	return false, t.dir.ClearFinished()
}

// toldBeforeLastRun returns the messages that were in the brief of the item's last run. It may have missed later ones.
func toldBeforeLastRun(item *verbs.ShowResult) []lease.Entry {
	var began time.Time
	for _, attempt := range item.Attempts {
		if attempt.Stage == lease.StageWork {
			began = attempt.StartedAt
		}
	}
	return slices.DeleteFunc(slices.Clone(item.Told), func(message lease.Entry) bool {
		return message.CreatedAt.After(began)
	})
}

// checkpoint publishes the task's work, if publishing is on.
func (t *workTask) checkpoint(ctx context.Context, uncommitted bool) {
	w := t.stage
	t.held.mu.Lock()
	repo, entered, ttl := t.repo, t.dir != nil, t.held.ttl
	t.held.mu.Unlock()
	if w.Worktree && !entered {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, ttl)
	defer cancel()
	workspace := checkout.Workspace{Board: w.Board, Keeper: w.Board, Repo: repo, Push: w.Push}
	warnings, err := workspace.Checkpoint(ctx, verbs.RenewRequest{ClaimRef: t.ref()}, uncommitted)
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) && !service.IsLeaseGone(err) {
		warnings = append(warnings, "no checkpoint was published: "+err.Error())
	}
	for _, warning := range warnings {
		w.View.Output(w.Name(), t.ID(), "acop: "+warning)
	}
}

// leave lets go of the directory, and notes a push that went round the review.
func (t *workTask) leave(ctx context.Context, completed bool) {
	if t.dir == nil {
		return
	}
	defer t.dir.Close()
	if err := t.remember(); err != nil {
		t.warnings = append(t.warnings, "the agent's conversation cannot be resumed: "+err.Error())
	}
	branch, commit, err := t.dir.PushedPast()
	if branch != "" {
		bypass := lease.Errorf(lease.CodeNotActionable, "the command for %s pushed commit %.12s to %s, past the review",
			t.ID(), commit, branch).Hint("look at that commit, and revert it if it should not be there")
		t.stage.View.Event(ui.ToneBad, t.ID(), bypass.Message)
		t.stage.record(func(*WorkResult) { t.stage.bypass = cmp.Or(t.stage.bypass, error(bypass)) })
	}
	if err == nil && completed {
		err = t.dir.Leave(ctx)
	}
	if t.warnings = append(t.warnings, t.dir.Warnings...); err != nil {
		t.warnings = append(t.warnings, err.Error())
	}
}
