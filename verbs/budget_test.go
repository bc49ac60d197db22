package verbs_test

import (
	"testing"
	"time"

	"acop/internal/engine"
	"acop/internal/run/survey"
	"acop/lease"
	"acop/verbs"
)

func (w *world) budgets(daily, item, run string) {
	w.t.Helper()
	req := verbs.ConfigRequest{DailyBudget: &daily, ItemBudget: &item, RunBudget: &run}
	try(verbs.Config.Call(w.t.Context(), w.lead, req)).ok(w.t)
}

// startRun takes a lease of one minute, on the next item if id is empty.
func (w *world) startRun(agent *engine.Board, id string) outcome[*verbs.ClaimResult] {
	req := verbs.ClaimRequest{ID: id, Next: id == "", TTLSeconds: 60, ForRun: true}
	return try(verbs.Claim.Call(w.t.Context(), agent, req))
}

func costing(stage string, usd float64) *lease.Attempt {
	return &lease.Attempt{Stage: stage, Outcome: lease.OutcomeFailed, Usage: lease.Usages{{Model: "m", USD: &usd}}}
}

func (w *world) endRun(agent *engine.Board, id string, usd float64) outcome[*verbs.ClaimResult] {
	req := verbs.ReleaseRequest{ClaimRef: ref(id), Attempt: costing(lease.StageWork, usd)}
	return try(verbs.Release.Call(w.t.Context(), agent, req))
}

func (w *world) survey() *survey.Snapshot {
	return try(survey.Survey.Call(w.t.Context(), w.bob, survey.Request{})).ok(w.t)
}

func (w *world) wantFunds(used, reserved float64) {
	w.t.Helper()
	funds := w.survey().Budget
	equal(w.t, "used and reserved", [2]float64{funds.Used.USD, funds.Reserved.USD}, [2]float64{used, reserved})
}

func TestTheDailyBudgetHoldsAcrossClones(t *testing.T) {
	w := newWorld(t)
	w.plan(draft("a"), draft("b"))
	w.budgets("1.5usd", "none", "1usd")
	equal(t, "budget", w.startRun(w.ada, "a").ok(t).Budget, lease.Budget{USD: 1})
	equal(t, "refused for the budget", verbs.IsBudgetSpent(w.startRun(w.bob, "").err), true)
	equal(t, "awaited and spent", [2]bool{w.survey().Budget.Awaited, w.survey().Budget.Spent}, [2]bool{true, false})
	w.endRun(w.ada, "a", 0.5).ok(t)
	w.startRun(w.bob, "b").ok(t)
	w.endRun(w.bob, "b", 0.1).ok(t)
	equal(t, "a remainder starts no run", verbs.IsBudgetSpent(w.startRun(w.ada, "a").err), true)
	equal(t, "spent", w.survey().Budget.Spent, true)
	w.claim(w.ada, "a").ok(t) // A person's claim costs nothing.
	w.clock.Advance(24 * time.Hour)
	w.startRun(w.bob, "b").ok(t)
	w.wantFunds(0, 1)
}

