package deliver_test

import (
	"testing"

	"acop/internal/checkout"
	"acop/internal/deliver"
	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

func (w world) shown(id string) *verbs.ShowResult {
	w.Helper()
	shown, err := verbs.Show.Call(w.Context(), w.lander, verbs.ItemRequest{ID: id})
	w.ok(shown, err)
	return shown
}

func TestARefusalIsOnTheBoardUntilTheItemLands(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.simple("a")
	w.hook(w.owner, "update", `[ "$1" != refs/heads/main ] || { echo "no push to protected branch, $$"; exit 1; }`)
	w.refused(deliver.Request{}, "protected branch")
	w.has(w.shown("a").Hold.Reason, "protected branch")
	status, err := verbs.Status.Call(w.Context(), w.lander, verbs.StatusRequest{Limit: 5})
	w.ok(status, err)
	w.is(len(status.NeedsPerson), 1)
	w.is(status.NeedsPerson[0].Kind, verbs.NeedLanding)

	tip := w.atOwner("rev-parse", "refs/acop/state")
	w.refused(deliver.Request{}, "protected branch")
	w.is(w.atOwner("rev-parse", "refs/acop/state"), tip)

	w.hook(w.owner, "update", "exit 0")
	w.lands(deliver.Request{}, nil, "a / /")
	w.is(w.shown("a").Hold == nil, true)
}

func TestARedBranchIsOnTheBoard(t *testing.T) {
	w := newWorld(t, noBadFile, false)
	w.simple("a")
	w.commit("bad", "by hand")
	w.refused(deliver.Request{}, "fails its checks")
	w.is(w.shown("a").Hold.Code, "red_branch")
}

func TestOnlyWorkThatLandingReturnedMayComeBackUnchanged(t *testing.T) {
	w := newWorld(t, "checks: {tests: '! test -e left || ! test -e right'}\n", false)
	w.accepted("first", "main", "", "left")
	w.accepted("clash", "main", "", "left")
	w.accepted("fails", "main", "", "right")
	w.lands(deliver.Request{}, nil, "first / clash fails /")
	w.accepted("wrong", "main", "", "other")
	w.ok(verbs.Reject.Call(w.Context(), w.lander, verbs.RejectRequest{ID: "wrong", Reason: "No"}))
	for id, cause := range map[string]string{"clash": lease.CauseConflict, "fails": lease.CauseCheck, "wrong": ""} {
		if cause != "" {
			w.is(w.shown(id).Attempts[0].Cause, cause)
		}
		w.ok(verbs.Claim.Call(w.Context(), w.worker, verbs.ClaimRequest{ID: id + "-r2"}))
		w.git("checkout", "-q", id)
		workspace := checkout.Workspace{
			Board: w.worker, Keeper: w.worker, Repo: w.worker.Repo(), Unattended: true, Progress: func(string) {},
		}
		_, err := workspace.Complete(w.Context(), verbs.CompleteRequest{ClaimRef: engine.ClaimRef{Ref: id + "-r2"}})
		if cause != "" {
			w.ok(nil, err)
		} else {
			w.has(lease.AsError(err).Message, "still exactly")
		}
	}
}
