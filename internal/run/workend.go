package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"acop/internal/board"
	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

const (
	unstartableHint = "see that the command is spelt right, installed and executable, and start again"
	redStartHint    = "repair the branch, and start again; the work is kept"
)

// ending is how an attempt ended, and what follows from that.
type ending struct {
	outcome lease.Outcome
	// failure is nil only for an item that is completed.
	failure error
	// pending says that a failure does not count yet.
	pending bool
	// stops says that no other item can get past the cause, and retried that the next try may.
	stops, retried bool
	// outdated says that the work was built on code that has been sent back, so the command must see the new code.
	outdated bool
	// setAside, if set, is why the item goes to a person at once. isAside says that it has, for whatever reason.
	setAside string
	isAside  bool
	// waitsFor, if set, is why the item cannot start before upstream work has landed.
	waitsFor string
	// reverted says that the work has landed already, and was reverted.
	reverted bool
	hint     string
}

// conclude works out how an attempt ended, and releases the claim unless it has ended.
func (t *workTask) conclude(ctx context.Context, failure error, interrupted bool) ending {
	if failure == nil {
		return ending{outcome: lease.OutcomeDone}
	}
	// The command may have completed the item, or asked a question, by a way that this clone has not seen.
	now, err := verbs.Show.Call(ctx, t.stage.Board, verbs.ItemRequest{ID: t.ID()})
	if err == nil && t.hasCompleted(now) {
		return ending{outcome: lease.OutcomeDone}
	}
	var end ending
	if err == nil && t.question(now) != "" {
		end = ending{outcome: lease.OutcomeAsked, failure: lease.Errorf(lease.CodeNotActionable,
			"%s waits for a person's answer: %s", t.ID(), text.Shorten(t.question(now), 500))}
		end.hint = "acop answer " + text.ShellWord(t.ID()) + " TEXT"
	} else {
		end = t.judge(ctx, failure, interrupted)
	}
	if end.outcome == lease.OutcomeFailed && !lease.HasCode(failure, lease.CodeValidationRequired) {
		t.conversation = nil // An agent that has lost its way does better from the brief.
	}
	// The stage must rest before the item is on offer again.
	if resting := asUnavailable(failure); resting != nil && t.stage.Loop {
		t.stage.rest(resting, t.stage.fallback, &t.stage.blame)
	}
	unfinished := end.outcome == lease.OutcomeFailed || end.outcome == lease.OutcomeAsked
	if t.dir != nil && (unfinished || end.outdated || t.red.isFirst(t.item)) {
		if err := t.dir.ClearFinished(); err != nil {
			t.warnings = append(t.warnings, err.Error())
		}
	}
	if !service.IsLeaseGone(failure) {
		t.checkpoint(ctx, true)
	}
	t.release(ctx, &end)
	// A release records nothing once the claim has ended.
	t.recorded = t.recorded && err == nil && now.Claim != nil && now.Claim.ID == t.claim.Claim.ID
	return end
}

// question returns what was asked of a person during this run, or "". One that is answered already counts too:
// the command stopped for it, so its exit says nothing about the work.
func (t *workTask) question(item *verbs.ShowResult) string {
	if item.Completion != nil {
		return ""
	}
	for _, note := range item.Entries {
		if verbs.AskedUnder(note, t.claim.Claim.ID) {
			return note.Summary
		}
	}
	if at := slices.IndexFunc(item.Blockers, verbs.IsQuestion); at >= 0 {
		return item.Blockers[at].Summary
	}
	return ""
}

