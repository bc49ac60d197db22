package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"acop/internal/agent"
	"acop/internal/checkout"
	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/process/started"
	"acop/internal/service"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

// The files that a review command gets.
const (
	briefFile   = "brief.txt"
	patchFile   = "change.patch"
	verdictFile = "verdict.txt"
	// handedInFile is where acop accept and acop reject leave their verdict.
	handedInFile = "handed-in.txt"
)

// reviewTask is one run of the command under one lease.
type reviewTask struct {
	stage  *Review
	taken  *verbs.ReviewResult
	asked  time.Time
	mark   string
	unmark func()

	*job
	command Command
	// recorded says that the attempt is on the board.
	recorded bool
	// files is the directory of the brief, the patch and the verdict.
	files    string
	hasSince bool
	// documents is the part of the brief about the documents of the plan.
	documents string
	// base, if set, replaces that of the change, which holds a round that was sent back.
	base string
	// answered says that the command ran to a successful end.
	answered bool
	// leftToPerson says that the command's acceptance is not enough.
	leftToPerson bool
	warnings     []string
}

func (t *reviewTask) ID() string { return t.taken.WorkItem.ID }

func (t *reviewTask) file(name string) string { return filepath.Join(t.files, name) }

func (t *reviewTask) Run(interruptible context.Context) error {
	defer t.unmark()
	defer t.stage.blame.begin(t.ID())()
	r := t.stage
	t.job = r.newJob(interruptible, r.Repo, r.Name(), t.ID(), r.Streams)
	t.tab = r.marks.newTab(t.mark, t.taken.Review.Reviewer, t.ID(), t.taken.ReviewID)
	defer t.close()
	t.timeLimit, t.leaseID = r.TimeLimit, t.taken.ReviewID
	t.begin(t.taken.Budget)
	t.briefed(t.taken.Told)
	defer t.keep(interruptible)()
	defer r.orders.follow(interruptible, r.Board, t.job)()
	ctx := context.WithoutCancel(interruptible)

	verdict, failure := t.attempt(interruptible)
	if failure != nil {
		// A write may have arrived although its answer did not.
		verdict = t.onBoard(ctx)
	}
	switch {
	case verdict.Verdict != "":
		failure = nil
	case verdict.WorkItem.Status != lease.Completed:
		failure = t.overtaken()
	default:
		failure = t.release(ctx, &verdict, failure, interruptible.Err() != nil)
	}
	if !t.recorded {
		outcome := lease.OutcomeInterrupted
		if failure == nil {
			outcome = lease.OutcomeDone
		}
		t.pay(ctx, r.Board, t.taken.ReviewID, t.newAttempt(outcome))
	}
	return t.report(ctx, verdict, failure)
}

// keep renews the review on the schedule of a claim.
func (t *reviewTask) keep(ctx context.Context) (stop func()) {
	r := t.stage
	left := func(review lease.Review, asked time.Time) (left, ttl time.Duration) {
		terms := service.Lease{TTL: time.Duration(review.TTLSeconds) * time.Second, Now: r.Patience.Now}
		return terms.Left(lease.Claim{ExpiresAt: review.ExpiresAt}, asked), terms.TTL
	}
	t.held = &heldLease{itemID: t.ID(), renew: func(ctx context.Context) (time.Duration, time.Duration, error) {
		asked := time.Now()
		renewed, err := verbs.Review.Call(
			ctx,
			r.Board,
			verbs.ReviewRequest{ID: t.ID(), ReviewID: t.taken.ReviewID, Renew: true, Activity: t.latest()},
		)
		if service.IsNotActionable(err) {
			err = t.overtaken()
		}
		if service.IsLeaseGone(err) && t.onBoard(ctx).Verdict != "" {
			return 0, 0, nil // A command that has given its verdict needs no lease to wind up.
		}
		if err != nil {
			return 0, 0, err
		}
		remaining, ttl := left(renewed.Review, asked)
		return remaining, ttl, nil
	}}
	remaining, ttl := left(t.taken.Review, t.asked)
	return r.keeper.keep(ctx, t.held, remaining, ttl, time.Since(t.asked))
}

func (t *reviewTask) overtaken() error {
	return lease.Errorf(lease.CodeClaimRevoked, "somebody else decided on %s during this review", t.ID()).
		Hint("acop status").About(t.ID())
}

