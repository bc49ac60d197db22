package deliver_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/deliver"
	"acop/internal/engine"
	"acop/internal/gate"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/lease"
	"acop/verbs"
)

// byHand runs git commands on an up-to-date main, and pushes it.
func (w world) byHand(commands ...[]string) {
	w.git("pull", "-q", "origin", "main")
	for _, command := range commands {
		w.git(command...)
	}
	w.git("push", "-q", "origin", "main")
}

// prepared takes an item to its acceptance, with the commits that build makes on a branch from main.
func (w world) prepared(id string, build func()) {
	w.Helper()
	w.git("checkout", "-qB", "prepared", "main")
	build()
	w.accepted(id, "prepared", "main")
}

func (w world) reject(id string) {
	w.ok(verbs.Reject.Call(w.Context(), w.lander, verbs.RejectRequest{ID: id, Reason: "no"}))
}

func TestRevertedWorkLandsAgainAndEditedWorkDoesNot(t *testing.T) {
	w := newWorld(t, noBadFile+"land: {method: merge}\n", true)
	w.simple("reverted", "edited")
	w.byHand([]string{"merge", "-q", "reverted"}, []string{"revert", "--no-edit", "HEAD"},
		[]string{"merge", "-q", "--squash", "edited"}, []string{"commit", "-qm", "No trailer"})
	w.commit("edited", "better")
	w.byHand()
	w.lands(all, nil, "reverted edited / /")
	w.is(w.onMain(), "edited reverted")
	w.is(w.atOwner("show", "main:edited"), "better")
}

func TestNamingAnItemDoesNotStandForItsChange(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	before := w.atOwner("rev-parse", "main")
	w.simple("api")
	w.prepared("docs", func() {
		w.commit("docs", "docs")
		w.git("commit", "-q", "--amend", "-m", "Describe\n\nWork-Item: docs\nWork-Item: api")
	})
	w.passesGate(before, w.lands(all, nil, "api docs / /").Head)
	w.is(w.onMain(), "api docs")
}

func TestHoldingAnItemsCommitDoesNotStandForItsChange(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.simple("api")
	w.prepared("docs", func() {
		w.git("merge", "-q", "api")
		w.git("revert", "--no-edit", "HEAD")
		w.commit("docs", "docs")
	})
	w.lands(all, nil, "api docs / /")
	w.is(w.onMain(), "api docs")
}

func TestAnItemDoesNotUndoOneThatItWasNotBuiltOn(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.commit("flag", "on")
	w.byHand()
	w.prepared("off", func() { w.commit("flag", "off") })
	w.reject("off")
	w.git("branch", "early", "main")
	w.commit("flag", "off")
	w.byHand()
	w.prepared("on", func() { w.commit("flag", "on") })
	w.finish("off-r2", "off", "early", "more")
	result := w.lands(all, nil, "on / off-r2 /")
	w.has(result.Returned[0].Reason, "undo the change of on")
	w.is(w.atOwner("show", "main:flag"), "on")
}

func TestWorkThatContainsARejectedRoundGoesBack(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.accepted("api", "main", "", "api", "secret")
	w.accepted("docs", "api", "main", "docs")
	w.reject("api")
	// The next round is the first without one file, so docs holds all of that too.
	w.git("checkout", "-qB", "mended", "api")
	w.git("rm", "-q", "secret")
	w.git("commit", "-qm", "Drop the secret")
	w.finish("api-r2", "mended", "main")
	w.has(w.lands(all, nil, "api-r2 / docs /").Returned[0].Reason, "contains that of api, which is superseded")
	w.is(w.onMain(), "api")
}

func TestHistoryHoldsOnlyWhatWasAccepted(t *testing.T) {
	for _, method := range []string{"rebase", "merge"} {
		t.Run(method, func(t *testing.T) {
			w := newWorld(t, noBadFile+"land: {method: "+method+"}\n", true)
			w.prepared("passing", func() {
				w.commit("key", "leaked")
				w.git("rm", "-q", "key")
				w.commit("passing", "fine")
			})
			w.prepared("api", func() { w.commit("api", "leaked") })
			w.reject("api")
			w.finish("api-r2", "api", "main", "api")
			w.lands(all, nil, "passing api-r2 / /")
			w.is(w.atOwner("log", "--format=%h", "-Sleaked", "main"), "")
		})
	}
}

