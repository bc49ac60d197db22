package verbs_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/extension/compliance"
	"acop/internal/secret"
	"acop/lease"
	"acop/verbs"
)

func (w *world) as(agent string) *engine.Board { return w.lead.As(engine.Caller{Agent: agent}) }

func (w *world) token(agent string, roles ...lease.Role) outcome[*admin.TokenResult] {
	return try(
		admin.CreateToken.Call(
			w.t.Context(),
			w.lead,
			admin.TokenRequest{Agent: agent, Roles: roles, SHA256: secret.Hash(agent)},
		),
	)
}

func (w *world) withRole(agent string, role lease.Role) *engine.Board {
	w.token(agent, role).ok(w.t)
	return w.lead.As(engine.Caller{Agent: agent, TokenHash: secret.Hash(agent)})
}

// demand makes evidence of a kind a condition for accepting an implementation.
func (w *world) demand(kind string) {
	try(
		compliance.LoadCompliance.Call(
			w.t.Context(),
			w.lead,
			compliance.LoadComplianceRequest{ComplianceContent: compliance.Content{
				Profile: compliance.Profile,
				Requirements: []compliance.Requirement{
					{ID: "control", WorkKinds: []lease.Kind{"implement"}, EvidenceKinds: []string{kind}},
				},
				Gates: []compliance.Gate{{ID: "fit", Transition: "completed -> consumed"}},
			}},
		),
	).ok(w.t)
}

func (w *world) record(agent *engine.Board, id, kind string, failed bool) outcome[*compliance.ComplianceResult] {
	return try(
		compliance.RecordEvidence.Call(
			w.t.Context(),
			agent,
			compliance.EvidenceRequest{ID: id, Kind: kind, Summary: "Ran", Failed: failed},
		),
	)
}

func (w *world) completeWithCheck(id string) {
	commit := strings.Repeat("a", 40)
	try(verbs.Complete.Call(w.t.Context(), w.ada, verbs.CompleteRequest{
		ClaimRef: ref(
			id,
		),
		Change: &lease.Change{Commit: commit},
		Checks: map[string]lease.Check{"tests": {Command: "true", Commit: commit}},
	})).ok(w.t)
}

func (w *world) reject(agent *engine.Board, id string) outcome[*verbs.SupersedeResult] {
	return try(
		verbs.Reject.Call(w.t.Context(), agent, verbs.RejectRequest{ID: id, Reason: strings.Repeat("No. ", 1000)}),
	)
}

func TestAWorkerNeverOverrulesAFinding(t *testing.T) {
	w := newLocalWorld(t)
	w.demand("test_run")
	w.create("a").ok(t)
	w.record(w.bob, "a", "test_run", true).ok(t)
	w.record(w.ada, "a", "test_run", false).ok(t) // She is not its worker yet.
	w.claim(w.ada, "a").ok(t)
	w.release(w.ada, "a").ok(t)
	w.record(w.ada, "a", "test_run", false).refused(t, lease.CodeForbidden)
	w.claim(w.ada, "a").ok(t)
	w.completeWithCheck("a")
	w.record(w.as("ADA"), "a", "test_run", false).refused(t, lease.CodeForbidden)
	try(
		compliance.LoadCompliance.Call(
			t.Context(),
			w.lead,
			compliance.LoadComplianceRequest{ComplianceContent: compliance.Content{
				Profile:    compliance.Profile,
				WorkItemID: "a",
				Evidence:   []compliance.Evidence{{ID: "e", Kind: "test_run", Summary: "Ran", Producer: "ada"}},
			}},
		),
	).refused(t, lease.CodeForbidden)
	w.reject(w.ada, "a").refused(t, lease.CodeForbidden)
	w.accept(w.lead, "a").refused(t, lease.CodeGateBlocked)
	w.record(w.bob, "a", "test_run", false).ok(t)
	w.accept(w.lead, "a").ok(t)
}

