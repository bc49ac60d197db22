package web_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/admin/enroll"
	"acop/internal/extension/flow"
	"acop/internal/strict"
	"acop/lease"
	"acop/verbs"
)

func button(name string) string { return `name="action" value="` + name + `"` }

func TestOrdersLeadBackToTheirPage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("api", "API"))
	w.must(verbs.Claim.Call(t.Context(), w.as("dan"), verbs.ClaimRequest{ID: "api"}))
	const path = "/ui/item?id=api"
	w.signIn(w.token("dan", lease.RoleWorker)).get(path).is(http.StatusOK).lacks(`name="action"`)
	lena := w.signIn(w.token("lena", lease.RoleLead))
	press := func(name string, changes ...string) reply {
		t.Helper()
		return lena.post(path, lena.form(path, button(name), changes...))
	}

	if back := press("tell", "text", "Be brief").is(http.StatusSeeOther).Header().Get("Location"); back != ".."+path {
		t.Errorf("the form leads to %s", back)
	}
	press("pause").is(http.StatusSeeOther)
	oldResume := lena.form(path, button("resume"))
	press("resume").is(http.StatusSeeOther)
	press("discard").is(http.StatusBadRequest, "tick its box", "Nothing was saved")
	if got := w.shown("api"); got.Pause != nil || got.StartClean || len(got.Told) != 1 {
		t.Fatalf("the item is %+v", got)
	}
	w.must(verbs.Pause.Call(t.Context(), w.as("rita"), verbs.PauseRequest{IDs: []string{"api"}}))
	lena.post(path, oldResume).is(http.StatusConflict, "nothing was resumed")
	press("discard", "sure", "on").is(http.StatusSeeOther)
	if got := w.shown("api"); got.Pause == nil || !got.StartClean {
		t.Fatalf("the item is %+v", got)
	}
	lena.get(path).is(http.StatusOK, "<dt>Paused", "starts clean")
	press("cancel", "text", "Not needed").is(http.StatusBadRequest, "Not needed</textarea>")
	press("cancel", "sure", "on").is(http.StatusSeeOther)
	lena.get(path).is(http.StatusOK, "cancelled").lacks(`name="action"`)
}

func TestAnOldPageDoesNotCancelFinishedWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("api", "API"))
	lena := w.signIn(w.token("lena", lease.RoleLead))
	old := lena.form("/ui/item?id=api", button("cancel"), "sure", "on")
	w.must(verbs.Claim.Call(t.Context(), w.as("dan"), verbs.ClaimRequest{ID: "api"}))
	lena.post("/", old).is(http.StatusConflict, "was not cancelled")
}

func TestTheBoardIsPausedAndResumed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("api", "API"))
	lena := w.signIn(w.token("lena", lease.RoleLead))
	const path = "/ui/fleet"
	lena.post(path, lena.form(path, button("pause-board"))).is(http.StatusSeeOther)
	if _, err := verbs.Claim.Call(t.Context(), w.as("dan"), verbs.ClaimRequest{ID: "api"}); err == nil {
		t.Fatal("the paused board gave out work")
	}
	lena.post(path, lena.form(path, button("resume-board"), "seen", "")).is(http.StatusConflict, "lena has paused")
	lena.post(path, lena.form(path, button("resume-board"))).is(http.StatusSeeOther)
	w.must(verbs.Claim.Call(t.Context(), w.as("dan"), verbs.ClaimRequest{ID: "api"}))
}

func TestAReviewThatAnotherHoldsIsNotOffered(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("api", "API"))
	w.handIn("api", map[string]string{"a.go": "package a\n"}, verbs.CompleteRequest{})
	w.must(verbs.Review.Call(t.Context(), w.as("rita"), verbs.ReviewRequest{ID: "api"}))
	const path = "/ui/review?id=api"
	w.signIn(w.token("ray", lease.RoleReviewer)).get(path).is(http.StatusOK, "You cannot accept").
		lacks(button("accept"), button("reject"))
	w.signIn(w.token("lena", lease.RoleLead)).get(path).is(http.StatusOK, button("accept"), button("reject"))
}

func TestATellOfUnknownOutcomeIsSentOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("api", "API"))
	const path = "/ui/item?id=api"
	lena := w.signIn(w.token("lena", lease.RoleLead))
	form := lena.form(path, button("tell"), "text", "Be <brief>")
	cutAfterArrival.install(w)
	page := lena.post(path, form).
		is(http.StatusServiceUnavailable, "not known whether", "Be &lt;brief&gt;", "Send it again")
	page.lacks("Nothing was saved", "--idempotency-key")
	form.Set("retry", regexp.MustCompile(`name="retry" value="([^"]+)"`).FindStringSubmatch(page.Body.String())[1])
	lena.post(path, form).is(http.StatusServiceUnavailable, "not known whether").lacks("Nothing was saved")
	w.must(nil, os.Rename(filepath.Join(w.remote, "away"), filepath.Join(w.remote, "HEAD")))
	lena.post(path, form).is(http.StatusSeeOther)
	if told := w.shown("api").Told; len(told) != 1 {
		t.Errorf("the agent was told %+v", told)
	}
}

func TestAnApprovalKeepsItsChoicesThroughAnOutage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	lena := w.signIn(w.token("lena", lease.RoleLead))
	w.token("ada", lease.RoleWorker)
	link := w.ask("ada")
	form := url.Values{"form_token": {lena.formToken}, "decision": {"approve"}, "role": {"reviewer"}}
	lena.post(link, form).is(http.StatusConflict, "tick the box", `value="reviewer" checked`)
	w.wantRequest(link, enroll.Pending)
	form.Set("replace", "yes")
	restore := w.cutOff()
	lena.post(link, form).
		is(http.StatusServiceUnavailable, "Nothing was saved", `value="reviewer" checked`, `value="yes" required="" checked`).
		lacks(`value="worker" checked`)
	restore()
	lena.post(link, form).is(http.StatusSeeOther)
	w.wantLive("ada", "[[reviewer]]")
}

const approvedFlow = `
protocol_version: acop/1.0
orchestration_profile_version: acop-orchestration/0.1
flow: {flow_id: f, title: F, target_repo_id: shop, default_release_policy: explicit_owner_approval}
stages:
  - {stage_id: build, title: Build, stage_kind: backend}
  - {stage_id: ship, title: Ship, stage_kind: release}
  - {stage_id: later, title: Later, stage_kind: release}
lanes:
  - {lane_id: server, stage_id: build, title: Server}
  - {lane_id: rollout, stage_id: ship, title: Rollout}
  - {lane_id: tidy, stage_id: later, title: Tidy}
gates:
  - {gate_id: fit, stage_id: build, title: It fits, gate_kind: integration_gate,
     release_policy: explicit_owner_approval, owner_role: integration_agent}
flow_edges:
  - {from_id: server, to_id: fit, edge_kind: feeds_gate}
  - {from_id: fit, to_id: ship, edge_kind: releases}
  - {from_id: server, to_id: later, edge_kind: releases}
`

