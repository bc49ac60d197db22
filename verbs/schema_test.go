package verbs_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

func checkFailure(t *testing.T, schemas *fixtures.Schemas, err error) {
	t.Helper()
	reply := encode(t, struct {
		ProtocolVersion string       `json:"protocol_version"`
		Error           *lease.Error `json:"error"`
	}{lease.Version, lease.AsError(err)})
	if err := schemas.Failure(reply); err != nil {
		t.Errorf("%s: %v", reply, err)
	}
	try(schemas.Records(reply)).ok(t)
}

// checkStored validates every version of every file, and returns the kinds of record that it met.
func checkStored(t *testing.T, schemas *fixtures.Schemas, files []storedFile) []string {
	t.Helper()
	met := map[string]bool{}
	for _, file := range files {
		if file.content == nil {
			continue
		}
		contains(t, string(file.content), `"protocol_version": "acop/1.0"`)
		keys, err := schemas.Records(file.content)
		if err != nil {
			t.Errorf("%s: %v", file.path, err)
		}
		for _, key := range keys {
			met[key] = true
		}
	}
	return slices.Sorted(maps.Keys(met))
}

func TestEverythingStoredOrReturnedFollowsTheSchemas(t *testing.T) {
	schemas := fixtures.LoadSchemas(t)
	w, ctx := newLocalWorld(t), t.Context()
	valid := func(result engine.Result, err error) {
		t.Helper()
		reply := encode(t, try(result, err).ok(t))
		equal(t, "protocol version", result.Header().ProtocolVersion, "acop/1.0")
		if found, err := schemas.Records(reply); err != nil || len(found) == 0 {
			t.Errorf("found the records %v in %s: %v", found, reply, err)
		}
	}
	refused := func(_ engine.Result, err error) {
		t.Helper()
		if err == nil {
			t.Fatal("not refused")
		}
		checkFailure(t, schemas, err)
	}
	look := func() {
		t.Helper()
		valid(verbs.Status.Call(ctx, w.bob, verbs.StatusRequest{}))
		valid(verbs.List.Call(ctx, w.bob, engine.ListRequest{All: true}))
		valid(verbs.Show.Call(ctx, w.bob, named("a")))
		valid(verbs.Notes.Call(ctx, w.bob, verbs.NotesRequest{ID: "a"}))
		for _, document := range try(verbs.Export.Call(ctx, w.bob, verbs.ExportRequest{})).ok(t).Documents {
			if err := schemas.Document(encode(t, document)); err != nil {
				t.Errorf("export of %s: %v", document.WorkItem.ID, err)
			}
		}
	}
	abroad := time.Date(2026, time.May, 1, 9, 0, 0, 0, time.FixedZone("", 2*3600))

	valid(
		verbs.Create.Call(
			ctx,
			w.lead,
			draft(
				"a",
				paths("src"),
				symbols("Pay"),
				requires("test"),
				blockedBy(lease.BlockerReview),
				func(d *lease.Draft) {
					d.WorkItem.CreatedAt = abroad
					d.Operations = []lease.Operation{{ID: "extract", Kind: "edit", Description: "Extract the seam"}}
					d.Artifacts = []lease.Artifact{{ID: "seam", Kind: "file", Role: "output", Readiness: "contingent"}}
				},
			),
		),
	)
	valid(verbs.Create.Call(ctx, w.lead, draft("b", after("a"))))
	valid(verbs.Edit.Call(ctx, w.lead, verbs.EditRequest{ID: "b", Title: new("Second")}))
	valid(verbs.Block.Call(ctx, w.lead, verbs.BlockRequest{ItemRequest: named("b")}))
	valid(verbs.Unblock.Call(ctx, w.lead, verbs.UnblockRequest{ItemRequest: named("b")}))
	valid(
		verbs.Post.Call(
			ctx,
			w.ada,
			lease.Entry{WorkItemID: "a", Summary: "seen", Confidence: new(0.0), CreatedAt: abroad},
		),
	)
	valid(verbs.Claim.Call(ctx, w.bob, verbs.ClaimRequest{ID: "a", RequestedAt: abroad}))
	valid(verbs.Release.Call(ctx, w.bob, verbs.ReleaseRequest{}))
	valid(verbs.Claim.Call(ctx, w.bob, verbs.ClaimRequest{Next: true}))
	valid(verbs.Revoke.Call(ctx, w.lead, verbs.RevokeRequest{Ref: "a"}))
	valid(verbs.Claim.Call(ctx, keyed(w.lead, "ada", "k"), verbs.ClaimRequest{ID: "a"}))
	valid(verbs.Heartbeat.Call(ctx, w.ada, verbs.HeartbeatRequest{Status: "testing"}))
	valid(verbs.Renew.Call(ctx, w.ada, verbs.RenewRequest{}))
	look()
	refused(verbs.Claim.Call(ctx, w.bob, verbs.ClaimRequest{ID: "a"}))
	refused(verbs.Claim.Call(ctx, w.bob, verbs.ClaimRequest{ID: "b"}))
	refused(verbs.Claim.Call(ctx, w.bob, verbs.ClaimRequest{Next: true}))
	refused(verbs.Renew.Call(ctx, w.bob, verbs.RenewRequest{ClaimRef: ref("a")}))
	refused(verbs.Complete.Call(ctx, w.ada, verbs.CompleteRequest{}))
	refused(verbs.Show.Call(ctx, w.lead, named("ghost")))
	refused(verbs.Create.Call(ctx, w.lead, draft("a", after("b"))))
	refused(verbs.Create.Call(ctx, w.lead, draft("c", func(d *lease.Draft) { d.ProtocolVersion = "acop/2.0" })))
	valid(verbs.Complete.Call(ctx, w.ada, verbs.CompleteRequest{Evidence: []string{"test"}}))
	refused(verbs.Accept.Call(ctx, w.ada, verbs.AcceptRequest{ID: "a"}))
	valid(verbs.Accept.Call(ctx, w.lead, verbs.AcceptRequest{ID: "a"}))
	valid(verbs.Consume.Call(ctx, w.lead, verbs.ConsumeRequest{ID: "a"}))
	w.finish("b")
	valid(verbs.Reject.Call(ctx, w.lead, verbs.RejectRequest{ID: "b", Reason: "again"}))
	valid(verbs.Supersede.Call(ctx, w.lead, verbs.SupersedeRequest{ItemRequest: named("b-r2")}))
	look()
	valid(verbs.Cancel.Call(ctx, w.lead, named("b-r3")))

	files := w.history()
	equal(t, "kinds of stored record", checkStored(t, schemas, files), []string{
		"artifacts", "blockers", "claim", "claim_intent", "entry", "lease_heartbeat", "operations",
		"resolved_blockers", "validation_requirements", "work_item",
	})
	for _, file := range files {
		if slices.Contains(file.content, '+') {
			t.Errorf("%s has a time that is not in UTC:\n%s", file.path, file.content)
		}
	}
}
