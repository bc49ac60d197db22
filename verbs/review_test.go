package verbs_test

import (
	"testing"

	"acop/lease"
	"acop/verbs"
)

func TestAFreshClaimCompletesOnceItHasTheEvidence(t *testing.T) {
	w := newLocalWorld(t)
	w.create("a", requires("test"), requires("lint")).ok(t)
	w.claim(w.ada, "a").ok(t)
	equal(
		t,
		"missing",
		w.complete(w.ada, "a", "test").refused(t, lease.CodeValidationRequired).Details.Missing,
		[]string{"lint"},
	)
	w.wantCommits(1, func() {
		done := w.complete(w.ada, "a", "lint", "test").ok(t)
		equal(t, "item", done.Status, lease.Completed)
		equal(t, "claim", done.Claim.Status, lease.ClaimReleased)
	})
}

func TestAcceptanceIsSomebodyElsesDecision(t *testing.T) {
	w := newLocalWorld(t)
	w.create("a").ok(t)
	w.accept(w.lead, "a").refused(t, lease.CodeNotActionable)
	w.finish("a")
	w.accept(w.ada, "a").refused(t, lease.CodeForbidden)
	try(verbs.Consume.Call(t.Context(), w.lead, verbs.ConsumeRequest{ID: "a"})).refused(t, lease.CodeNotActionable)
	try(verbs.Config.Call(t.Context(), w.lead, verbs.ConfigRequest{SelfAcceptance: new(true)})).ok(t)
	w.accept(w.ada, "a").ok(t)
	equal(
		t,
		"status",
		try(verbs.Consume.Call(t.Context(), w.lead, verbs.ConsumeRequest{ID: "a"})).ok(t).WorkItem.Status,
		lease.Consumed,
	)
	try(verbs.Cancel.Call(t.Context(), w.lead, named("a"))).refused(t, lease.CodeNotActionable)
}

func TestRejectHandsTheWorkToAFreshItem(t *testing.T) {
	w := newLocalWorld(t)
	w.plan(draft("a", paths("src"), requires("test")), draft("b", after("a")))
	reject := verbs.RejectRequest{ID: "a", Reason: "misses the empty case"}
	try(verbs.Reject.Call(t.Context(), w.lead, reject)).refused(t, lease.CodeNotActionable)
	w.finish("a", "test")
	fresh := try(verbs.Reject.Call(t.Context(), w.lead, reject)).ok(t).Successor.ID

	shown := w.show(fresh)
	equal(t, "status", shown.WorkItem.Status, lease.Ready)
	equal(t, "paths", shown.WorkItem.Paths, []string{"src"})
	equal(t, "requirements", shown.Requirements, []lease.Requirement{lease.NewRequirement("test")})
	equal(t, "supersedes", shown.Supersedes, "a")
	contains(t, string(encode(t, shown.Entries)), reject.Reason)
	equal(t, "successor", w.claim(w.bob, "a").refused(t, lease.CodeSuperseded).Details.SupersededBy, fresh)

	w.finish(fresh, "test")
	equal(t, "released", w.accept(w.lead, fresh).ok(t).Released, []string{"b"})
}

func TestCancelRevokesTheClaim(t *testing.T) {
	w := newLocalWorld(t)
	w.create("a").ok(t)
	w.claim(w.ada, "a").ok(t)
	try(verbs.Cancel.Call(t.Context(), w.lead, named("a"))).ok(t)
	w.complete(w.ada, "a").refused(t, lease.CodeClaimRevoked)
	w.claim(w.bob, "a").refused(t, lease.CodeCancelled)
}