func TestAnApprovalIsOfTheWorkThatWasShown(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, ""), t.Context()
	document, err := strict.Document[flow.Document]("f.yaml", strings.NewReader(approvedFlow))
	w.must(document, err)
	w.must(flow.LoadFlow.Call(ctx, w.board, document.Definition))
	for id, lane := range map[string]string{"api": "server", "deploy": "rollout", "sweep": "tidy"} {
		item := draft(id, id)
		item.Lane = lane
		w.create(item)
	}
	finish := func(id string) {
		w.must(verbs.Claim.Call(ctx, w.as("dan"), verbs.ClaimRequest{ID: id}))
		w.must(verbs.Complete.Call(ctx, w.as("dan"), verbs.CompleteRequest{}))
		w.must(verbs.Accept.Call(ctx, w.as("rita"), verbs.AcceptRequest{ID: id}))
	}
	finish("api")
	const path, gate, stage = "/ui/flow?id=f", `name="part" value="fit"`, `name="part" value="later"`
	token := w.token("lena", lease.RoleLead)
	lena := w.signIn(token)
	w.signIn(w.token("dan", lease.RoleLead)).get(path).is(http.StatusOK, "did some of the work").lacks(gate)
	lena.get("/").is(http.StatusOK, "#part-fit", "#part-later")
	lena.get("/ui/item?id=deploy").is(http.StatusOK, "ui/flow?id=f&amp;part=fit#part-fit")
	entered := w.stranger().post("/ui/sign-in", url.Values{"token": {token}, "next": {"ui/flow?id=f&part=fit"}})
	if to := entered.Header().Get("Location"); !strings.HasSuffix(to, "#part-fit") {
		t.Errorf("signing in leads to %s", to)
	}

	old := lena.form(path, gate)
	w.must(verbs.Reject.Call(ctx, w.as("rita"), verbs.RejectRequest{ID: "api", Reason: "Again"}))
	finish(w.shown("api").SupersededBy)
	lena.post(path, old).is(http.StatusConflict, "was not approved", gate).lacks("Approved by")
	for id, form := range map[string]string{"deploy": gate, "sweep": stage} {
		lena.post(path, lena.form(path, form)).is(http.StatusSeeOther)
		if got := w.shown(id).WorkItem.Status; got != lease.Ready {
			t.Errorf("%s is %s", id, got)
		}
	}
	lena.get(path).is(http.StatusOK, "Approved by <bdi>lena").lacks(gate, stage)
}

func TestARejectionIsOverruledAndTheWorkReverted(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, ""), t.Context()
	w.create(draft("api", "API"))
	commit := w.handIn("api", map[string]string{"a.go": "package a\n"}, verbs.CompleteRequest{})
	w.must(verbs.Reject.Call(ctx, w.as("rita"), verbs.RejectRequest{ID: "api", Reason: "No"}))
	next, path := w.shown("api").SupersededBy, "/ui/review?id=api"
	w.must(verbs.Claim.Call(ctx, w.as("ada"), verbs.ClaimRequest{ID: next}))
	w.signIn(w.token("dan", lease.RoleLead)).get(path).is(http.StatusOK).lacks(button("overrule"))
	lena := w.signIn(w.token("lena", lease.RoleLead))
	lena.get(path).is(http.StatusOK, `name="next" value="ui/item?id=`+next)
	lena.post(path, lena.form(path, button("overrule"), "sure", "on")).is(http.StatusSeeOther)
	if got := w.shown(next); got.WorkItem.Status != lease.Accepted || got.Completion.Change.Commit != commit {
		t.Fatalf("the live round is %+v", got)
	}
	lena.get(path).is(http.StatusOK).lacks(button("overrule"))
	lena.get("/ui/item?id="+next).is(http.StatusOK, "overruling the rejection of").lacks("taken back by")
	held := verbs.ItemHold{ID: next, Code: "push_refused", Reason: "The hook said no"}
	w.must(verbs.Hold.Call(ctx, w.as("rita"), verbs.HoldRequest{Items: []verbs.ItemHold{held}}))
	lena.get("/ui/item?id="+next).is(http.StatusOK, `Held up</dt><dd><bdi class="prose">The hook said no`)

	fixtures.Git(t, w.board.Repo().Root, "push", "origin", "HEAD:main")
	w.must(verbs.Consume.Call(ctx, w.as("rita"), verbs.ConsumeRequest{ID: next}))
	path = "/ui/item?id=" + next
	lena.post(path, lena.form(path, button("revert"), "sure", "on")).is(http.StatusSeeOther)
	lena.get(path).is(http.StatusOK, "is being taken back by", "ui/item?id=revert-api").lacks(button("revert"))
	lena.get("/ui/items").is(http.StatusOK, "Revert &#34;API")
}