// attempt runs the command, and records the verdict that it has written.
func (t *reviewTask) attempt(ctx context.Context) (_ Verdict, err error) {
	if t.files, err = os.MkdirTemp("", "acop-review-"); err != nil {
		return Verdict{}, err
	}
	defer func() { _ = os.RemoveAll(t.files) }()
	if kept, found := t.stage.unrecorded.Load(t.ID()); found {
		given := kept.(givenVerdict)
		return t.decide(ctx, given.verdict, given.reason)
	}
	if t.taken.Completion.ChangeUnknown {
		const reason = "it was completed out of sight of its checkout, so only a person can accept it"
		return Verdict{}, t.leaveToPerson(ctx, holdUnseen, reason)
	}
	var awake bool
	if t.command, awake = t.stage.command(); !awake {
		return Verdict{}, errResting(t.stage.Command)
	}
	dir, err := t.prepare(ctx)
	if dir != nil {
		defer dir.Discard()
	}
	if isSetupFailure(err) && t.breaksSetup(ctx) {
		return t.decide(
			ctx,
			agent.Reject,
			fmt.Sprintf("The set-up command `%s` passes before this change, and fails with it.\n%s",
				t.stage.Setup, t.output.tail.String()),
		)
	}
	if err != nil {
		return Verdict{}, err
	}
	if err := t.useBaseSettings(ctx, dir); err != nil {
		return Verdict{}, err
	}
	if err := t.writeBrief(ctx, dir); err != nil {
		return Verdict{}, err
	}
	given, err := t.ask(ctx, dir)
	if err == nil && given.verdict == agent.Accept {
		err = t.leaveSettingsToPerson(context.WithoutCancel(ctx))
	}
	if err != nil {
		return Verdict{}, err
	}
	return t.decide(ctx, given.verdict, given.reason)
}

// writeBrief describes the work, which is in dir if it has a commit.
func (t *reviewTask) writeBrief(ctx context.Context, dir *checkout.Dir) (err error) {
	place := t.files
	if dir != nil {
		place = dir.Path
	}
	if t.documents, err = describeDocuments(ctx, t.stage.Board, t.taken.Artifacts, place, t.files); err != nil {
		return err
	}
	brief := agent.ReviewBrief(t.taken, t.patches(), t.file(verdictFile)) + t.documents
	return os.WriteFile(t.file(briefFile), []byte(brief), 0o600)
}

// prepare writes the patch, and returns a directory with the commit, if there is one.
func (t *reviewTask) prepare(ctx context.Context) (*checkout.Dir, error) {
	commit, err := t.writePatch(ctx)
	if err != nil {
		return nil, err
	}
	if t.hasSince, err = t.writeSince(ctx); err != nil {
		return nil, err
	}
	if commit == "" {
		return nil, nil
	}
	if commit, err = t.restack(ctx, commit); err != nil {
		return nil, err
	}
	return t.checkOut(ctx, commit)
}

// breaksSetup reports whether set-up passes before the change, and then fails with it again. An outage does neither.
func (t *reviewTask) breaksSetup(ctx context.Context) bool {
	change := t.taken.Completion.Change
	try := func(commit string) error {
		dir, err := t.checkOut(ctx, commit)
		if dir != nil {
			dir.Discard()
		}
		return err
	}
	if !change.HasCode() || try(change.Base) != nil {
		return false
	}
	err := try(change.Commit)
	return isSetupFailure(err) && ctx.Err() == nil
}

// checkOut returns a directory with a commit, also if the set-up command has failed there.
func (t *reviewTask) checkOut(ctx context.Context, commit string) (*checkout.Dir, error) {
	dir, err := checkout.Scratch(ctx, t.stage.Repo, commit)
	if err != nil {
		return nil, err
	}
	t.warnings = append(t.warnings, dir.Warnings...)
	if change := t.taken.Completion.Change; change.HasCode() {
		dir.Base = change.Base
	}
	err = dir.SetUp(ctx, t.stage.Setup, t.setUp(ctx, "ACOP_WORK_ITEM="+t.ID()))
	// Only the command gives a verdict.
	return dir, errors.Join(err, os.RemoveAll(t.file(verdictFile)), os.RemoveAll(t.file(handedInFile)))
}

