package review

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"acop/internal/agent"
	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/text"
	"acop/lease"
)

// Outcome is what a review came to.
type Outcome struct {
	WorkItem lease.WorkItem `json:"work_item"`
	// Verdict is Accept or Reject, or else "" and Failure says why.
	Verdict string `json:"verdict"`
	Reason  string `json:"reason,omitempty"`
	// Successor is the item that follows a rejection.
	Successor string `json:"superseded_by,omitempty"`
	// SetAside says that the review now waits for a person.
	SetAside bool     `json:"set_aside,omitempty"`
	Failure  error    `json:"-"`
	Warnings []string `json:"-"`
}

// Run runs the command, and records its verdict or gives the review back. It does so also after ctx has ended.
func (j *Job) Run(interruptible context.Context) (outcome Outcome) {
	ctx := context.WithoutCancel(interruptible)
	defer func() {
		if outcome.Warnings = append(outcome.Warnings, j.warnings...); outcome.Failure != nil {
			outcome.Reason = outcome.Failure.Error()
		}
	}()
	var failure error
	if j.files, failure = os.MkdirTemp("", "acop-review-"); failure != nil {
		return j.giveBack(ctx, failure, false)
	}
	defer func() { _ = os.RemoveAll(j.files) }()
	failure = j.execute(interruptible)
	interrupted := interruptible.Err() != nil
	quick := failure != nil && j.ran < atOnce && (j.TimeLimit == 0 || j.ran < j.TimeLimit)

	// A command that fails may have meant to reject, but its acceptance is in doubt.
	switch verdict, reason, unread := agent.ReadVerdict(j.file("verdict.txt")); {
	case unread == nil && (failure == nil || (verdict == Reject && !interrupted)):
		if outcome, failure = j.decide(ctx, verdict, reason); failure == nil {
			j.record(j.ID(), nil)
			return outcome
		}
		quick = service.IsUnanswered(failure)
	case failure == nil:
		failure = lease.Errorf(lease.CodeCommandFailed, "%v", unread)
	}
	if outcome = j.onBoard(ctx); outcome.Verdict != "" {
		j.record(j.ID(), nil)
		return outcome
	}
	switch {
	case outcome.WorkItem.Status != lease.Completed:
		outcome.Failure = j.overtaken()
		return outcome
	case interrupted || service.IsLeaseGone(failure):
		return j.giveBack(ctx, failure, false)
	case quick:
		j.record(j.ID(), failure)
	default:
		j.record(j.ID(), nil)
	}
	return j.giveBack(ctx, failure, !quick)
}

// decide records a verdict under this lease. Asking again is safe, since the first verdict ends the lease.
func (j *Job) decide(ctx context.Context, verdict, reason string) (outcome Outcome, err error) {
	outcome = Outcome{Verdict: verdict, Reason: reason}
	for range 3 {
		if verdict == Accept {
			var accepted *engine.AcceptResult
			req := engine.AcceptRequest{ID: j.ID(), Notes: reason, ClaimID: j.Taken.Completion.ClaimID, ReviewID: j.Taken.ReviewID}
			if accepted, err = engine.Accept.Call(ctx, j.Board, req); err == nil {
				outcome.WorkItem, outcome.Warnings = accepted.WorkItem, accepted.Warnings
			}
		} else {
			var rejected *engine.SupersedeResult
			req := engine.RejectRequest{ID: j.ID(), Reason: reason, ReviewID: j.Taken.ReviewID}
			if rejected, err = engine.Reject.Call(ctx, j.Board, req); err == nil {
				outcome.WorkItem, outcome.Successor, outcome.Warnings = rejected.WorkItem, rejected.Successor.ID, rejected.Warnings
			}
		}
		if !service.IsUnanswered(err) {
			break
		}
	}
	return outcome, err
}

// onBoard returns the item as it stands, with any verdict that the board has from this reviewer.
func (j *Job) onBoard(ctx context.Context) Outcome {
	shown, err := engine.Show.Call(ctx, j.Board, engine.ItemRequest{ID: j.ID()})
	if err != nil {
		return Outcome{WorkItem: j.Taken.WorkItem}
	}
	outcome, reviewer := Outcome{WorkItem: shown.WorkItem}, j.Taken.Review.Reviewer
	if shown.Acceptance != nil && shown.Acceptance.Agent == reviewer {
		outcome.Verdict, outcome.Reason = Accept, shown.Acceptance.Notes
	} else if shown.Acceptance == nil && shown.SupersededBy != "" {
		next, err := engine.Show.Call(ctx, j.Board, engine.ItemRequest{ID: shown.SupersededBy})
		if err == nil && next.WorkItem.Producer == reviewer {
			outcome.Verdict, outcome.Reason, outcome.Successor = Reject, shown.Reason, shown.SupersededBy
		}
	}
	return outcome
}

// giveBack releases the review. A failure that counts is noted on the item, and brings it nearer to being set aside.
func (j *Job) giveBack(ctx context.Context, cause error, counts bool) Outcome {
	failure := new(*lease.AsError(cause))
	if _, ours := errors.AsType[*lease.Error](cause); !ours {
		failure = lease.Errorf(lease.CodeCommandFailed, "%v", cause)
	}
	outcome, arg := Outcome{WorkItem: j.Taken.WorkItem}, text.ShellWord(j.ID())
	req := engine.ReviewRequest{ID: j.ID(), ReviewID: j.Taken.ReviewID, Release: true}
	if counts {
		req.Undecided = strings.TrimSpace(failure.Message + "\n" + j.output.String())
	}
	switch released, err := engine.Review.Call(ctx, j.Board, req); {
	case service.IsLeaseGone(err):
		failure = lease.AsError(err)
	case err != nil:
		outcome.Warnings = []string{fmt.Sprintf("the review of %s could not be released, and will lapse: %v", j.ID(), err)}
	case released.Review.SetAside():
		outcome.SetAside = true
		failure = failure.Hint("it waits for a person; read acop notes %s, then accept or reject it", arg)
	case failure.Details.Hint == "":
		failure = failure.Hint("nothing was decided, and the review is on offer again: acop show %s", arg)
	}
	outcome.Failure = failure.About(j.ID())
	return outcome
}

// The verdicts.
const (
	Accept = agent.Accept
	Reject = agent.Reject
)