// judge decides whose fault a failure is. Only the item's own counts against it.
func (t *workTask) judge(ctx context.Context, failure error, interrupted bool) ending {
	arg := text.ShellWord(t.ID())
	end := ending{outcome: lease.OutcomeUnavailable, failure: failure}
	refusal := lease.AsError(failure)
	wait, waits := errors.AsType[*checkout.WaitError](failure)
	revert, isReverted := errors.AsType[*checkout.RevertedError](failure)
	limit, isExhausted := errors.AsType[*exhausted](failure)
	_, refusedRef := errors.AsType[*engine.RefRefusal](failure)
	switch {
	case isPause(failure) || lease.HasReason(failure, verbs.ReasonDiscarded):
		end.outcome, end.hint = lease.OutcomeInterrupted, "acop resume "+arg
	case interrupted || isInterrupted(failure) || service.IsLeaseGone(failure):
		end.outcome, end.retried = lease.OutcomeInterrupted, true
	case asUnavailable(failure) != nil:
		end.hint = "nothing counts against the item; start again later"
	case waits:
		end.failure, end.waitsFor = wait.Refusal(t.ID()), "waits for its upstream work to land: "+wait.Reason
	case isReverted:
		end.failure = lease.Errorf(lease.CodeNotActionable, "%s", revert.Error())
		end.waitsFor, end.reverted = revert.Reason(), true
	case isExhausted:
		end.failure, end.setAside = lease.Errorf(lease.CodeNotActionable, "%s", limit.reason), limit.reason
	case checkout.IsOutdated(failure):
		end.outdated = !t.onlyConflicted(ctx, refusal.Details.Blockers)
		end.hint = "it is on offer again once its upstream work is accepted"
	case t.red != nil:
		end.hint = redStartHint
	case lease.HasReason(failure, checkout.CheckRewrites):
		end.outcome, end.hint = lease.OutcomeFailed, "make the check leave tracked files as they are"
		if !t.stage.single() {
			end.setAside = "Set aside for a person: " + text.Shorten(refusal.Message, 400)
		}
	case refusal.Details.Field == lease.EvidenceField:
		// Running again cannot supply what has neither a check nor --evidence.
		missing := refusal.Details.Missing
		end.outcome = lease.OutcomeFailed
		end.hint = "give acop run --evidence " + text.ShellWord(missing[0]) + ", or add a check for it to .acop.yaml"
		if !t.stage.single() {
			end.setAside = "Set aside for a person: neither a check nor --evidence covers " + listed(missing)
		}
	case refusal.Code == lease.CodeUsage || isDenied(failure):
		end.stops = true
	case refusedRef || !isItemsCode(refusal.Code) || (isSetupFailure(failure) && t.began.IsZero()):
		end.retried = true
	default:
		changed := t.changedFiles(ctx)
		if isUnstartable(failure) && !changed && !t.began.IsZero() {
			end.stops, end.hint = true, unstartableHint
			break
		}
		end.outcome, end.pending = lease.OutcomeFailed, t.stage.Loop && !changed
		end.hint = "it is back on offer, with a note: acop notes " + arg
	}
	if end.outcome == lease.OutcomeInterrupted && end.hint == "" && !service.IsLeaseGone(failure) {
		end.hint = "it is back on offer, with a note: acop notes " + arg
	}
	return end
}

// isSetupFailure reports whether fleet.setup failed. Before the command has run, that says nothing about the item.
func isSetupFailure(err error) bool {
	_, failed := errors.AsType[*checkout.SetupError](err)
	return failed
}

// isItemsCode tells a failure of the work from one of git, the disk or the host.
func isItemsCode(code lease.Code) bool {
	return slices.Contains([]lease.Code{
		lease.CodeCommandFailed, lease.CodeValidationRequired, lease.CodeClaimConflict, lease.CodeNotActionable,
		lease.CodeGateBlocked, lease.CodeLimit, lease.CodeSchemaViolation,
	}, code)
}

// changedFiles reports whether the command is known to have committed, or written a file.
func (t *workTask) changedFiles(ctx context.Context) bool {
	if t.repo == nil || t.repo.Root == "" || t.began.IsZero() {
		return false
	}
	changed, err := checkout.ChangedSince(ctx, t.repo, t.dir, t.began)
	if err != nil {
		t.warnings = append(t.warnings, "cannot tell what the command changed: "+err.Error())
	}
	return changed
}

// release ends the claim. The attempt, its note and any blocker go in the same commit.
func (t *workTask) release(ctx context.Context, end *ending) {
	failure := lease.AsError(end.failure).About(t.ID())
	req := verbs.ReleaseRequest{
		ClaimRef: t.ref(), Reason: text.Shorten(failure.Message, 500), MaxAttempts: t.stage.MaxAttempts,
		Attempt: t.newAttempt(end.outcome), SetAside: end.setAside,
	}
	req.Attempt.Pending, req.Attempt.Rest = end.pending, t.stage.rests.after(end.failure)
	if t.red != nil {
		req.Attempt.Cause = t.red.cause()
	}
	switch {
	case end.reverted:
		req.Blocker = &lease.Blocker{Code: board.BlockerReverted, Severity: "high", Summary: end.waitsFor}
	case end.waitsFor != "":
		req.Blocker = &lease.Blocker{Code: board.BlockerUnlanded, Severity: "medium", Summary: end.waitsFor}
	case asUnavailable(end.failure) != nil: // The next worker has no use for a note on that.
	case end.outcome == lease.OutcomeInterrupted:
		req.Note = &verbs.Note{Summary: "The run was interrupted; " + req.Reason, Details: t.details(failure)}
	case end.outcome != lease.OutcomeAsked && (end.setAside == "" || !t.began.IsZero()):
		req.Note = &verbs.Note{Summary: req.Reason, Details: t.details(failure)}
	}
	var released *verbs.ClaimResult
	var err error
	for range writeTries {
		released, err = verbs.Release.Call(ctx, t.stage.Board, req)
		if !service.IsUnanswered(err) || service.IsLeaseGone(failure) {
			break
		}
	}
	t.recorded = err == nil
	switch {
	case service.IsLeaseGone(failure):
	case service.IsLeaseGone(err) && end.outcome != lease.OutcomeAsked:
		failure, end.outcome, end.pending = lease.AsError(err), lease.OutcomeInterrupted, false
	case err != nil && !service.IsLeaseGone(err):
		failure.Message += "; the claim could not be released, and will lapse"
	case released != nil && released.SetAside && failure.Details.Field != lease.EvidenceField:
		failure = failure.Hint("it is set aside; read its notes, then: acop unblock %s", text.ShellWord(t.ID()))
	case end.hint != "":
		failure = failure.Hint("%s", end.hint)
	}
	end.failure, end.isAside = failure, released != nil && released.SetAside
}

