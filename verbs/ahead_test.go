package verbs_test

import (
	"testing"
	"time"

	"acop/internal/admin"
	"acop/lease"
	"acop/verbs"
)

func TestAStackThroughLapseAndCancellation(t *testing.T) {
	w, ctx := newLocalWorld(t), t.Context()
	ahead := func(levels int) outcome[*verbs.ClaimResult] {
		return try(verbs.Claim.Call(ctx, w.ada, verbs.ClaimRequest{Next: true, Ahead: levels, TTLSeconds: 60}))
	}
	w.plan(draft("c", after("b")), draft("b", after("a")), draft("a"))
	w.finish("a")
	ahead(0).refused(t, lease.CodeNoWork)
	ahead(1).ok(t)
	w.release(w.ada, "b").ok(t)
	w.wantStatus("b", lease.Blocked)
	ahead(1).ok(t)
	w.clock.Advance(time.Hour)
	w.wantStatus("b", lease.Blocked)
	ahead(1).ok(t)
	w.complete(w.ada, "b").ok(t)
	ahead(1).refused(t, lease.CodeNoWork)
	ahead(2).ok(t)
	w.complete(w.ada, "c").ok(t)

	status := try(verbs.Status.Call(ctx, w.lead, verbs.StatusRequest{})).ok(t)
	for i, id := range []string{"a", "b", "c"} {
		equal(t, "need", status.NeedsPerson[i].ID, id)
		equal(t, "review", status.Review[i].WorkItem.ID, id)
	}
	equal(t, "hint", w.accept(w.lead, "c").refused(t, lease.CodeNotActionable).Details.Hint, "acop accept a")

	try(verbs.Cancel.Call(ctx, w.lead, named("a"))).ok(t)
	equal(
		t,
		"hint",
		w.accept(w.lead, "c").refused(t, lease.CodeNotActionable).Details.Hint,
		"acop edit b --drop-after a",
	)
	try(verbs.Edit.Call(ctx, w.lead, verbs.EditRequest{ID: "b", After: verbs.ListEdit{Drop: []string{"a"}}})).ok(t)
	w.accept(w.lead, "b").ok(t)
	w.accept(w.lead, "c").ok(t)
	try(admin.Verify.Call(ctx, w.lead, admin.VerifyRequest{})).ok(t)
}