func TestTheChecksOfTheNewSettingsCountToo(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.prepared("lint", func() { w.commit(".acop.yaml", "checks: {lint: test ! -e untidy}\n") })
	w.simple("untidy", "bad")
	result := w.lands(all, nil, "lint / untidy bad /")
	w.has(result.Returned[0].Reason, "the check for lint")
	w.has(result.Returned[1].Reason, "found bad")
}

func TestSetUpMayRewriteTrackedFiles(t *testing.T) {
	w := newWorld(t, "checks: {tests: grep -q resolved lock}\nfleet: {setup: echo resolved >lock}\n", true)
	w.commit("lock", "stale")
	w.byHand()
	w.simple("a")
	w.lands(all, nil, "a / /")
	w.is(w.atOwner("show", "main:lock"), "stale")
}

func TestAnItemThatTheHostRefusesWaits(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.simple("flow1", "a", "b", "flow2", "c")
	w.accepted("above", "flow2", "", "above")
	w.hook(w.owner, "update", `[ "$1" = refs/heads/main ] && git diff --name-only "$2" "$3" | grep -q flow || exit 0
echo no workflows; exit 1`)
	result := w.lands(all, nil, "a b c / / flow1 flow2 above")
	w.has(result.Waiting[1].Reason, "no workflows")
	w.is(w.shown("flow2").Hold.Code, deliver.HoldChangeRefused)
	w.has(result.Shortfall(all).Error(), "flow1 cannot land")
}

func TestEachItemGetsOneTryUnlessTheBranchIsCalledProtected(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.simple("a", "b", "c", "d", "e")
	for words, want := range map[string]int{"locked": 6, "Changes must be made through a pull request.": 1} {
		log := filepath.ToSlash(filepath.Join(t.TempDir(), "pushes"))
		w.hook(w.owner, "update", `[ "$1" = refs/heads/main ] || exit 0; echo >>'`+log+`'; echo `+words+`; exit 1`)
		w.is(strings.Contains(w.refused(all, words), "--pr"), want == 1)
		pushes, err := os.ReadFile(log)
		w.ok(nil, err)
		w.is(len(pushes), want)
	}
}

func TestMessagesPassTheHookAndKeepTheirTrailers(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.hook(
		w.lander.Repo().GitDir,
		"commit-msg",
		`head -n 1 "$1" | grep -q '^feat: ' || { echo not conventional; exit 1; }`,
	)
	w.prepared("one", func() {
		w.commit("one", "one")
		w.git("commit", "-q", "--amend", "-m", "feat: one\n\nWhy.\n\nSigned-off-by: Cy <cy@example.com>")
		w.commit("more", "more")
	})
	w.lands(all, nil, "one / /")
	w.is(w.atOwner("log", "-1", "--format=%s%n%(trailers:only)", "main"),
		"feat: one\nSigned-off-by: Cy <cy@example.com>\nWork-Item: one")

	w.simple("two")
	w.refused(all, "fleet.commit-message")
	w.git("pull", "-q", "origin", "main")
	w.commit(".acop.yaml", noBadFile+"fleet: {commit-message: 'feat: {title}'}\n")
	w.byHand()
	w.lands(all, nil, "two / /")
	w.is(w.atOwner("log", "-1", "--format=%s", "main"), "feat: Do two")
}

func TestACloneThatSignsLandsSignedCommits(t *testing.T) {
	for _, method := range []string{"squash", "merge"} {
		t.Run(method, func(t *testing.T) { landsSignedCommits(t, method) })
	}
}

func landsSignedCommits(t *testing.T, method string) {
	w := newWorld(t, "land: {method: "+method+"}\n", true)
	before := w.atOwner("rev-parse", "main")
	w.simple("a")
	signer := filepath.Join(t.TempDir(), "hooks", "signer")
	w.hook(filepath.Dir(filepath.Dir(signer)), "signer", `cat >/dev/null
printf '\n[GNUPG:] SIG_CREATED \n' >&2
printf -- '-----BEGIN PGP SIGNATURE-----\nx\n-----END PGP SIGNATURE-----\n'`)
	dir := w.lander.Repo().Root
	fixtures.Git(t, dir, "config", "gpg.program", signer)
	fixtures.Git(t, dir, "config", "commit.gpgsign", "true")
	w.lander = w.open(dir, "lena")
	w.lands(all, nil, "a / /")
	for _, commit := range strings.Split(w.atOwner("rev-list", before+"..main"), "\n") {
		w.is(strings.Count(w.atOwner("cat-file", "commit", commit), "\ngpgsig"), 1)
	}
}