func TestAFindingCountsHoweverItsKindIsSpelled(t *testing.T) {
	w := newLocalWorld(t)
	w.demand("security_scan")
	for _, failure := range []compliance.EvidenceRequest{
		{ID: "case", Kind: "Security_Scan"},
		{ID: "named-case", Kind: "Security_Scan", Requirements: []string{"control"}},
		{ID: "named-other", Kind: "sast", Requirements: []string{"control"}},
	} {
		id := failure.ID
		failure.Summary, failure.Failed = "Bad", true
		w.create(id).ok(t)
		w.finish(id)
		w.record(w.ada, id, "security_scan", false).ok(t)
		try(compliance.RecordEvidence.Call(t.Context(), w.bob, failure)).ok(t)
		w.record(w.ada, id, "security_scan", false).refused(t, lease.CodeForbidden)
		w.accept(w.lead, id).refused(t, lease.CodeGateBlocked)
		w.record(w.bob, id, "security_scan", false).ok(t)
		w.record(w.bob, id, "lint", true).ok(t) // It names nothing, and nothing asks for it.
		w.accept(w.lead, id).ok(t)
	}
}

func TestAWorkerShedsNoFindingByAnotherKind(t *testing.T) {
	w := newLocalWorld(t)
	w.demand("scan")
	for _, id := range []string{"failed", "clean"} {
		w.create(id).ok(t)
		w.claim(w.ada, id).ok(t)
		w.release(w.ada, id).ok(t)
	}
	w.record(w.bob, "failed", "scan", true).ok(t)
	kind := new(lease.Kind("repair"))
	try(
		verbs.Edit.Call(t.Context(), w.ada, verbs.EditRequest{ID: "failed", Kind: kind}),
	).refused(t, lease.CodeForbidden)
	try(verbs.Edit.Call(t.Context(), w.ada, verbs.EditRequest{ID: "clean", Kind: kind})).ok(t)
	try(verbs.Edit.Call(t.Context(), w.bob, verbs.EditRequest{ID: "failed", Kind: kind})).ok(t)
}

func TestAWorkerOfAnEarlierRoundJudgesNothing(t *testing.T) {
	w := newLocalWorld(t)
	w.demand("peer_review")
	w.create("a").ok(t)
	w.finish("a")
	w.reject(w.lead, "a").ok(t)
	w.claim(w.bob, "a-r2").ok(t)
	w.complete(w.bob, "a-r2").ok(t)
	w.record(w.ada, "a-r2", "peer_review", false).refused(t, lease.CodeForbidden)
	try(
		compliance.GrantException.Call(
			t.Context(),
			w.ada,
			compliance.ExceptionRequest{ID: "a-r2", RequirementID: "control", Justification: "Later", TTLSeconds: 60},
		),
	).
		refused(t, lease.CodeForbidden)
	try(
		compliance.RecordEvidence.Call(
			t.Context(),
			w.withRole("wes", lease.RoleWorker),
			compliance.EvidenceRequest{ID: "a-r2", Kind: "peer_review", Summary: "Fine", Role: "worker"},
		),
	).
		refused(t, lease.CodeForbidden)
	w.record(w.lead, "a-r2", "peer_review", false).ok(t)
	for _, author := range []string{"ada", "Bob", "b\u200bob"} {
		w.accept(w.as(author), "a-r2").refused(t, lease.CodeForbidden)
	}
	w.accept(w.lead, "a-r2").ok(t)
}

func TestHistoryOrdersEvidenceWhateverTheClocksSay(t *testing.T) {
	w := newLocalWorld(t)
	w.demand("test_run")
	w.plan(draft("fails-last"), draft("fails-first"))
	w.claim(w.ada, "fails-last").ok(t)
	w.completeWithCheck("fails-last")
	w.record(w.ada, "fails-first", "test_run", true).ok(t)
	w.clock.Advance(-10 * time.Minute)
	w.record(w.ada, "fails-last", "test_run", true).ok(t)
	w.claim(w.ada, "fails-first").ok(t)
	w.completeWithCheck("fails-first")
	w.accept(w.bob, "fails-last").refused(t, lease.CodeGateBlocked)
	w.accept(w.bob, "fails-first").ok(t)
}

