package verbs_test

import (
	"testing"
	"time"

	"acop/lease"
	"acop/verbs"
)

func TestAnyUnresolvedBlockerBlocks(t *testing.T) {
	w := newLocalWorld(t)
	blockers := []option{blockedBy("artifact_unavailable"), blockedBy("x.vendor.quota")}
	w.create("a", blockers...).ok(t)
	unblock := func(code string) lease.Status {
		return try(
			verbs.Unblock.Call(t.Context(), w.lead, verbs.UnblockRequest{ItemRequest: named("a"), Code: code}),
		).ok(t).
			WorkItem.Status
	}
	equal(t, "blockers", len(w.claim(w.ada, "a").refused(t, lease.CodeNotActionable).Details.Blockers), 2)
	equal(t, "with one left", unblock("x.vendor.quota"), lease.Blocked)
	equal(t, "with none left", unblock("artifact_unavailable"), lease.Ready)
	equal(t, "after a repeated create", w.create("a", blockers...).ok(t).WorkItem.Status, lease.Ready)
	w.create("b", blockedBy("unprefixed")).refused(t, lease.CodeSchemaViolation)
}

func TestReviewRequiredOnReadyWorkWaitsForAcceptance(t *testing.T) {
	w := newLocalWorld(t)
	w.plan(draft("a", blockedBy(lease.BlockerReview)),
		draft("b", blockedBy(lease.BlockerReview), func(d *lease.Draft) { d.WorkItem.Status = lease.Blocked }))
	w.claim(w.ada, "b").refused(t, lease.CodeNotActionable)
	w.finish("a")
	equal(t, "blockers before", len(w.show("a").Blockers), 1)
	w.accept(w.lead, "a").ok(t)
	equal(t, "blockers after", len(w.show("a").Blockers), 0)
}

func TestABlockerOnClaimedWorkStopsCompletion(t *testing.T) {
	w := newLocalWorld(t)
	w.plan(draft("released"), draft("lapsed"))
	for _, id := range []string{"released", "lapsed"} {
		w.claim(w.ada, id).ok(t)
		equal(
			t,
			"status",
			try(
				verbs.Block.Call(t.Context(), w.lead, verbs.BlockRequest{ItemRequest: named(id)}),
			).ok(t).
				WorkItem.Status,
			lease.Claimed,
		)
		w.complete(w.ada, id).refused(t, lease.CodeNotActionable)
	}
	equal(t, "status after release", w.release(w.ada, "released").ok(t).Status, lease.Blocked)
	w.clock.Advance(time.Minute)
	w.wantStatus("lapsed", lease.Blocked)
	w.next(w.bob).refused(t, lease.CodeNoWork)
}

func TestDependenciesResolveInTheCommitThatAccepts(t *testing.T) {
	w := newLocalWorld(t)
	w.plan(draft("a"), draft("other"), draft("b", after("a")), draft("both", after("a", "other")))
	w.finish("a")
	w.wantStatus("b", lease.Blocked)
	try(
		verbs.Unblock.Call(t.Context(), w.lead, verbs.UnblockRequest{ItemRequest: named("b")}),
	).refused(t, lease.CodeNotActionable)
	w.wantCommits(1, func() { equal(t, "released", w.accept(w.lead, "a").ok(t).Released, []string{"b"}) })
	w.wantStatus("b", lease.Ready)
	w.wantStatus("both", lease.Blocked)
	equal(t, "a latecomer", w.create("late", after("a")).ok(t).WorkItem.Status, lease.Ready)
}

func TestASupersededUpstreamHandsOver(t *testing.T) {
	w := newLocalWorld(t)
	w.plan(draft("old"), draft("new"), draft("b", after("old")))
	try(verbs.Supersede.Call(t.Context(), w.lead, verbs.SupersedeRequest{ItemRequest: named("old"), By: "new"})).ok(t)
	w.create("late", after("old")).ok(t)
	w.finish("new")
	w.accept(w.lead, "new").ok(t)
	w.wantStatus("b", lease.Ready)
	w.wantStatus("late", lease.Ready)
}

func TestACancelledOrUnknownUpstreamKeepsBlockingAndSaysWhy(t *testing.T) {
	w := newLocalWorld(t)
	w.plan(draft("a"), draft("b", after("a")), draft("c", after("ghost")))
	try(verbs.Cancel.Call(t.Context(), w.lead, named("a"))).ok(t)
	contains(t, w.claim(w.ada, "b").refused(t, lease.CodeNotActionable).Message, "was cancelled")
	contains(t, w.claim(w.ada, "c").refused(t, lease.CodeNotActionable).Message, "not on the board")
	dropped := try(
		verbs.Edit.Call(t.Context(), w.lead, verbs.EditRequest{ID: "b", After: verbs.ListEdit{Drop: []string{"a"}}}),
	).ok(t)
	equal(t, "status without the dependency", dropped.WorkItem.Status, lease.Ready)
}

func TestCyclesAreRefusedByEveryRoute(t *testing.T) {
	w := newLocalWorld(t)
	w.plan(draft("a"), draft("b", after("a")), draft("c", after("b", "ghost")))
	w.wantCommits(0, func() {
		w.create("self", after("self")).refused(t, lease.CodeCycle)
		w.create("a", after("c")).refused(t, lease.CodeCycle)
		w.create("ghost", after("c")).refused(t, lease.CodeCycle)
		try(
			verbs.Edit.Call(t.Context(), w.lead, verbs.EditRequest{ID: "a", After: verbs.ListEdit{Add: []string{"c"}}}),
		).refused(t, lease.CodeCycle)
		try(
			verbs.Block.Call(t.Context(), w.lead, verbs.BlockRequest{ItemRequest: named("a"), After: "c"}),
		).refused(t, lease.CodeCycle)
		try(
			verbs.Supersede.Call(t.Context(), w.lead, verbs.SupersedeRequest{ItemRequest: named("a"), By: "c"}),
		).refused(t, lease.CodeCycle)
		try(
			verbs.Import.Call(
				t.Context(),
				w.lead,
				verbs.ImportRequest{Drafts: []lease.Draft{draft("x", after("y")), draft("y", after("x"))}},
			),
		).refused(t, lease.CodeCycle)
	})
}
