package verbs_test

import (
	"testing"
	"time"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

// failRun has ada claim item a and release it after a failed run, of which two set it aside.
func (w *world) failRun(pending bool) verbs.ReleaseRequest {
	const id = "a"
	w.claim(w.ada, id).ok(w.t)
	return verbs.ReleaseRequest{
		ClaimRef: ref(id), MaxAttempts: 2, Note: &verbs.Note{Summary: "It failed"},
		Attempt: &lease.Attempt{Stage: lease.StageWork, Outcome: lease.OutcomeFailed, Pending: pending},
	}
}

func TestTheReleaseThatReachesTheLimitSetsTheItemAside(t *testing.T) {
	w, ctx := newLocalWorld(t), t.Context()
	w.create("a").ok(t)
	for range 2 {
		equal(t, "set aside", try(verbs.Release.Call(ctx, w.ada, w.failRun(false))).ok(t).SetAside, false)
		last := w.failRun(false)
		w.wantCommits(1, func() {
			equal(t, "set aside", try(verbs.Release.Call(ctx, w.ada, last)).ok(t).SetAside, true)
			equal(t, "when repeated", try(verbs.Release.Call(ctx, w.ada, last)).ok(t).SetAside, true)
		})
		equal(t, "blocker", w.show("a").Blockers[0].Summary, "Set aside for a person after 2 failed runs")
		try(verbs.Unblock.Call(ctx, w.lead, verbs.UnblockRequest{ItemRequest: named("a")})).ok(t)
	}
	equal(t, "attempts", len(w.show("a").Attempts), 4)
	equal(t, "notes", w.show("a").EntriesTotal, 6)
}

func TestAPendingFailureCountsOnceItsOwnAgentBlamesIt(t *testing.T) {
	w, ctx := newLocalWorld(t), t.Context()
	w.create("a").ok(t)
	try(verbs.Release.Call(ctx, w.ada, w.failRun(false))).ok(t)
	try(verbs.Release.Call(ctx, w.ada, w.failRun(true))).ok(t)
	w.wantStatus("a", lease.Ready)
	req := verbs.BlameRequest{ID: "a", Stage: lease.StageWork, MaxAttempts: 2}
	w.wantCommits(0, func() { try(verbs.Blame.Call(ctx, w.bob, req)).ok(t) })
	equal(t, "set aside", try(verbs.Blame.Call(ctx, w.ada, req)).ok(t).SetAside, true)
	w.wantStatus("a", lease.Blocked)
}

func TestAPendingReviewIsUndecidedOnceBlamed(t *testing.T) {
	w, ctx := newLocalWorld(t), t.Context()
	w.create("a").ok(t)
	w.finish("a")
	try(verbs.Review.Call(ctx, w.bob, verbs.ReviewRequest{ID: "a"})).ok(t)
	pending := &lease.Attempt{Stage: lease.StageReview, Outcome: lease.OutcomeFailed, Pending: true}
	release := verbs.ReviewRequest{ID: "a", Release: true, Undecided: "silent", Attempt: pending}
	equal(t, "undecided", try(verbs.Review.Call(ctx, w.bob, release)).ok(t).Review.Undecided, 0)
	for range 2 {
		try(verbs.Blame.Call(ctx, w.bob, verbs.BlameRequest{ID: "a", Stage: lease.StageReview})).ok(t)
	}
	equal(t, "undecided", try(verbs.Review.Call(ctx, w.bob, verbs.ReviewRequest{ID: "a"})).ok(t).Review.Undecided, 1)
	done := &lease.Attempt{Stage: lease.StageReview, Outcome: lease.OutcomeDone}
	try(verbs.Accept.Call(ctx, w.bob, verbs.AcceptRequest{ID: "a", Attempt: done})).ok(t)
	equal(t, "agent", w.show("a").Attempts[1].Agent, "bob")
}

func TestAnAttemptDoesNotIdentifyARequest(t *testing.T) {
	w := newLocalWorld(t)
	w.create("a").ok(t)
	req := w.failRun(false)
	keyed := w.ada.As(engine.Caller{Agent: "ada", IdempotencyKey: "k"})
	try(verbs.Release.Call(t.Context(), keyed, req)).ok(t)
	req.Attempt.StartedAt = w.clock.Now().Add(-time.Minute)
	w.wantCommits(0, func() { try(verbs.Release.Call(t.Context(), keyed, req)).ok(t) })
}