func TestOnlyAHolderThatVanishedPaysItsReservation(t *testing.T) {
	w, ctx := newLocalWorld(t), t.Context()
	w.plan(draft("silent"), draft("lapses"), draft("killed"), draft("unused"))
	w.budgets("10usd", "none", "1usd")
	w.startRun(w.ada, "silent").ok(t)
	silent := &lease.Attempt{Stage: lease.StageWork, Outcome: lease.OutcomeDone}
	try(verbs.Complete.Call(ctx, w.ada, verbs.CompleteRequest{Attempt: silent})).ok(t)
	w.wantFunds(0, 0)
	equal(t, "unknown", w.show("silent").Usage, lease.Cost{Runs: 1, WithoutUSD: 1, WithoutTokens: 1})

	late := w.startRun(w.ada, "lapses").ok(t).Claim.ID
	w.clock.Advance(2 * time.Minute)
	w.wantFunds(1, 0)
	killed := w.startRun(w.ada, "killed").ok(t).Claim.ID
	w.release(w.ada, "killed").ok(t)
	try(verbs.Pay.Call(ctx, w.ada, verbs.PayRequest{ID: "killed", LeaseID: killed, Vanished: true})).ok(t)
	w.wantFunds(2, 0)
	equal(t, "unpaid", w.show("killed").Unpaid, lease.Budget{USD: 1})

	unused := verbs.PayRequest{ID: "unused", LeaseID: w.startRun(w.ada, "unused").ok(t).Claim.ID}
	w.release(w.ada, "unused").ok(t)
	try(verbs.Pay.Call(ctx, w.bob, unused)).refused(t, lease.CodeUnauthorizedWorker)
	try(verbs.Pay.Call(ctx, w.ada, unused)).ok(t)
	back := verbs.PayRequest{ID: "lapses", LeaseID: late, Attempt: costing(lease.StageWork, 0.25)}
	try(verbs.Pay.Call(ctx, w.ada, back)).ok(t)
	w.wantFunds(1.25, 0)
}

func TestAKilledRunIsCountedAfterItsLeaseHasLapsed(t *testing.T) {
	w := newLocalWorld(t)
	w.create("a").ok(t)
	w.budgets("10usd", "none", "1usd")
	killed := verbs.PayRequest{ID: "a", LeaseID: w.startRun(w.ada, "a").ok(t).Claim.ID, Vanished: true}
	killed.Attempt = costing(lease.StageWork, 0.25)
	w.clock.Advance(2 * time.Minute)
	w.wantCommits(1, func() {
		try(verbs.Pay.Call(t.Context(), w.ada, killed)).ok(t)
		try(verbs.Pay.Call(t.Context(), w.ada, killed)).ok(t)
	})
	w.wantFunds(1, 0)
	equal(t, "usage", w.show("a").Usage, lease.Cost{USD: new(0.25), Runs: 1, WithoutTokens: 1})
	equal(t, "unpaid", w.show("a").Unpaid, lease.Budget{USD: 0.75})
}

func TestARunThatEndedItsOwnLeaseStaysReservedUntilItPays(t *testing.T) {
	w, ctx := newLocalWorld(t), t.Context()
	w.plan(draft("a"), draft("b", after("a")))
	w.budgets("10usd", "3usd", "none")
	work := verbs.PayRequest{ID: "a", LeaseID: w.startRun(w.ada, "a").ok(t).Claim.ID}
	w.complete(w.ada, "a").ok(t)
	w.wantFunds(0, 3)
	equal(t, "needs a person", w.survey().Left[0].NeedsPerson, false)
	work.Attempt = costing(lease.StageWork, 1)
	w.wantCommits(1, func() {
		try(verbs.Pay.Call(ctx, w.ada, work)).ok(t)
		try(verbs.Pay.Call(ctx, w.ada, work)).ok(t)
	})
	review := try(verbs.Review.Call(ctx, w.bob, verbs.ReviewRequest{Next: true, ForRun: true})).ok(t)
	equal(t, "what the item has left", review.Budget, lease.Budget{USD: 2})
	try(verbs.Reject.Call(ctx, w.bob, verbs.RejectRequest{ID: "a", Reason: "no"})).ok(t)
	paid := verbs.PayRequest{ID: "a", LeaseID: review.ReviewID, Attempt: costing(lease.StageReview, 2)}
	try(verbs.Pay.Call(ctx, w.bob, paid)).ok(t)
	w.wantFunds(3, 0)

	equal(t, "over all rounds", *w.show("a-r2").Usage.USD, 3)
	equal(t, "refused for the item", verbs.IsItemBudgetSpent(w.startRun(w.ada, "a-r2").err), true)
	w.startRun(w.ada, "").refused(t, lease.CodeNoWork)
	equal(t, "needs a person", w.survey().Left[0].NeedsPerson, true)
	status := try(verbs.Status.Call(ctx, w.bob, verbs.StatusRequest{Since: "1h"})).ok(t)
	contains(t, status.NeedsPerson[0].Reason, "a-r2 has spent its item budget of 3usd")
	since := status.Since
	equal(t, "by item", since.UsageByItem, []verbs.CostShare{{ID: "a-r2", Cost: since.Usage}})
	equal(t, "by model", since.UsageByModel, []verbs.CostShare{{Model: "m", Cost: since.Usage}})
	equal(t, "dearest stage", since.UsageByStage[0].Stage, lease.StageReview)
	equal(t, "runs", since.Usage.Runs, 2)
}