func (t *reviewTask) patches() (paths agent.Patches) {
	if t.taken.Completion.Change.HasCode() {
		paths.Whole = t.file(patchFile)
	}
	if t.hasSince {
		paths.Since = t.file(sinceFile)
	}
	return paths
}

// writePatch streams the patch to its file, and returns the commit to check out, or "".
func (t *reviewTask) writePatch(ctx context.Context) (commit string, err error) {
	r, change := t.stage, t.taken.Completion.Change
	patch, err := os.OpenFile(t.file(patchFile), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, patch.Close()) }()
	if change == nil {
		return r.Repo.Head, nil
	}
	item := &lease.Item{WorkItem: t.taken.WorkItem, Facts: lease.Facts{Completion: t.taken.Completion}}
	_, err = publish.Fetch(ctx, r.Board, r.Repo, publish.Completed(item)...)
	switch {
	case change.Base == change.Commit && lease.HasCode(err, lease.CodeRecordNotFound):
		return r.Repo.Head, nil
	case change.Base == change.Commit || err != nil:
		return change.Commit, err
	}
	return change.Commit, r.Repo.WritePatch(ctx, patch, change.Base, change.Commit)
}

func (t *reviewTask) runCommand(ctx context.Context, dir *checkout.Dir) (err error) {
	command := t.command
	defer func() {
		if asUnavailable(err) == nil {
			t.stage.rests.served(command, time.Now())
		}
	}()
	c := &call{command: command, dir: t.files, files: t.files}
	if dir != nil {
		c.dir = dir.Path
	}
	c.env = append(append(environ(c.dir), t.identity()...), "ACOP_WORK_ITEM="+t.ID(), "ACOP_BRIEF="+t.file(briefFile),
		"ACOP_DIFF="+t.file(patchFile), "ACOP_VERDICT="+t.file(verdictFile))
	c.env = started.Without(c.env, "ACOP_DIFF_SINCE")
	if t.hasSince {
		c.env = append(c.env, "ACOP_DIFF_SINCE="+t.file(sinceFile))
	}
	place, release, err := checkout.JobEnv(dir, t.stage.Repo, "")
	if err != nil {
		return err
	}
	defer release()
	c.env = append(c.env, place...)
	t.openTab(t.newAttempt(lease.OutcomeInterrupted))
	if command.Preset != nil {
		c.env = started.Anonymous(c.env)
		return t.askPreset(ctx, c)
	}
	c.env = t.powers().Environ(c.env)
	_, err = t.invoke(ctx, c)
	return err
}

// askPreset writes the verdict file from the agent's final answer, since a reviewer's sandbox lets it write nothing.
func (t *reviewTask) askPreset(ctx context.Context, c *call) error {
	patch, err := readShown(t.patches().Whole)
	if err != nil {
		return err
	}
	since, err := readShown(t.patches().Since)
	if err != nil {
		return err
	}
	prompt := c.command.Preset.ReviewPrompt(agent.DescribeWork(t.taken, t.patches())+t.documents, patch, since)
	c.turn, c.again = agent.Turn{Prompt: prompt, Review: true}, agent.ReviewAgain
	answer, err := t.invoke(ctx, c)
	if err == nil {
		t.stopUnpriced(c.command, &t.stage.blame)
	}
	// Only the answer is a verdict, and no file that the agent or its tools have written.
	if err := os.RemoveAll(t.file(verdictFile)); err != nil {
		return err
	}
	if err != nil {
		return err
	}
	verdict, found := answer.Verdict()
	if !found {
		return commandFailed("the answer of %s does not end with VERDICT: accept or VERDICT: reject", c.command.name())
	}
	return os.WriteFile(t.file(verdictFile), []byte(verdict), 0o600)
}

// identity lets the command act as the holder of this lease, from another directory.
func (t *reviewTask) identity() []string {
	env := []string{"ACOP_AGENT=" + t.taken.Review.Reviewer, "ACOP_REVIEW=" + t.taken.ReviewID, "ACOP_CLAIM="}
	direct := engine.Direct(t.stage.Board)
	if direct == nil {
		return env
	}
	key := cmp.Or(direct.Options().KeyFile, os.Getenv("ACOP_KEY"))
	if key == "" {
		return env
	}
	if absolute, err := filepath.Abs(key); err == nil {
		if _, err := os.Stat(absolute); err == nil {
			key = absolute
		}
	}
	return append(env, "ACOP_KEY="+key)
}

