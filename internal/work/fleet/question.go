package fleet

import (
	"context"
	"fmt"
	"slices"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/text"
	"acop/lease"
)

// question returns what was asked of a person during this run, or "". One that is answered already counts too:
// the command stopped for it, so its exit says nothing about the work.
func (j *Job) question(item *engine.ShowResult, err error) string {
	if err != nil || item.Completion != nil {
		return ""
	}
	if i := slices.IndexFunc(item.Entries, func(note lease.Entry) bool { return engine.AskedUnder(note, j.lease.ClaimID) }); i >= 0 {
		return item.Entries[i].Summary
	}
	if i := slices.IndexFunc(item.Blockers, engine.IsQuestion); i >= 0 {
		return item.Blockers[i].Summary
	}
	return ""
}

// waitForAnswer saves the work and frees the worker. It is no failed run.
func (j *Job) waitForAnswer(ctx context.Context, question string) {
	j.saveWork(ctx)
	_, err := engine.Release.Call(ctx, j.Board, engine.ReleaseRequest{ClaimRef: j.ref(), Reason: "asked a person"})
	if err != nil && !service.IsLeaseGone(err) {
		j.warnings = append(j.warnings, fmt.Sprintf("the claim on %s could not be released, and will lapse: %v", j.ID(), err))
	}
	j.asked, j.failure = true, lease.Errorf(lease.CodeNotActionable, "%s waits for a person's answer: %s", j.ID(), text.Shorten(question, 500)).
		Hint("acop answer %s TEXT", text.ShellWord(j.ID())).About(j.ID())
}
