package verbs_test

import (
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/engine"
	"acop/internal/extension/compliance"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

// fastClone is a clone whose clock is an hour ahead, by which every lease of a minute has lapsed.
func (w *world) fastClone() *engine.Board {
	now := func() time.Time { return w.clock.Now().Add(time.Hour) }
	b := try(
		table.Open(w.t.Context(), engine.Options{Dir: fixtures.Clone(w.t, w.owner), Agent: "fast", Now: now}),
	).ok(w.t)
	w.t.Cleanup(func() { _ = b.Close() })
	return b
}

func TestAFastClockEndsNoLeaseByAWriteThatLeavesTheItem(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.loadExample()
	w.plan(draft("a", paths("src"), inLane("server")), draft("up"), draft("b", inLane("server")))
	w.finish("up")
	w.claim(w.ada, "a").ok(t)
	fast, retitled := w.fastClone(), draft("a")
	retitled.WorkItem.Title = "Another title"
	for _, write := range []func(){
		func() { try(verbs.Post.Call(ctx, fast, lease.Entry{WorkItemID: "a", Summary: "Seen"})).ok(t) },
		func() { try(verbs.Block.Call(ctx, fast, verbs.BlockRequest{ItemRequest: named("a")})).ok(t) },
		func() { try(verbs.Unblock.Call(ctx, fast, verbs.UnblockRequest{ItemRequest: named("a")})).ok(t) },
		func() { try(verbs.Create.Call(ctx, fast, retitled)).ok(t) },
		func() {
			try(verbs.Block.Call(ctx, fast, verbs.BlockRequest{ItemRequest: named("a"), After: "b"})).ok(t)
		},
		func() {
			try(verbs.Edit.Call(ctx, fast, verbs.EditRequest{ID: "a", After: verbs.ListEdit{Set: []string{"up"}}})).ok(t)
		},
		func() { w.accept(fast, "up").ok(t) },
		func() {
			try(compliance.RecordEvidence.Call(ctx, fast, compliance.EvidenceRequest{ID: "a", Kind: "security_scan", Summary: "Ran"})).ok(t)
		},
	} {
		w.wantCommits(1, write)
		w.renew(w.ada, "a").ok(t)
	}
	w.complete(w.ada, "a").ok(t)
}

func TestAWriteThatNeedsTheItemEndsALapsedLease(t *testing.T) {
	w := newWorld(t)
	w.plan(draft("taken"), draft("overlapped", paths("src")), draft("rival", paths("src/a.go")), draft("redefined"))
	fast := w.fastClone()
	for id, write := range map[string]func(){
		"taken":      func() { w.claim(fast, "taken").ok(t) },
		"overlapped": func() { w.claim(fast, "rival").ok(t) },
		"redefined":  func() { try(verbs.Create.Call(t.Context(), fast, draft("redefined", paths("docs")))).ok(t) },
	} {
		w.claim(w.ada, id).ok(t)
		write()
		w.complete(w.ada, id).refused(t, lease.CodeLeaseExpired)
	}
}