func (t *reviewTask) newAttempt(outcome lease.Outcome) *lease.Attempt {
	return &lease.Attempt{
		Stage:     lease.StageReview,
		StartedAt: t.stage.Patience.Now().Add(-time.Since(t.asked)),
		Outcome:   outcome,
		Usage:     t.used(),
		NoCommand: !t.hasRun(),
	}
}

// givenVerdict is what a command has answered.
type givenVerdict struct{ verdict, reason string }

// decide records a verdict under this lease. Asking again is safe, since the first verdict ends the lease. The verdict
// has cost a run, so it waits out an outage for as long as the lease lasts.
func (t *reviewTask) decide(interruptible context.Context, verdict, reason string) (decided Verdict, err error) {
	ctx := context.WithoutCancel(interruptible)
	defer func() {
		t.stage.unrecorded.Delete(t.ID())
		if err != nil && !isItemsCode(lease.AsError(err).Code) {
			t.stage.unrecorded.Store(t.ID(), givenVerdict{verdict, reason})
		}
	}()
	for try := 0; ; try++ {
		err = withNextLease(ctx, func(ctx context.Context) (err error) {
			decided, err = t.write(ctx, verdict, reason)
			return err
		})
		t.recorded = err == nil
		if lease.HasCode(err, lease.CodeGateBlocked) || lease.HasReason(err, verbs.ReasonHiddenBase) {
			// Another review would meet the same gate.
			refusal := lease.AsError(err)
			why := strings.TrimSuffix("its review accepts, but "+refusal.Message+"; "+refusal.Details.Hint, "; ")
			return Verdict{}, t.leaveToPerson(ctx, holdGate, why)
		}
		left, _ := t.held.timeLeft()
		if !service.IsUnanswered(err) || left <= 0 {
			return decided, err
		}
		if service.Sleep(interruptible, min(backOff(glance, try), longestPoll)) != nil {
			return decided, err
		}
	}
}

func (t *reviewTask) write(ctx context.Context, verdict, reason string) (Verdict, error) {
	board, attempt := t.stage.Board, t.newAttempt(lease.OutcomeDone)
	if verdict == agent.Accept {
		accepted, err := verbs.Accept.Call(ctx, board, verbs.AcceptRequest{
			ID:       t.ID(),
			Notes:    reason,
			ClaimID:  t.taken.Completion.ClaimID,
			ReviewID: t.taken.ReviewID,
			Attempt:  attempt,
			Heard:    new(t.heard()),
		})
		if err != nil {
			return Verdict{}, err
		}
		t.warnings = append(t.warnings, accepted.Warnings...)
		return Verdict{WorkItem: accepted.WorkItem, Verdict: verdict, Reason: reason}, nil
	}
	rejected, err := verbs.Reject.Call(ctx, board, verbs.RejectRequest{
		ID: t.ID(), Reason: reason, ReviewID: t.taken.ReviewID, Attempt: attempt,
	})
	if err != nil {
		return Verdict{}, err
	}
	t.warnings = append(t.warnings, rejected.Warnings...)
	return Verdict{WorkItem: rejected.WorkItem, Verdict: verdict, Reason: reason, Successor: rejected.Successor.ID}, nil
}

// onBoard returns the item as it stands, with any verdict that the board has from this reviewer.
func (t *reviewTask) onBoard(ctx context.Context) Verdict {
	board := t.stage.Board
	shown, err := verbs.Show.Call(ctx, board, verbs.ItemRequest{ID: t.ID()})
	if err != nil {
		return Verdict{WorkItem: t.taken.WorkItem}
	}
	found, reviewer := Verdict{WorkItem: shown.WorkItem}, t.taken.Review.Reviewer
	if shown.Acceptance != nil && shown.Acceptance.Agent == reviewer {
		found.Verdict, found.Reason = agent.Accept, shown.Acceptance.Notes
	}
	if shown.Acceptance == nil && shown.SupersededBy != "" {
		next, err := verbs.ShowSeen(ctx, board, shown.SupersededBy)
		if err == nil && next.WorkItem.Producer == reviewer {
			found.Verdict, found.Reason, found.Successor = agent.Reject, shown.Reason, shown.SupersededBy
		}
	}
	return found
}

