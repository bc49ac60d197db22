package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"acop/internal/agent"
	"acop/internal/transcript"
	"acop/lease"
	"acop/verbs"
)

func usd(amount float64) lease.Usages { return lease.Usages{{USD: &amount}} }

func (w *world) claim(worker, id string) *verbs.ClaimResult {
	w.t.Helper()
	claimed, err := verbs.Claim.Call(w.t.Context(), w.as(worker), verbs.ClaimRequest{ID: id})
	w.must(claimed, err)
	return claimed
}

// attempt lets some time pass, and returns an attempt that took it.
func (w *world) attempt(stage string, took time.Duration, outcome lease.Outcome, cost lease.Usages) *lease.Attempt {
	started := w.clock.Now()
	w.clock.Advance(took)
	return &lease.Attempt{Stage: stage, StartedAt: started, Outcome: outcome, Usage: cost}
}

func TestAJobElsewhereShowsItsLastRenewal(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, ""), t.Context()
	w.importAll(draft("priced", "Priced"), draft("silent", "Silent"))
	w.claim("ada", "priced")
	w.claim("bob", "silent")
	w.must(verbs.Renew.Call(ctx, w.as("ada"), verbs.RenewRequest{Activity: &lease.Activity{
		Stage: lease.StageChecks, Text: markup, Preset: "codex", Usage: usd(0.42),
	}}))
	w.clock.Advance(3 * time.Minute)
	will := w.signIn(w.token("will", lease.RoleWorker))
	will.get("/ui/fleet").lists("jobs", "item", "priced", "silent").
		is(http.StatusOK, ">checks<", "codex", ">$0.42<", ">cost unknown<", "last heard from 3m ago",
			"$0.42, and 1 run of unknown cost", "&lt;img").
		lacks("$0.00", "<img", "on this machine")
	will.get("/").is(http.StatusOK, ">checks<", "&lt;img")
	will.get("/ui/item?id=priced").is(http.StatusOK, ">checks<", "$0.42")
}

func TestAJobHereShowsItsTranscriptToLeadsAndAtTheClone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("a", "A"))
	claimed := w.claim("ada", "a")
	log, err := transcript.Open(w.board.Here(), "a", lease.StageWork)
	w.must(log, err)
	for i := range 600 {
		log.Add(agent.Event{Type: agent.EventOutput, Text: fmt.Sprintf("line %d. %s", i, strings.Repeat("x", 500))})
	}
	token := w.token("lena", lease.RoleLead)
	log.Add(
		agent.Event{
			Type: agent.EventOutput,
			Text: "\x1b[31mred\x1b[0m " + markup + " " + token[:3] + "\x1b[1m" + token[3:],
		},
	)
	doing := lease.Activity{Stage: lease.StageSetup, Text: "npm ci", At: w.clock.Now()}
	lena := w.signIn(token)

	log.Show(transcript.Live{LeaseID: "an-earlier-claim", Activity: doing})
	lena.get("/ui/fleet").is(http.StatusOK).lacks("npm ci")
	log.Show(transcript.Live{LeaseID: claimed.Claim.ID, Activity: doing})
	for _, path := range []string{"/ui/fleet", "/ui/item?id=a"} {
		for _, allowed := range []*visitor{lena, w.enter()} {
			allowed.get(path).is(http.StatusOK, ">set-up<", "npm ci", "line 599.", "red &lt;img").
				lacks("line 1.", "<img", "[31m", token[3:])
		}
		w.signIn(w.token("will", lease.RoleWorker)).
			get(path).
			is(http.StatusOK, "npm ci", "leads only").
			lacks("line 599.")
	}
	w.must(nil, log.Close())
	lena.get("/ui/fleet").is(http.StatusOK).lacks("npm ci", "on this machine")
	lena.get("/ui/item?id=a").is(http.StatusOK, "line 599.", "Earlier lines are left out")
}

