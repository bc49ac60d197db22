package verbs_test

import (
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

func keyed(b *engine.Board, agent, key string) *engine.Board {
	return b.As(engine.Caller{Agent: agent, IdempotencyKey: key})
}

func TestAKeyRepeatsTheClaimFromAnyClone(t *testing.T) {
	w := newWorld(t)
	w.plan(draft("a"), draft("b"))
	first := w.next(keyed(w.lead, "ada", "k")).ok(t)
	w.clock.Advance(time.Second)
	w.wantCommits(0, func() {
		equal(t, "the repeat", string(encode(t, w.next(keyed(w.bob, "ada", "k")).ok(t))), string(encode(t, first)))
		w.claim(keyed(w.lead, "ada", "other"), "a").refused(t, lease.CodeClaimConflict)
		w.claim(keyed(w.lead, "ada", "k"), "b").refused(t, lease.CodeKeyReused)
		w.release(keyed(w.lead, "ada", "k"), "a").refused(t, lease.CodeKeyReused)
	})
	equal(t, "the same key under another name", w.next(keyed(w.bob, "bob", "k")).ok(t).Claim.WorkItemID, "b")
}

func TestAKeyNeverRepeatsALeaseThatIsGone(t *testing.T) {
	w := newLocalWorld(t)
	w.create("a").ok(t)
	ada := keyed(w.lead, "ada", "k")
	w.claim(ada, "a").ok(t)
	w.clock.Advance(time.Minute)
	w.claim(w.bob, "a").ok(t)
	w.claim(ada, "a").refused(t, lease.CodeLeaseExpired)
}

func TestAKeyLastsADay(t *testing.T) {
	w := newLocalWorld(t)
	create := func(key string) string {
		return try(verbs.Create.Call(t.Context(), keyed(w.lead, "lead", key), draft(""))).ok(t).WorkItem.ID
	}
	first := create("k")
	w.clock.Advance(24*time.Hour - time.Second)
	if create("later") == first {
		t.Error("another key gave the same item")
	}
	w.wantCommits(0, func() { equal(t, "the repeat", create("k"), first) })
}

func TestARefusalDoesNotUseUpItsKey(t *testing.T) {
	w := newLocalWorld(t)
	ada := keyed(w.lead, "ada", "k")
	w.claim(ada, "a").refused(t, lease.CodeNotFound)
	w.create("a").ok(t)
	w.claim(ada, "a").ok(t)
}

// This builds the key that acop.outcome_unknown offers for a write that had none.
func TestARetryKeyFindsTheWriteThatWasApplied(t *testing.T) {
	w := newWorld(t)
	w.plan(draft("a"), draft("b"))
	before := fixtures.Git(t, w.owner, "rev-parse", boardRef)
	applied := w.next(w.ada).ok(t)
	operation := try(verbs.Log.Call(t.Context(), w.ada, verbs.LogRequest{Limit: 1})).ok(t).Events[0].OperationID
	w.clock.Advance(time.Second)
	w.create("c").ok(t)
	w.wantCommits(0, func() {
		equal(
			t,
			"the repeat",
			w.next(keyed(w.bob, "ada", "acop-retry-"+operation+"-"+before[:12])).ok(t).Claim,
			applied.Claim,
		)
	})
	equal(
		t,
		"a write that had not been applied",
		w.next(keyed(w.bob, "ada", "acop-retry-lost-"+before[:12])).ok(t).Claim.WorkItemID,
		"b",
	)
}
