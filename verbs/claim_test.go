package verbs_test

import (
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

func TestAHeldItemConflictsEvenForItsHolder(t *testing.T) {
	w := newWorld(t)
	w.create("a").ok(t)
	w.show("a") // Bob's clone now remembers the item as ready.
	claim := w.claim(w.ada, "a").ok(t).Claim
	w.clock.Advance(15 * time.Second)
	w.wantCommits(0, func() {
		for _, agent := range []*engine.Board{w.bob, w.ada} {
			err := w.claim(agent, "a").refused(t, lease.CodeClaimConflict)
			equal(
				t,
				"details",
				[]string{err.Details.WorkItemID, err.Details.CurrentClaimID, err.Details.Holder},
				[]string{"a", claim.ID, "ada"},
			)
			equal(t, "retry after", err.RetryAfterSeconds, 45)
		}
	})
}

func TestARefusalIsNeverDecidedOnAnOldTip(t *testing.T) {
	w := newWorld(t)
	w.create("a").ok(t)
	w.claim(w.ada, "a").ok(t)
	w.wantStatus("a", lease.Claimed)
	w.release(w.ada, "a").ok(t)
	equal(t, "fencing token", w.claim(w.bob, "a").ok(t).FencingToken, 2)
}

func TestOnlyTheHolderUsesAClaim(t *testing.T) {
	w := newLocalWorld(t)
	w.create("a").ok(t)
	id := w.claim(w.ada, "a").ok(t).Claim.ID
	w.renew(w.bob, id).refused(t, lease.CodeUnauthorizedWorker)
	w.release(w.bob, id).refused(t, lease.CodeUnauthorizedWorker)
	w.complete(w.bob, "a").refused(t, lease.CodeUnauthorizedWorker)
}

func TestExpiryNeedsNoWriteAndTheNextWriteRecordsIt(t *testing.T) {
	w := newWorld(t)
	w.create("a").ok(t)
	first := w.claim(w.ada, "a").ok(t)
	w.wantCommits(0, func() {
		w.clock.Advance(time.Minute - time.Millisecond)
		w.wantStatus("a", lease.Claimed)
		w.clock.Advance(time.Millisecond)
		w.wantStatus("a", lease.Ready)
		equal(
			t,
			"ready items",
			try(
				verbs.List.Call(t.Context(), w.bob, engine.ListRequest{Statuses: []lease.Status{lease.Ready}}),
			).ok(t).
				Total,
			1,
		)
		w.renew(w.ada, first.Claim.ID).refused(t, lease.CodeLeaseExpired)
		w.release(w.ada, first.Claim.ID).refused(t, lease.CodeLeaseExpired)
	})
	second := w.claim(w.bob, "a").ok(t)
	equal(t, "fencing tokens", []int64{first.FencingToken, second.FencingToken}, []int64{1, 2})
	w.complete(w.ada, "a").refused(t, lease.CodeLeaseExpired)
	w.complete(w.ada, "").refused(t, lease.CodeLeaseExpired)
	stored := map[string]lease.ClaimStatus{}
	for _, grant := range w.storedClaims() {
		stored[grant.Claim.ID] = grant.Claim.Status
	}
	equal(
		t,
		"stored claims",
		stored,
		map[string]lease.ClaimStatus{first.Claim.ID: lease.ClaimExpired, second.Claim.ID: lease.ClaimActive},
	)
}

func TestOnlyRenewMovesTheExpiry(t *testing.T) {
	w := newLocalWorld(t)
	w.create("a").ok(t)
	claim := w.claim(w.ada, "a").ok(t).Claim
	w.clock.Advance(40 * time.Second)
	beat := try(verbs.Heartbeat.Call(t.Context(), w.ada, verbs.HeartbeatRequest{Summary: "halfway"})).ok(t)
	equal(t, "claim after a heartbeat", beat.Claim, claim)
	equal(t, "status after a heartbeat", beat.Status, lease.InProgress)
	renewed := w.renew(w.ada, "").ok(t)
	equal(t, "expiry after renew", renewed.Claim.ExpiresAt, w.clock.Now().Add(time.Minute))
	equal(t, "fencing token", renewed.FencingToken, 1)
	try(
		verbs.Renew.Call(t.Context(), w.ada, verbs.RenewRequest{TTLSeconds: 24*3600 + 1}),
	).refused(t, lease.CodeSchemaViolation)
}

func TestAnEndedClaimSaysHowItEnded(t *testing.T) {
	w := newLocalWorld(t)
	w.create("a").ok(t)
	released := w.claim(w.ada, "a").ok(t).Claim.ID
	w.release(w.ada, released).ok(t)
	revoked := w.claim(w.bob, "a").ok(t).Claim.ID
	try(verbs.Revoke.Call(t.Context(), w.lead, verbs.RevokeRequest{Ref: "a", Reason: "stuck"})).ok(t)
	w.wantCommits(0, func() {
		equal(t, "a second release", w.release(w.ada, released).ok(t).Claim.Status, lease.ClaimReleased)
		w.renew(w.ada, released).refused(t, lease.CodeClaimReleased)
		w.complete(w.ada, released).refused(t, lease.CodeClaimReleased)
		w.release(w.bob, revoked).refused(t, lease.CodeClaimRevoked)
		contains(t, w.renew(w.bob, revoked).refused(t, lease.CodeClaimRevoked).Message, "stuck")
	})
}

func TestAProcessNeverPicksUpItsSuccessorsLease(t *testing.T) {
	w := newLocalWorld(t)
	w.create("a").ok(t)
	old := w.claim(w.ada, "a").ok(t).Claim.ID
	w.clock.Advance(time.Minute)
	w.claim(w.ada, "a").ok(t)
	try(
		verbs.Complete.Call(
			t.Context(),
			w.ada,
			verbs.CompleteRequest{ClaimRef: engine.ClaimRef{Ref: "a", Inherited: old}},
		),
	).refused(t, lease.CodeLeaseExpired)
}

func TestOverlapConflictsAcrossItemsWhateverTheScope(t *testing.T) {
	w := newWorld(t)
	w.plan(
		draft("held", paths("src/pay"), symbols("Ledger")),
		draft(
			"path",
			paths("docs", "src/**/*.go"),
		),
		draft("symbol", symbols("Ledger.Post")),
		draft("apart", paths("src/payroll")),
	)
	held := w.claim(w.ada, "held").ok(t).Claim
	for id, overlap := range map[string]string{"path": "src/**/*.go", "symbol": "Ledger.Post"} {
		err := try(
			verbs.Claim.Call(t.Context(), w.bob, verbs.ClaimRequest{ID: id, Scope: "none"}),
		).refused(t, lease.CodeClaimConflict)
		equal(
			t,
			"details",
			[]string{err.Details.WorkItemID, err.Details.HeldItemID, err.Details.CurrentClaimID, err.Details.Overlap},
			[]string{id, "held", held.ID, overlap},
		)
	}
	equal(t, "next", w.next(w.bob).ok(t).Claim.WorkItemID, "apart")
	w.next(w.bob).refused(t, lease.CodeNoWork)
	w.release(w.ada, "held").ok(t)
	w.claim(w.bob, "symbol").ok(t)
}

func TestAFastClockCannotMakeTwoHoldersFinish(t *testing.T) {
	w := newWorld(t)
	w.plan(draft("a", paths("src")), draft("b", paths("src/b.go")))
	w.claim(w.ada, "a").ok(t)
	fast := *w
	fast.clock = fixtures.NewClock()
	fast.clock.Advance(time.Hour)
	w.claim(fast.open(fixtures.Clone(t, w.owner), "hasty"), "b").ok(t)
	w.complete(w.ada, "a").refused(t, lease.CodeLeaseExpired)
}

func TestNextOrdersByPriorityActionabilityAndAge(t *testing.T) {
	w := newLocalWorld(t)
	ranked := func(id string, priority lease.Priority, score float64, age time.Duration) lease.Draft {
		return draft(id, func(d *lease.Draft) {
			d.WorkItem.Priority, d.WorkItem.Actionability, d.WorkItem.CreatedAt = priority, score, w.clock.Now().
				Add(-age)
		})
	}
	w.plan(ranked("low", "low", 1, time.Hour), ranked("new", "high", 0.5, 0), ranked("old", "high", 0.5, time.Hour),
		ranked("actionable", "high", 0.9, 0), ranked("urgent", "urgent", 0.1, 0))
	for _, want := range []string{"urgent", "actionable", "old", "new", "low"} {
		equal(t, "next", w.next(w.ada).ok(t).Claim.WorkItemID, want)
	}
	w.renew(w.ada, "").refused(t, lease.CodeUsage)
}

func TestWorkAimedAtAnotherIsSkippedButClaimableByID(t *testing.T) {
	w := newLocalWorld(t)
	forAda := func(d *lease.Draft) { d.WorkItem.TargetAgent = "ada" }
	w.plan(draft("a", forAda), draft("b", forAda))
	w.next(w.bob).refused(t, lease.CodeNoWork)
	w.claim(w.bob, "a").ok(t)
	equal(t, "ada's next", w.next(w.ada).ok(t).Claim.WorkItemID, "b")
}
