package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
)

// Notes with these ID prefixes count an item's failures, across every fleet.
const (
	failedPrefix   = "run-failed-"
	setAsidePrefix = "run-set-aside-"
	notesSearched  = 500
)

// DefaultRounds is how often an item may be sent back before a person has to look.
const DefaultRounds = 5

func (j *Job) ref() engine.ClaimRef { return engine.ClaimRef{Ref: j.claim.Claim.ID} }

func (j *Job) complete(ctx context.Context) (err error) {
	workspace := checkout.Workspace{
		Board: j.Board, Keeper: j.Board, Repo: j.checkout, Push: j.Push, Progress: j.Progress,
		Uncommitted: true, Unattended: true, Dir: j.tree, Setup: j.Setup, TimeLimit: j.TimeLimit,
	}
	if !j.single() {
		workspace.Progress = func(string) {} // The line is the fleet's.
	}
	asserted := slices.DeleteFunc(slices.Clone(j.Evidence), func(id string) bool {
		return !slices.ContainsFunc(j.claim.Requirements, func(r lease.Requirement) bool { return r.ID == id })
	})
	for range 3 {
		var done *engine.ClaimResult
		if done, err = workspace.Complete(ctx, engine.CompleteRequest{ClaimRef: j.ref(), Evidence: asserted, Summary: j.summary}); err == nil {
			j.claim, j.warnings = done, append(j.warnings, done.Warnings...)
			return nil
		}
		if !service.IsUnanswered(err) {
			break
		}
	}
	return err
}

// completedItself reports whether the item was completed under this claim, by the command or by a write that got no answer.
func (j *Job) completedItself(ctx context.Context) bool {
	item, err := engine.Show.Call(ctx, j.Board, engine.ItemRequest{ID: j.ID()})
	return err == nil && item.Completion != nil && item.Completion.ClaimID == j.lease.ClaimID
}

// giveBack tells the next worker what happened. It releases last, so that nobody claims before the note is there.
func (j *Job) giveBack(ctx context.Context, interrupted bool) {
	failure := lease.AsError(j.failure).About(j.ID())
	note := lease.Entry{ID: failedPrefix + j.lease.ClaimID, WorkItemID: j.ID(), Summary: text.Shorten(failure.Message, 500)}
	if interrupted {
		note.Summary = "The run was interrupted; " + note.Summary
	}
	counts := !interrupted && !j.lostUpstream() && !j.excuse() && !j.doubt()
	if !counts {
		note.ID = ""
	}
	details := []string{j.output.String()}
	for _, reason := range failure.Details.Reasons {
		details = append(details, reason.Message)
	}
	note.Details = strings.TrimSpace(strings.Join(details, "\n"))
	_, err := engine.Post.Call(ctx, j.Board, note)
	if err == nil && counts {
		err = j.setAsideIfHopeless(ctx)
	}
	if err != nil {
		j.warnings = append(j.warnings, fmt.Sprintf("the failure of %s was not recorded: %v", j.ID(), err))
	}
	switch _, err := engine.Release.Call(ctx, j.Board, engine.ReleaseRequest{ClaimRef: j.ref(), Reason: note.Summary}); {
	case service.IsLeaseGone(failure):
	case service.IsLeaseGone(err):
		failure = lease.AsError(err)
	case err != nil:
		failure.Message += "; the claim could not be released, and will lapse"
	case len(j.unasserted()) > 0:
		failure = failure.Hint("give acop run --evidence %s, or add a check for it to .acop.yaml", text.ShellWord(j.unasserted()[0]))
	case j.setAside:
		failure = failure.Hint("it is set aside; read its notes, then: acop unblock %s", text.ShellWord(j.ID()))
	case j.unstartable:
		failure = failure.Hint(unstartableHint)
	case j.red != nil:
		failure = failure.Hint(redStartHint)
	case j.lostUpstream():
		failure = failure.Hint("it is on offer again once its upstream work is accepted")
	default:
		failure = failure.Hint("it is back on offer, with a note: acop notes %s", text.ShellWord(j.ID()))
	}
	j.failure = failure
}

