package verbs_test

import (
	"testing"
	"time"

	"acop/internal/engine"
	"acop/lease"
)

// failRun has ada claim an item and release it after a failed run, of which two set it aside.
func (w *world) failRun(id string, pending bool) engine.ReleaseRequest {
	w.claim(w.ada, id).ok(w.t)
	return engine.ReleaseRequest{
		ClaimRef: ref(id), MaxAttempts: 2, Note: &engine.Note{Summary: "It failed"},
		Attempt: &lease.Attempt{Stage: lease.StageWork, Outcome: lease.OutcomeFailed, Pending: pending},
	}
}

func TestTheReleaseThatReachesTheLimitSetsTheItemAside(t *testing.T) {
	w, ctx := newLocalWorld(t), t.Context()
	w.create("a").ok(t)
	for range 2 {
		equal(t, "set aside", try(w.ada.Release(ctx, w.failRun("a", false))).ok(t).SetAside, false)
		last := w.failRun("a", false)
		w.wantCommits(1, func() {
			equal(t, "set aside", try(w.ada.Release(ctx, last)).ok(t).SetAside, true)
			equal(t, "when repeated", try(w.ada.Release(ctx, last)).ok(t).SetAside, true)
		})
		equal(t, "blocker", w.show("a").Blockers[0].Summary, "Set aside for a person after 2 failed runs")
		try(w.lead.Unblock(ctx, engine.UnblockRequest{ItemRequest: named("a")})).ok(t)
	}
	equal(t, "attempts", len(w.show("a").Attempts), 4)
	equal(t, "notes", w.show("a").EntriesTotal, 6)
}

func TestAPendingFailureCountsOnceItsOwnAgentBlamesIt(t *testing.T) {
	w, ctx := newLocalWorld(t), t.Context()
	w.create("a").ok(t)
	try(w.ada.Release(ctx, w.failRun("a", false))).ok(t)
	try(w.ada.Release(ctx, w.failRun("a", true))).ok(t)
	w.wantStatus("a", lease.Ready)
	req := engine.BlameRequest{ID: "a", Stage: lease.StageWork, MaxAttempts: 2}
	w.wantCommits(0, func() { try(engine.Blame.Call(ctx, (*engine.Board)(w.bob), req)).ok(t) })
	equal(t, "set aside", try(engine.Blame.Call(ctx, (*engine.Board)(w.ada), req)).ok(t).SetAside, true)
	w.wantStatus("a", lease.Blocked)
}

func TestAPendingReviewIsUndecidedOnceBlamed(t *testing.T) {
	w, ctx := newLocalWorld(t), t.Context()
	w.create("a").ok(t)
	w.finish("a")
	try(w.bob.Review(ctx, engine.ReviewRequest{ID: "a"})).ok(t)
	pending := &lease.Attempt{Stage: lease.StageReview, Outcome: lease.OutcomeFailed, Pending: true}
	release := engine.ReviewRequest{ID: "a", Release: true, Undecided: "silent", Attempt: pending}
	equal(t, "undecided", try(w.bob.Review(ctx, release)).ok(t).Review.Undecided, 0)
	for range 2 {
		try(engine.Blame.Call(ctx, (*engine.Board)(w.bob), engine.BlameRequest{ID: "a", Stage: lease.StageReview})).ok(t)
	}
	equal(t, "undecided", try(w.bob.Review(ctx, engine.ReviewRequest{ID: "a"})).ok(t).Review.Undecided, 1)
	done := &lease.Attempt{Stage: lease.StageReview, Outcome: lease.OutcomeDone}
	try(w.bob.Accept(ctx, engine.AcceptRequest{ID: "a", Attempt: done})).ok(t)
	equal(t, "agent", w.show("a").Attempts[1].Agent, "bob")
}

func TestAnAttemptDoesNotIdentifyARequest(t *testing.T) {
	w := newLocalWorld(t)
	w.create("a").ok(t)
	req := w.failRun("a", false)
	keyed := w.ada.As(engine.Caller{Agent: "ada", IdempotencyKey: "k"})
	try(keyed.Release(t.Context(), req)).ok(t)
	req.Attempt.StartedAt = w.clock.Now().Add(-time.Minute)
	w.wantCommits(0, func() { try(keyed.Release(t.Context(), req)).ok(t) })
}