func TestTheFleetShowsTheBudgetARestAndPauses(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, ""), t.Context()
	w.importAll(draft("a", "A"), draft("b", "B"), draft("c", "C"))
	w.must(verbs.Config.Call(ctx, w.board, verbs.ConfigRequest{DailyBudget: new("50usd")}))
	w.claim("ada", "a")
	limited := w.attempt(lease.StageWork, time.Minute, lease.OutcomeUnavailable, usd(12.5))
	limited.Rest = &lease.Rest{Preset: "claude", Until: w.clock.Now().Add(20 * time.Minute)}
	w.must(verbs.Release.Call(ctx, w.as("ada"), verbs.ReleaseRequest{Attempt: limited}))
	w.must(verbs.Claim.Call(ctx, w.as("bob"), verbs.ClaimRequest{ID: "b", ForRun: true}))
	w.must(verbs.Pause.Call(ctx, w.board, verbs.PauseRequest{IDs: []string{"c"}}))
	w.must(verbs.Pause.Call(ctx, w.board, verbs.PauseRequest{}))
	lena := w.signIn(w.token("lena", lease.RoleLead))
	lena.get("/ui/fleet").lists("paused", "item", "c").is(http.StatusOK, "$12.50</strong> of $50.00", `width="25.00%"`,
		"$1.00 reserved", "$36.50 left", "claude</bdi> is resting", "in 20m", "The board is paused")
	lena.get("/").is(http.StatusOK, "The board is paused").lists("paused", "item", "c").lists("next", "item", "a").
		lacks("Set aside")
	w.clock.Advance(20 * time.Minute)
	lena.get("/ui/fleet").is(http.StatusOK).lacks("is resting")
}

func TestReturnedWorkIsListedOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("a", "The one title"))
	w.claimAndComplete("a")
	w.must(verbs.Reject.Call(t.Context(), w.as("rita"), verbs.RejectRequest{ID: "a", Reason: "No tests"}))
	lena := w.signIn(w.token("lena", lease.RoleLead))
	wantOnce := func(when string) {
		page := lena.get("/").is(http.StatusOK, "1 returned").Body.String()
		if got := strings.Count(page, "The one title"); got != 1 {
			t.Errorf("%s, it is listed %d times:\n%s", when, got, page)
		}
	}
	wantOnce("ready")
	w.claim("ada", "a-r2")
	wantOnce("held")
	w.must(verbs.Complete.Call(t.Context(), w.as("ada"), verbs.CompleteRequest{}))
	wantOnce("completed")
}

func TestTheTimelineAddsUpTheRoundsOfAnItem(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, ""), t.Context()
	w.create(draft("a", markup))
	work := func(id string, cost lease.Usages) {
		w.claim("ada", id)
		done := w.attempt(lease.StageWork, 10*time.Minute, lease.OutcomeDone, cost)
		w.must(verbs.Complete.Call(ctx, w.as("ada"), verbs.CompleteRequest{Attempt: done}))
	}
	work("a", usd(2))
	w.clock.Advance(15 * time.Minute)
	review := w.attempt(lease.StageReview, 5*time.Minute, lease.OutcomeDone, usd(0.25))
	w.must(verbs.Reject.Call(ctx, w.as("rita"), verbs.RejectRequest{ID: "a", Reason: "No tests", Attempt: review}))
	work("a-r2", nil)
	w.must(verbs.Accept.Call(ctx, w.as("rita"), verbs.AcceptRequest{ID: "a-r2"}))
	w.must(verbs.Consume.Call(ctx, w.as("rita"), verbs.ConsumeRequest{ID: "a-r2"}))

	lena := w.signIn(w.token("lena", lease.RoleLead))
	lena.get("/ui/timeline").lists("picture", "item", "a-r2").is(http.StatusOK,
		`stage-work outcome-done" x="0.00%" width="25.00%"`, `stage-review outcome-returned" x="62.50%" width="12.50%"`,
		`stage-work outcome-done" x="75.00%" width="25.00%"`, "stage-land outcome-done",
		"<td>20m</td><td>$2.00, and 1 run of unknown cost</td>", "<td>5m</td><td>$0.25</td>", "<td>15m</td>",
		"review: returned, 5m, $0.25, by rita", "work: done, 10m, cost unknown, by ada").lacks("<img", "style=")
	lena.get("/ui/timeline?since=5m").is(http.StatusOK, "cost unknown").lacks("$2.00", "$0.25")
	lena.get("/ui/timeline?since=soon").is(http.StatusBadRequest, "since")
	w.clock.Advance(2 * time.Hour)
	lena.get("/ui/timeline?since=1h").is(http.StatusOK, "No attempt has run")
}