// details is what the next worker gets to read beside the failure.
func (t *workTask) details(failure *lease.Error) string {
	details := []string{t.output.tail.String()}
	for _, reason := range failure.Details.Reasons {
		details = append(details, reason.Message)
	}
	if failure.Code == lease.CodeValidationRequired && len(failure.Details.Reasons) == 0 && failure.Details.Hint != "" {
		details = append(details, "To mend it: "+failure.Details.Hint)
	}
	return strings.TrimSpace(strings.Join(details, "\n"))
}

// report tells the stage, the view and the result.
func (t *workTask) report(ctx context.Context, end ending) error {
	w, id := t.stage, t.ID()
	for _, warning := range t.warnings {
		w.View.Warning(id, warning)
	}
	w.record(func(r *WorkResult) {
		r.add(id, end, !t.began.IsZero() || (end.setAside == "" && end.waitsFor == ""))
		r.Warnings = append(r.Warnings, t.warnings...)
		if end.failure == nil && w.single() && r.Claim == nil {
			claim := t.claim.Claim
			claim.Status = lease.ClaimReleased
			r.Claim, r.Status, r.FencingToken = &claim, lease.Completed, t.claim.FencingToken
		}
		w.firstFailure = cmp.Or(w.firstFailure, end.failure)
	})
	switch {
	case end.failure == nil:
		w.View.Event(ui.TonePlain, id, "completed")
		if t.began.IsZero() {
			return nil // No command ran, so that shows nothing about it.
		}
		return w.count(ctx, w.blame.succeed(id))
	case end.isAside || end.outcome == lease.OutcomeAsked:
		w.View.Event(ui.ToneBad, id, "set aside: "+end.failure.Error())
		return nil
	case end.stops && end.hint == unstartableHint:
		w.blame.stop(commandFailed("the command cannot be started, so no item is set aside: %s",
			text.Shorten(t.output.lastWords(end.failure), 300)).Hint(unstartableHint))
	case end.stops:
		w.blame.stop(end.failure)
	case end.pending:
		w.blame.suspect(id, t.output.lastWords(end.failure))
	case end.retried && !service.IsUnanswered(end.failure):
		w.blame.excuse(id, end.failure, time.Now())
	case t.red != nil && !t.red.isFirst(t.item):
		w.awaitRepair(t.red)
	}
	w.View.Event(ui.ToneWarning, id, end.failure.Error())
	if service.IsUnanswered(end.failure) {
		return end.failure
	}
	return nil
}

// WorkResult is what the runs came to.
type WorkResult struct {
	engine.Reply
	// Claim, Status and FencingToken are set after a single run.
	Claim        *lease.Claim `json:"claim,omitempty"`
	Status       lease.Status `json:"work_item_status,omitempty"`
	FencingToken int64        `json:"fencing_token,omitempty"`
	Completed    []string     `json:"completed"`
	FailedRuns   int          `json:"failed_runs"`
	SetAside     []string     `json:"set_aside"`
	// Waiting lists the items that cannot start before their upstream work has landed.
	Waiting []string `json:"waiting,omitempty"`
	// Asked lists the items whose runs ended with a question for a person.
	Asked []string `json:"asked,omitempty"`
}

func (r *WorkResult) noteClaim(done *verbs.ClaimResult, single bool) {
	if single {
		r.Claim, r.Status, r.FencingToken = &done.Claim, done.Status, done.FencingToken
	}
}

func (r *WorkResult) add(id string, end ending, tried bool) {
	switch {
	case end.failure == nil:
		r.Completed = append(r.Completed, id)
	case end.outcome == lease.OutcomeAsked:
		r.Asked = append(r.Asked, id)
	case end.waitsFor != "":
		r.Waiting = append(r.Waiting, id)
	case tried:
		r.FailedRuns++
	}
	if end.isAside {
		r.SetAside = append(r.SetAside, id)
	}
}

// Render writes the result for people.
func (r *WorkResult) Render(pg *ui.Page) {
	if r.Claim != nil {
		pg.Done(ui.Plain("Completed "), ui.Strong(r.Claim.WorkItemID), ui.Plain("; it awaits review"))
		return
	}
	pg.Done(ui.Plain(fmt.Sprintf("Completed %s; %s failed",
		ui.Counted(len(r.Completed), "item"), ui.Counted(r.FailedRuns, "run"))))
	for _, id := range r.Waiting {
		pg.Bullet(ui.Toned(ui.ToneWarning, "waits for upstream work to land: "), ui.Command("show", id))
	}
	for _, id := range r.Asked {
		pg.Bullet(ui.Toned(ui.ToneWarning, "asked a question: "), ui.Command("show", id))
	}
	for _, id := range r.SetAside {
		pg.Bullet(ui.Toned(ui.ToneWarning, "set aside: "), ui.Command("notes", id))
	}
}