func TestARunThatSpansMidnightIsCoveredOnBothDays(t *testing.T) {
	w := newLocalWorld(t)
	w.plan(draft("a"), draft("b"))
	w.budgets("1usd", "none", "1usd")
	now := w.clock.Now()
	w.clock.Advance(now.Truncate(24 * time.Hour).Add(24*time.Hour - 40*time.Second).Sub(now))
	w.startRun(w.ada, "a").ok(t)
	w.clock.Advance(50 * time.Second)
	w.renew(w.ada, "a").ok(t)
	w.clock.Advance(50 * time.Second)
	w.wantFunds(0, 1)
	w.endRun(w.ada, "a", 0.75).ok(t)
	w.wantFunds(0.75, 0)
}

func TestRetriesPayAndTheirCostOutlastsTheirRecords(t *testing.T) {
	w, ctx := newLocalWorld(t), t.Context()
	w.create("a").ok(t)
	w.budgets("3.5usd", "none", "0.1usd")
	w.startRun(w.ada, "a").ok(t)
	retry := verbs.RetryRequest{Attempt: costing(lease.StageWork, 0.1), MaxAttempts: 1}
	try(verbs.Retry.Call(ctx, w.ada, retry)).refused(t, lease.CodeNotActionable)
	retry.MaxAttempts = 0
	for range 34 {
		equal(t, "budget", try(verbs.Retry.Call(ctx, w.ada, retry)).ok(t).Budget, lease.Budget{USD: 0.1})
	}
	w.wantCommits(0, func() {
		equal(t, "refused for the budget", verbs.IsBudgetSpent(try(verbs.Retry.Call(ctx, w.ada, retry)).err), true)
		w.endRun(w.ada, "a", -1).refused(t, lease.CodeSchemaViolation)
	})
	w.endRun(w.ada, "a", 0.1).ok(t)
	equal(t, "usage", w.show("a").Usage, lease.Cost{USD: new(3.5), Runs: 35, WithoutTokens: 35})
	w.wantFunds(3.5, 0)
}

func TestActivityRidesOnRenewalsAndEndsWithTheRun(t *testing.T) {
	w, ctx := newLocalWorld(t), t.Context()
	w.create("a").ok(t)
	w.claim(w.ada, "a").ok(t)
	doing := &lease.Activity{Text: "Running the tests", At: w.clock.Now()}
	w.wantCommits(1, func() { try(verbs.Renew.Call(ctx, w.ada, verbs.RenewRequest{Activity: doing})).ok(t) })
	equal(t, "of the work", w.show("a").Activity, doing)
	w.complete(w.ada, "a").ok(t)
	equal(t, "once completed", w.show("a").Activity, nil)
	try(verbs.Review.Call(ctx, w.bob, verbs.ReviewRequest{ID: "a", TTLSeconds: 60})).ok(t)
	try(verbs.Review.Call(ctx, w.bob, verbs.ReviewRequest{ID: "a", Renew: true, Activity: doing})).ok(t)
	equal(t, "of the review", w.show("a").Activity, doing)
	w.clock.Advance(2 * time.Minute)
	equal(t, "once lapsed", w.show("a").Activity, nil)
}