// release gives the review back, and returns the failure as a person is to read it.
// A command that answered with no verdict counts against the item. One that failed may be at fault itself.
func (t *reviewTask) release(ctx context.Context, verdict *Verdict, cause error, interrupted bool) error {
	r, arg := t.stage, text.ShellWord(t.ID())
	failure := new(*lease.AsError(cause))
	req := verbs.ReviewRequest{
		ID:       t.ID(),
		ReviewID: t.taken.ReviewID,
		Release:  true,
		Attempt:  t.newAttempt(lease.OutcomeFailed),
	}
	switch {
	case interrupted || isInterrupted(cause) || service.IsLeaseGone(cause) || isUnheard(cause):
		req.Attempt.Outcome = lease.OutcomeInterrupted
	case asUnavailable(cause) != nil || isUnstartable(cause) || isDenied(cause) || isSetupFailure(cause) ||
		!isItemsCode(failure.Code):
		req.Attempt.Outcome = lease.OutcomeUnavailable
	default:
		req.Attempt.Pending = r.Loop && !t.answered
		req.Undecided = strings.TrimSpace(failure.Message + "\n" + t.output.tail.String())
	}
	if resting := asUnavailable(cause); resting != nil && r.Loop {
		r.rest(resting, r.fallback, &r.blame)
	}
	req.Attempt.Rest = r.rests.after(cause)
	released, err := verbs.Review.Call(ctx, r.Board, req)
	t.recorded = err == nil
	switch {
	case service.IsLeaseGone(err):
		failure = lease.AsError(err)
	case err != nil:
		t.warnings = append(
			t.warnings,
			fmt.Sprintf("the review of %s could not be released, and will lapse: %v", t.ID(), err),
		)
	case t.leftToPerson:
		verdict.SetAside = true
	case released.Review.SetAside():
		verdict.SetAside = true
		failure = failure.Hint("it waits for a person; read acop notes %s, then accept or reject it", arg)
	case failure.Details.Hint == "":
		failure = failure.Hint("nothing was decided, and the review is on offer again: acop show %s", arg)
	}
	switch {
	case asUnavailable(cause) != nil || isPause(cause) || isUnheard(cause):
	case isDenied(cause):
		r.blame.stop(cause)
	case req.Attempt.Pending:
		r.blame.suspect(t.ID(), t.output.lastWords(failure))
	case isUnstartable(cause) && !isSetupFailure(cause):
		r.blame.stop(commandFailed("the review command cannot be started, so no item is set aside: %s",
			text.Shorten(t.output.lastWords(failure), 300)).Hint(unstartableHint))
	case req.Attempt.Outcome != lease.OutcomeFailed && !service.IsUnanswered(cause):
		r.blame.excuse(t.ID(), failure, time.Now())
	}
	return failure.About(t.ID())
}

func (t *reviewTask) report(ctx context.Context, verdict Verdict, failure error) error {
	r, id := t.stage, t.ID()
	if failure != nil {
		verdict.Reason = failure.Error()
	}
	for _, warning := range t.warnings {
		r.View.Warning(id, warning)
	}
	r.mu.Lock()
	r.result.WorkItem, r.result.Verdict = &verdict.WorkItem, verdict.Verdict
	r.result.Reviews, r.result.Warnings = append(r.result.Reviews, verdict), append(r.result.Warnings, t.warnings...)
	r.lastFailure = cmp.Or(failure, r.lastFailure)
	r.mu.Unlock()
	switch verdict.Verdict {
	case agent.Accept:
		r.View.Event(ui.TonePlain, id, "accepted")
	case agent.Reject:
		r.View.Event(ui.ToneWarning, id, "rejected, and goes on as "+verdict.Successor+": "+verdict.Reason)
	default:
		r.View.Event(ui.ToneWarning, id, "no verdict: "+verdict.Reason)
		if service.IsUnanswered(failure) {
			return failure
		}
		return nil
	}
	return r.count(ctx, r.blame.succeed(id))
}
