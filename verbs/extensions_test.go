package verbs_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/engine"
	"acop/internal/extension/compliance"
	"acop/internal/extension/flow"
	"acop/internal/strict"
	"acop/lease"
	"acop/verbs"
)

// loadExample gives the board the flow and the requirements of docs/flows.md.
func (w *world) loadExample() {
	w.t.Helper()
	open := func(name string) *os.File {
		file := try(os.Open("../docs/examples/" + name)).ok(w.t)
		w.t.Cleanup(func() { _ = file.Close() })
		return file
	}
	release := try(strict.Document[flow.Document]("release", open("release.yaml"))).ok(w.t)
	controls := try(strict.Document[compliance.Document]("controls", open("controls.yaml"))).ok(w.t)
	try(
		compliance.LoadCompliance.Call(
			w.t.Context(),
			w.lead,
			compliance.LoadComplianceRequest{ComplianceContent: controls.Content},
		),
	).ok(w.t)
	try(flow.LoadFlow.Call(w.t.Context(), w.lead, release.Definition)).ok(w.t)
}

func inLane(lane string) option { return func(d *lease.Draft) { d.Lane = lane } }

// Whatever the verbs do, the index, the items and the flow must agree, and the audit must pass.
func TestRandomVerbsKeepLanesAndItemsInStep(t *testing.T) {
	fixtures.Slow(t, "it makes thousands of records")
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w, dice := newLocalWorld(t), rand.New(rand.NewPCG(seed, 1))
			w.loadExample()
			lanes := []string{"server", "client", "security", "rollout"}
			for _, lane := range lanes {
				w.create(lane, inLane(lane)).ok(t)
			}
			w.releaseLastStage()
			states := map[bool]int{}
			for range *steps {
				if err := w.stepInFlow(
					dice,
					lanes,
				); err != nil &&
					!slices.Contains([]int{3, 4, 5, 6, 7, 10}, lease.AsError(err).Code.ExitStatus()) {
					t.Fatal(err)
				}
				states[w.checkLanes()]++
			}
			if len(states) < 2 {
				t.Error("the last stage was not seen both open and closed, so the run proves too little")
			}
			w.create("extra").ok(t)
			w.finish("extra")
			w.accept(w.bob, "extra").ok(t)
			report := try(compliance.Matrix.Call(t.Context(), w.bob, compliance.MatrixRequest{})).ok(t)
			if err := fixtures.LoadSchemas(t).Compliance(encode(t, report)); err != nil || len(report.Evidence) == 0 {
				t.Errorf("a report with %d pieces of evidence: %v", len(report.Evidence), err)
			}
		})
	}
}

// releaseLastStage rests on an exception, which lapses in the course of the run.
func (w *world) releaseLastStage() {
	ctx := w.t.Context()
	try(
		compliance.GrantException.Call(
			ctx,
			w.bob,
			compliance.ExceptionRequest{ID: "security", RequirementID: "scan", Justification: "Later", TTLSeconds: 30},
		),
	).ok(w.t)
	for _, id := range []string{"server", "client", "security"} {
		w.finish(id)
		w.accept(w.bob, id).ok(w.t)
		if id == "client" {
			try(flow.ApproveFlow.Call(ctx, w.bob, flow.ApproveRequest{ID: "integration"})).ok(w.t)
		}
	}
}

func (w *world) stepInFlow(dice *rand.Rand, lanes []string) (err error) {
	ctx, lane := w.t.Context(), lanes[dice.IntN(len(lanes))]
	some := func(statuses ...lease.Status) string {
		items := try(verbs.List.Call(ctx, w.lead, engine.ListRequest{Statuses: statuses})).ok(w.t).WorkItems
		if len(items) == 0 {
			return "none"
		}
		return items[dice.IntN(len(items))].ID
	}
	switch roll := dice.IntN(50); {
	case roll < 9:
		err = w.next(w.ada).err
	case roll < 18:
		err = w.complete(w.ada, some(lease.Claimed)).err
	case roll < 27:
		err = w.accept(w.bob, some(lease.Completed)).err
	case roll < 33:
		_, err = flow.ApproveFlow.Call(
			ctx,
			w.bob,
			flow.ApproveRequest{ID: []string{"integration", "integration", "audit", lane}[dice.IntN(4)]},
		)
	case roll < 39:
		_, err = compliance.GrantException.Call(ctx, w.bob, compliance.ExceptionRequest{
			ID: some(lease.Completed, lease.Accepted), RequirementID: "scan", Justification: "Later", TTLSeconds: 100,
		})
	case roll < 40:
		_, err = compliance.RecordEvidence.Call(
			ctx,
			w.bob,
			compliance.EvidenceRequest{ID: some(), Kind: "security_scan", Summary: "Ran", Failed: dice.IntN(2) == 0},
		)
	case roll < 43:
		w.clock.Advance(40 * time.Second)
	case roll < 44:
		_, err = verbs.Create.Call(ctx, w.lead, draft("", inLane(lane)))
	case roll < 45:
		_, err = verbs.Edit.Call(ctx, w.lead, verbs.EditRequest{ID: some(), Lane: &lane})
	case roll < 46:
		_, err = verbs.Reject.Call(
			ctx,
			w.bob,
			verbs.RejectRequest{ID: some(lease.Completed, lease.Accepted), Reason: "Again"},
		)
	case roll < 47:
		_, err = verbs.Supersede.Call(ctx, w.lead, verbs.SupersedeRequest{ItemRequest: named(some())})
	case roll < 48:
		_, err = verbs.Cancel.Call(ctx, w.lead, named(some(lease.Ready)))
	default:
		_, err = verbs.Post.Call(ctx, w.ada, lease.Entry{WorkItemID: some(), Summary: "Seen"})
	}
	return err
}

// checkLanes reports whether the last stage is released.
func (w *world) checkLanes() (lastOpen bool) {
	ready := try(
		verbs.List.Call(w.t.Context(), w.lead, engine.ListRequest{Statuses: []lease.Status{lease.Ready}}),
	).ok(w.t)
	equal(w.t, "count of ready work", ready.Total, len(ready.WorkItems))
	for _, u := range try(flow.Flows.Call(w.t.Context(), w.lead, flow.FlowsRequest{})).ok(w.t).Flows[0].Units {
		lastOpen = lastOpen || (u.ID == "ship" && u.Status != flow.Unreleased)
		for _, work := range u.Work {
			listed := slices.ContainsFunc(ready.WorkItems, func(item lease.WorkItem) bool { return item.ID == work.ID })
			if want := work.Status.Waiting() &&
				u.Status != flow.Unreleased; listed != want ||
				want != (work.Status == lease.Ready) {
				w.t.Fatalf(
					"%s is %s, listed as ready: %v, in a lane that is %s",
					work.ID,
					work.Status,
					listed,
					u.Status,
				)
			}
		}
	}
	return lastOpen
}

func TestABoardWithoutExtensionsStoresNothingForThem(t *testing.T) {
	w := newLocalWorld(t)
	w.create("a").ok(t)
	w.finish("a")
	w.accept(w.bob, "a").ok(t)
	equal(
		t,
		"the board's top level",
		fixtures.Git(t, w.owner, "ls-tree", "--name-only", boardRef),
		"claims\nformat.json\nitems\npolicy.json",
	)
}