func TestOnlyALeadTakesWorkPastAGate(t *testing.T) {
	w := newLocalWorld(t)
	w.loadExample()
	pat, ctx := w.withRole("pat", lease.RoleProducer), t.Context()
	w.plan(
		draft("done"),
		draft("deploy", inLane("rollout"), requires("smoke")),
		draft("fix", inLane("security")),
		draft("free"),
	)
	w.finish("done")
	w.accept(w.bob, "done").ok(t)
	for route, err := range map[string]error{
		"leave":       try(verbs.Edit.Call(ctx, pat, verbs.EditRequest{ID: "deploy", Lane: new("")})).err,
		"create anew": try(verbs.Create.Call(ctx, pat, draft("deploy", inLane("server")))).err,
		"import anew": try(verbs.Import.Call(ctx, pat, verbs.ImportRequest{Drafts: []lease.Draft{draft("deploy", inLane("server"))}})).err,
		"cancel":      try(verbs.Cancel.Call(ctx, pat, named("fix"))).err,
		"supersede":   try(verbs.Supersede.Call(ctx, pat, verbs.SupersedeRequest{ItemRequest: named("deploy"), By: "done"})).err,
		"other kind":  try(verbs.Edit.Call(ctx, pat, verbs.EditRequest{ID: "fix", Kind: new(lease.Kind("review"))})).err,
		"laxer heir":  try(verbs.Supersede.Call(ctx, pat, verbs.SupersedeRequest{ItemRequest: named("fix"), By: "free"})).err,
		"drop a need": try(verbs.Edit.Call(ctx, pat, verbs.EditRequest{ID: "deploy", Requirements: verbs.ListEdit{Drop: []string{"smoke"}}})).err,
	} {
		if !lease.HasCode(err, lease.CodeForbidden) {
			t.Errorf("%s: got %v, want a refusal", route, err)
		}
	}
	try(verbs.Edit.Call(ctx, pat, verbs.EditRequest{ID: "free", Lane: new("server")})).ok(t)
	try(verbs.Supersede.Call(ctx, pat, verbs.SupersedeRequest{ItemRequest: named("fix")})).ok(t)
	try(verbs.Edit.Call(ctx, w.lead, verbs.EditRequest{ID: "deploy", Lane: new("")})).ok(t)
}

// fill makes a write with the longest text that it takes.
func fill(t *testing.T, write func(text string) error) {
	t.Helper()
	taken := 0
	for step := lease.MaxRecordBytes / 2; step > 64; step /= 2 {
		if err := write(strings.Repeat("x", taken+step)); err == nil {
			taken += step
		} else if !lease.HasCode(err, lease.CodeLimit) {
			t.Fatal(err)
		}
	}
	if taken < lease.MaxRecordBytes*3/4 {
		t.Fatalf("only %d bytes were taken", taken)
	}
}

func TestAFullItemGoesThroughItsWholeLife(t *testing.T) {
	fixtures.Slow(t, "it writes records of 1 MiB")
	w, long := newLocalWorld(t), strings.Repeat("y", 500_000)
	ctx := t.Context()
	fill(t, func(text string) error {
		return w.create("a", func(d *lease.Draft) { d.WorkItem.Summary = text }).err
	})
	try(verbs.Block.Call(ctx, w.bob, verbs.BlockRequest{ItemRequest: verbs.ItemRequest{ID: "a", Reason: long}})).ok(t)
	try(verbs.Unblock.Call(ctx, w.bob, verbs.UnblockRequest{ItemRequest: named("a")})).ok(t)
	w.claim(w.bob, "a").ok(t)
	try(verbs.Renew.Call(ctx, w.bob, verbs.RenewRequest{ClaimRef: ref("a"), Progress: long})).ok(t)
	try(verbs.Revoke.Call(ctx, w.lead, verbs.RevokeRequest{Ref: "a", Reason: long + long})).ok(t)
	w.claim(w.ada, "a").ok(t)
	try(verbs.Complete.Call(ctx, w.ada, verbs.CompleteRequest{ClaimRef: ref("a"), Summary: long})).ok(t)
	try(verbs.Accept.Call(ctx, w.bob, verbs.AcceptRequest{ID: "a", Notes: long})).ok(t)
	w.reject(w.bob, "a").ok(t)
	try(verbs.Cancel.Call(ctx, w.lead, verbs.ItemRequest{ID: "a-r2", Reason: long})).ok(t)
}

