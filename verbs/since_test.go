package verbs_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"acop/lease"
	"acop/verbs"
)

func outcomesIn(list []verbs.Outcome) string {
	var lines []string
	for _, o := range list {
		lines = append(
			lines,
			strings.TrimSpace(strings.Join([]string{o.At.Format("15:04"), o.ID, o.Agent, o.Reason}, " ")),
		)
	}
	return strings.Join(lines, "; ")
}

func TestSinceSaysWhatCameOfTheWork(t *testing.T) {
	w, ctx := newLocalWorld(t), t.Context()
	w.plan(draft("good"), draft("bad"), draft("lost"), draft("stuck"))
	since := func(since string, limit int) *verbs.Period {
		return try(verbs.Status.Call(ctx, w.lead, verbs.StatusRequest{Since: since, Limit: limit})).ok(t).Since
	}
	for _, id := range []string{"good", "bad", "stuck"} {
		try(verbs.Claim.Call(ctx, w.ada, verbs.ClaimRequest{ID: id, TTLSeconds: 3600})).ok(t)
	}
	w.claim(w.bob, "lost").ok(t)
	w.clock.Advance(10 * time.Minute)
	equal(t, "a lapse that no commit records", outcomesIn(since("1d", 0).Lapsed), "12:01 lost bob")
	w.claim(w.bob, "lost").ok(t)
	w.complete(w.ada, "good").ok(t)
	w.complete(w.ada, "bad").ok(t)
	try(
		verbs.Block.Call(
			ctx,
			w.lead,
			verbs.BlockRequest{ItemRequest: verbs.ItemRequest{ID: "stuck", Reason: "no key"}},
		),
	).ok(t)
	w.release(w.ada, "stuck").ok(t)
	w.clock.Advance(5 * time.Minute)
	try(verbs.Review.Call(ctx, w.lead, verbs.ReviewRequest{ID: "bad", TTLSeconds: 600})).ok(t)
	w.clock.Advance(5 * time.Minute)
	reason := strings.Repeat("no tests, ", 30) + "at all"
	try(verbs.Reject.Call(ctx, w.lead, verbs.RejectRequest{ID: "bad", Reason: reason})).ok(t)
	w.accept(w.lead, "good").ok(t)
	equal(t, "accepted", outcomesIn(since("1d", 0).Accepted), "12:20 good lead")
	try(verbs.Land.Call(ctx, w.lead, verbs.LandRequest{Branch: "main", Items: []verbs.Landed{{ID: "good"}}})).ok(t)
	w.clock.Advance(10 * time.Minute)

	p := since("12h", 0)
	equal(t, "landed", outcomesIn(p.Landed), "12:20 good lead")
	equal(t, "accepted and not landed", outcomesIn(p.Accepted), "")
	equal(t, "returned", outcomesIn(p.Returned), "12:20 bad lead "+reason)
	equal(t, "lapsed", outcomesIn(p.Lapsed), "12:11 lost bob; 12:01 lost bob")
	equal(t, "set aside", outcomesIn(p.SetAside), "12:10 stuck lead no key")
	equal(t, "given back", outcomesIn(p.GivenBack), "12:10 stuck ada")
	equal(
		t,
		"longest item",
		p.ByItem[0],
		verbs.TimeSpent{ID: "bad", Claims: 1, Working: 600, Reviewing: 300, AwaitingReview: 300},
	)
	equal(t, "agents", fmt.Sprint(p.ByAgent), fmt.Sprint([]verbs.TimeSpent{
		{
			Agent:   "ada",
			Claims:  3,
			Working: 1800,
		},
		{Agent: "lead", Reviewing: 300},
		{Agent: "bob", Claims: 2, Working: 120, Lapsed: 120},
	}))

	p = since("12:05", 1)
	equal(t, "later lapses", outcomesIn(p.Lapsed), "12:11 lost bob")
	equal(
		t,
		"time in the period",
		p.Total,
		verbs.TimeSpent{Claims: 4, Working: 960, Lapsed: 60, Reviewing: 300, AwaitingReview: 900},
	)
	equal(t, "items left out", p.Omitted["time_by_item"], 3)
	equal(t, "a quiet period", since("5m", 0).Total, verbs.TimeSpent{})

	log := try(verbs.Log.Call(ctx, w.lead, verbs.LogRequest{Since: "12:16"})).ok(t)
	equal(t, "events", len(log.Events), 3)
	log = try(verbs.Log.Call(ctx, w.lead, verbs.LogRequest{ID: "bad-r2", Since: "12:16"})).ok(t)
	equal(t, "one item's events", len(log.Events), 1)
	equal(t, "one item's outcomes", [2]int{len(log.Since.Returned), len(log.Since.Landed)}, [2]int{1, 0})
	try(
		verbs.Log.Call(ctx, w.lead, verbs.LogRequest{Since: "2027-01-01"}),
	).refused(t, lease.AsError(lease.Invalid("since", "")).Code)
}

func TestStatusListsWhatNeedsAPerson(t *testing.T) {
	w, ctx := newLocalWorld(t), t.Context()
	w.plan(draft("done"), draft("more"), draft("taken"), draft("stuck"), draft("waits"), draft("free"), draft("asks"))
	try(verbs.Ask.Call(ctx, w.ada, verbs.AskRequest{ID: "asks", Question: "Which port?"})).ok(t)
	for _, id := range []string{"done", "more", "taken"} {
		w.finish(id)
	}
	try(verbs.Review.Call(ctx, w.lead, verbs.ReviewRequest{ID: "taken"})).ok(t)
	try(
		verbs.Block.Call(
			ctx,
			w.lead,
			verbs.BlockRequest{ItemRequest: verbs.ItemRequest{ID: "stuck", Reason: "no key"}},
		),
	).ok(t)
	try(
		verbs.Block.Call(ctx, w.lead, verbs.BlockRequest{ItemRequest: verbs.ItemRequest{ID: "waits"}, After: "free"}),
	).ok(t)
	for limit, want := range []string{
		"question asks, set_aside stuck, review done, review more, false", "question asks, set_aside stuck, review done, true",
	} {
		status, got := try(verbs.Status.Call(ctx, w.lead, verbs.StatusRequest{Limit: limit})).ok(t), ""
		for _, need := range status.NeedsPerson {
			got += fmt.Sprintf("%s %s, ", need.Kind, need.ID)
		}
		equal(t, "needs", fmt.Sprint(got, status.MoreNeeds), want)
	}
}