// lostUpstream reports whether the completion was refused because work that the item comes after was sent back meanwhile.
// That is no fault of the item's.
func (j *Job) lostUpstream() bool {
	return slices.ContainsFunc(lease.AsError(j.failure).Details.Blockers, func(b lease.Blocker) bool { return b.DependsOn != "" })
}

// unasserted returns the requirements that had neither a check nor --evidence. Running again cannot supply them.
func (j *Job) unasserted() []string {
	if failure := lease.AsError(j.failure); failure.Details.Field == lease.EvidenceField {
		return failure.Details.Missing
	}
	return nil
}

func (j *Job) setAsideIfHopeless(ctx context.Context) error {
	notes, err := engine.Notes.Call(ctx, j.Board, engine.NotesRequest{ID: j.ID(), Limit: notesSearched})
	if err != nil {
		return err
	}
	failures := j.uncounted
	for _, entry := range notes.Entries {
		if entry.WorkItemID != j.ID() || strings.HasPrefix(entry.ID, setAsidePrefix) {
			break
		}
		if strings.HasPrefix(entry.ID, failedPrefix) {
			failures++
		}
	}
	if failures < j.MaxAttempts && (j.single() || len(j.unasserted()) == 0) {
		return nil
	}
	item, err := engine.Show.Call(ctx, j.Board, engine.ItemRequest{ID: j.ID()})
	ours := err == nil && item.Claim != nil && item.Claim.ID == j.lease.ClaimID
	if err != nil || (!ours && item.WorkItem.Status != lease.Ready) {
		return err
	}
	if missing := j.unasserted(); len(missing) > 0 {
		return j.putAside(ctx, "Set aside for a person: neither a check nor --evidence covers "+text.Shorten(strings.Join(missing, ", "), 300))
	}
	return j.putAside(ctx, "Set aside for a person after "+ui.Counted(failures, "failed run"))
}

// exhausted says why the item is to go to a person without another run, or returns "".
func (j *Job) exhausted(ctx context.Context, item *engine.ShowResult) (string, error) {
	if j.uncounted >= max(j.MaxAttempts, 1) {
		return "Set aside for a person after a failed run", nil
	}
	rounds, limit := 0, cmp.Or(j.MaxRounds, DefaultRounds)
	for round := item; j.Claim.Next && round.Supersedes != "" && rounds < limit; {
		var err error
		if round, err = engine.ShowSeen(ctx, j.Board, round.Supersedes); err != nil {
			return "", err
		}
		if round.Completion != nil {
			rounds++
		}
	}
	if rounds < limit {
		return "", nil
	}
	// A person who has unblocked it asks for one more round.
	notes, err := engine.Notes.Call(ctx, j.Board, engine.NotesRequest{ID: j.ID(), Limit: notesSearched})
	wasSetAside := func(note lease.Entry) bool {
		return note.WorkItemID == j.ID() && strings.HasPrefix(note.ID, setAsidePrefix)
	}
	if err != nil || slices.ContainsFunc(notes.Entries, wasSetAside) {
		return "", err
	}
	return fmt.Sprintf("Set aside for a person: its work was sent back %d times", rounds), nil
}

// handOver sets the item aside, with no run.
func (j *Job) handOver(ctx context.Context, reason string) {
	j.unrun, j.failure = true, lease.Errorf(lease.CodeNotActionable, "%s", reason).
		Hint("read its notes, then: acop unblock %s", text.ShellWord(j.ID())).About(j.ID())
	err := j.putAside(ctx, reason)
	_, unreleased := engine.Release.Call(ctx, j.Board, engine.ReleaseRequest{ClaimRef: j.ref(), Reason: reason})
	if err := errors.Join(err, unreleased); err != nil {
		j.failure = err
	}
}

func (j *Job) putAside(ctx context.Context, reason string) error {
	subject := engine.ItemRequest{ID: j.ID(), Reason: reason}
	if _, err := engine.Block.Call(ctx, j.Board, engine.BlockRequest{ItemRequest: subject}); err != nil {
		return err
	}
	j.setAside = true
	note := lease.Entry{ID: setAsidePrefix + j.lease.ClaimID, WorkItemID: j.ID(), Kind: "review_request", Summary: reason}
	_, err := engine.Post.Call(ctx, j.Board, note)
	return err
}