func TestAFullDossierTakesAFailure(t *testing.T) {
	fixtures.Slow(t, "it writes records of 1 MiB")
	w := newLocalWorld(t)
	w.demand("scan")
	w.create("a").ok(t)
	w.finish("a")
	for size := lease.MaxRecordBytes / 2; size > 64; {
		if _, err := compliance.RecordEvidence.Call(
			t.Context(),
			w.ada,
			compliance.EvidenceRequest{ID: "a", Kind: "scan", Summary: strings.Repeat("x", size)},
		); err != nil {
			size /= 2
		}
	}
	try(
		compliance.RecordEvidence.Call(
			t.Context(),
			w.bob,
			compliance.EvidenceRequest{ID: "a", Kind: "scan", Summary: strings.Repeat("y", 500_000), Failed: true},
		),
	).ok(t)
	w.accept(w.bob, "a").refused(t, lease.CodeGateBlocked)
	w.record(w.bob, "a", "scan", false).ok(t)
	w.accept(w.bob, "a").ok(t)
}

func TestARetryKeyServesOnlyItsOwnRequest(t *testing.T) {
	w := newLocalWorld(t)
	w.plan(draft("a"), draft("b"))
	tip := func() string { return fixtures.Git(t, w.owner, "rev-parse", boardRef)[:12] }
	key := func(since string) string {
		return "acop-retry-" + try(verbs.Log.Call(t.Context(), w.ada, verbs.LogRequest{Limit: 1})).ok(t).Events[0].OperationID + "-" + since
	}
	first := w.claim(w.ada, "a").ok(t)
	if second := w.claim(keyed(w.lead, "bob", key(tip())), "b").ok(t); second.Claim.ID == first.Claim.ID {
		t.Error("two claims have one ID")
	}
	w.renew(w.ada, "a").ok(t)
	before := tip()
	try(verbs.Post.Call(t.Context(), w.ada, lease.Entry{WorkItemID: "a", Summary: "One"})).ok(t)
	retry := keyed(w.lead, "ada", key(before))
	try(
		verbs.Post.Call(t.Context(), retry, lease.Entry{WorkItemID: "a", Summary: "Another"}),
	).refused(t, lease.CodeKeyReused)
	w.wantCommits(
		0,
		func() { try(verbs.Post.Call(t.Context(), retry, lease.Entry{WorkItemID: "a", Summary: "One"})).ok(t) },
	)
}

func TestATokenNeverReadsTheLastStateSeen(t *testing.T) {
	w := newWorld(t)
	w.create("a").ok(t)
	wes := w.withRole("wes", lease.RoleWorker)
	w.claim(wes, "a").ok(t)
	try(admin.RevokeToken.Call(t.Context(), w.bob, admin.RevokeTokenRequest{Ref: "wes"})).ok(t)
	if err := os.Rename(w.owner, w.owner+".away"); err != nil {
		t.Fatal(err)
	}
	try(verbs.Show.Call(t.Context(), wes, named("a"))).refused(t, lease.CodeUnavailable)
	try(verbs.Held.Call(t.Context(), wes, verbs.HeldRequest{Cached: true})).refused(t, lease.CodeUnavailable)
	equal(t, "a clone's own read is stale", try(verbs.Show.Call(t.Context(), w.lead, named("a"))).ok(t).Stale, true)
	if err := os.Rename(w.owner+".away", w.owner); err != nil {
		t.Fatal(err)
	}
}

func TestNamesThatLookAlikeAreRefused(t *testing.T) {
	w := newLocalWorld(t)
	w.token("zoé").ok(t)
	for _, twin := range []string{"ZOÉ", "zoe\u0301", "z\u200boé", "zoé\ufe0f", "zoé ", "ｚoé", "zoé\u3164"} {
		w.token(twin).refused(t, lease.CodeNameTaken)
	}
	w.token("zoe").ok(t)
}

func TestARepeatedPathDoesNotFreezeAClaimedItem(t *testing.T) {
	w := newLocalWorld(t)
	w.create("a", paths("api", "api"), requires("tests"), requires("tests")).ok(t)
	w.claim(w.ada, "a").ok(t)
	try(
		verbs.Edit.Call(
			t.Context(),
			w.lead,
			verbs.EditRequest{ID: "a", Title: new("New"), Paths: verbs.ListEdit{Add: []string{"api"}}},
		),
	).ok(t)
	try(
		verbs.Edit.Call(t.Context(), w.lead, verbs.EditRequest{ID: "a", Paths: verbs.ListEdit{Add: []string{"web"}}}),
	).refused(t, lease.CodeNotActionable)
}