func TestNarrowingDoesNotMoveAnItem(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.git("push", "-q", "origin", "main:release")
	for _, id := range []string{"narrowed", "named"} {
		w.createFor(id, "release")
		w.finish(id, "main", "", id)
	}
	w.is(w.lands(deliver.Request{Only: []string{"narrowed"}, Into: "next"}, nil, "narrowed / /").Branch, "release")
	w.is(w.lands(deliver.Request{IDs: []string{"named"}, Into: "next"}, nil, "named / /").Branch, "next")
}

func TestARejectionDuringTheCheckStopsAPushThatIsNotAtomic(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.simple("a", "b")
	w.atOwner("config", "receive.advertiseAtomic", "false")
	w.lands(all, func() {
		w.ok(verbs.Reject.Call(w.Context(), w.worker, verbs.RejectRequest{ID: "a", Reason: "no"}))
	}, "b / /")
	w.is(w.onMain(), "b")
}

func TestTheGateRefusesAPushWithMoreThanWasAccepted(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.simple("a")
	w.git("checkout", "-q", "a")
	w.commit("smuggled", "")
	repo := w.worker.Repo()
	merger := repo.Merger()
	defer merger.Close()
	w.ok(verbs.Trace.Call(w.Context(), w.worker, verbs.TraceRequest{Accepted: true}))
	verdict, err := gate.JudgePush(w.Context(), gate.Push{
		Board: w.worker, Repo: repo, Merger: merger, Settings: &settings.File{}, IDs: []string{"a"},
		Base: w.git("rev-parse", "main"), Tree: w.git("rev-parse", "a^{tree}"),
		Commits: []git.Commit{{ID: w.git("rev-parse", "a")}},
	})
	w.ok(verdict, err)
	w.is(len(verdict.Reasons), 1)
	w.is(verdict.Reasons[0].File, "smuggled")
}

func TestACheckThatAnItemOnlyAssertedRunsThoughLandingLeavesItOut(t *testing.T) {
	w := newWorld(t, "checks: {quick: exit 0, slow: test ! -e a}\nland: {checks: [quick]}\n", true)
	ctx := w.Context()
	var draft lease.Draft
	draft.Requirements = []lease.Requirement{lease.NewRequirement("slow")}
	draft.WorkItem = lease.WorkItem{ID: "a", Title: "Do a"}
	w.ok(verbs.Create.Call(ctx, w.worker, draft))
	w.ok(verbs.Claim.Call(ctx, w.worker, verbs.ClaimRequest{ID: "a"}))
	w.git("checkout", "-qb", "a")
	w.commit("a", "a")
	w.git("push", "-q", "origin", "a")
	change := &lease.Change{Base: w.git("rev-parse", "main"), Commit: w.git("rev-parse", "a")}
	var err error
	change.Files, err = w.worker.Repo().Diff(ctx, change.Base, change.Commit, true)
	w.ok(nil, err)
	w.ok(verbs.Complete.Call(ctx, w.worker, verbs.CompleteRequest{
		ClaimRef: engine.ClaimRef{Ref: "a"}, Change: change, Evidence: []string{"slow"},
	}))
	w.ok(verbs.Accept.Call(ctx, w.lander, verbs.AcceptRequest{ID: "a"}))
	w.has(w.lands(all, nil, "/ a /").Returned[0].Reason, "the check for slow")
}

func TestConsumeMergedGoesByContent(t *testing.T) {
	w := newWorld(t, "gate: {exempt: [lock]}\n", true)
	w.accepted("locked", "main", "", "code", "lock")
	w.simple("reverted", "unmerged")
	w.byHand([]string{"merge", "-q", "reverted"}, []string{"revert", "--no-edit", "HEAD"},
		[]string{"checkout", "locked", "--", "code"})
	w.commit("lock", "made anew")
	w.git("push", "-q", "origin", "main")
	open := func(context.Context, string) (engine.Service, error) { return w.lander, nil }
	g := gate.Gate{Repo: w.lander.Repo(), Progress: func(string) {}, Open: open}
	result, err := g.ConsumeMerged(w.Context(), gate.Range{})
	w.ok(result, err)
	w.is(strings.Join(result.Consumed, " "), "locked")
}
