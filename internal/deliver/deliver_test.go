package deliver_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"acop/internal/deliver"
	"acop/internal/engine"
	"acop/verbs"
)

var all deliver.Request

func TestEachMethodLandsTheGoodAndPassesTheGate(t *testing.T) {
	for method, commits := range map[string]string{"squash": "2", "rebase": "3", "merge": "5"} {
		t.Run(method, func(t *testing.T) {
			w := newWorld(t, noBadFile+"land: {method: "+method+"}\n", true)
			before := w.atOwner("rev-parse", "main")
			w.accepted("a", "main", "", "a", "a2")
			w.simple("bad")
			w.accepted("above-bad", "bad", "", "x")
			w.accepted("clash", "main", "", "a")
			w.accepted("above-a", "a", "", "b")
			w.accepted("idle", "main", "")
			result := w.lands(all, nil, "a above-a idle / bad clash / above-bad")
			w.has(result.Returned[0].Reason, "found bad")
			w.has(result.Returned[1].Reason, "conflicts with main in: a")
			w.is(result.Head, w.atOwner("rev-parse", "main"))
			w.is(w.onMain(), "a a2 b")
			w.is(w.atOwner("rev-list", "--count", before+"..main"), commits)
			w.is(w.atOwner("log", "-1", "--no-merges", "--format=%an", "main", "--", "b"), "Ann")
			w.is(w.atOwner("for-each-ref", "refs/acop/work/a", "refs/acop/work/above-a"), "")
			w.has(w.atOwner("for-each-ref", "refs/acop/work/"), "work/bad")
			w.passesGate(before, result.Head)
		})
	}
}

func TestAChangeThatContainsAnother(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	before := w.atOwner("rev-parse", "main")
	w.simple("a", "b")
	w.accepted("whole", "a", "main", "a")
	w.accepted("tainted", "b", "main", "c")
	w.ok(verbs.Reject.Call(w.Context(), w.lander, verbs.RejectRequest{ID: "b", Reason: "no"}))
	w.passesGate(before, w.lands(all, nil, "a whole / tainted /").Head)
	w.is(w.onMain(), "a")
}

func TestWhatHappensDuringTheCheck(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.simple("a")
	w.is(w.lands(all, func() { w.simple("b", "c") }, "a / /").CheckRuns, 1)
	w.lands(
		all,
		func() { w.ok(verbs.Reject.Call(w.Context(), w.worker, verbs.RejectRequest{ID: "b", Reason: "no"})) },
		"c / /",
	)
	w.simple("d")
	w.is(w.lands(all, func() {
		w.git("pull", "-q", "origin", "main")
		w.commit("person", "")
		w.git("push", "-q", "origin", "main")
	}, "d / /").CheckRuns, 2)
	w.is(w.onMain(), "a c d person")
}

func TestARedBranchBlamesNobody(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.simple("a", "b")
	w.commit("bad", "")
	w.git("push", "-q", "origin", "main")
	w.refused(all, "nothing merged")
}

func TestHooksAndAProtectedBranch(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.simple("a", "b")
	w.hook(w.owner, "pre-receive", "if grep -q refs/heads/main; then echo main is locked; exit 1; fi")
	w.has(w.refused(all, "main is locked"), "do what the host asks")
	w.hook(w.lander.Repo().GitDir, "pre-push", "echo scanner says no; exit 1")
	w.refused(deliver.Request{Into: "next"}, "scanner says no")
	w.hook(w.lander.Repo().GitDir, "pre-push", "cat >/dev/null")
	result := w.lands(deliver.Request{Into: "next", Batch: 1}, nil, "a b / /")
	w.is(result.CheckRuns, 2)
	w.is(w.atOwner("for-each-ref", "--format=%(refname:short)", "refs/heads"), "main\nnext")
	w.passesGate(w.atOwner("rev-parse", "main"), result.Head)
}

func TestATrailerCountsOnlyWithItsChange(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.simple("a", "b")
	w.git("merge", "-q", "--squash", "a")
	w.git("commit", "-qm", "Land\n\nWork-Item: a\nWork-Item: b")
	w.commit("a", "changed since")
	w.git("push", "-q", "origin", "main")
	w.lands(all, nil, "a b / /")
	w.is(w.onMain(), "a b")
	w.is(w.atOwner("show", "main:a"), "changed since")
}

func TestTwoLandersLandEachItemOnce(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.simple("a", "b", "bad", "c")
	var results [2]*deliver.Result
	var landers sync.WaitGroup
	for i, b := range []*engine.Board{w.lander, w.worker} {
		landers.Go(func() {
			var err error
			if results[i], err = (deliver.Lander{Board: b}).Pass(w.Context(), all); err != nil {
				t.Error(err)
			}
		})
	}
	landers.Wait()
	w.is(len(results[0].Landed)+len(results[1].Landed), 3)
	w.is(len(results[0].Returned)+len(results[1].Returned), 1)
	w.is(w.atOwner("rev-list", "--count", "main"), "4")
}

func TestWithNoRemoteTheCheckoutFollows(t *testing.T) {
	w := newWorld(t, noBadFile, false)
	w.git("commit", "-qam", "Keep the settings", "--allow-empty")
	w.simple("a")
	w.ok(nil, os.WriteFile(filepath.Join(w.dir, "a"), []byte("mine"), 0o600))
	w.refused(all, "not clean")
	w.ok(nil, os.Remove(filepath.Join(w.dir, "a")))
	w.lands(all, nil, "a / /")
	w.is(w.git("status", "--porcelain")+w.git("show", "HEAD:a"), "a")
}

func TestWithoutAtomicPushesTheNextLanderCompletesTheBoard(t *testing.T) {
	for _, method := range []string{"squash", "rebase", "merge"} {
		t.Run(method, func(t *testing.T) {
			w := newWorld(t, noBadFile+"land: {method: "+method+"}\n", true)
			w.accepted("a", "main", "", "a", "a2")
			w.accepted("b", "a", "", "a")
			w.atOwner("config", "receive.advertiseAtomic", "false")
			// The board's push fails after the branch's, which leaves what a lander leaves that dies between the two.
			w.hook(w.owner, "pre-receive", "if grep -q refs/acop/state; then echo out of order; exit 1; fi")
			w.refused(all, "out of order")
			w.is(w.onMain(), "a a2")
			w.has(w.atOwner("for-each-ref", "refs/acop/work/"), "work/a")
			half := w.atOwner("rev-parse", "main")

			w.hook(w.owner, "pre-receive", "cat >/dev/null")
			w.lander, w.worker = w.worker, w.lander
			result := w.lands(all, nil, "a b / /")
			w.is(result.CheckRuns, 0)
			w.is(w.atOwner("rev-parse", "main"), half)
			w.is(w.atOwner("for-each-ref", "refs/acop/work/"), "")
		})
	}
}

func TestAFlakyCheckIsTriedAgain(t *testing.T) {
	tried := filepath.ToSlash(filepath.Join(t.TempDir(), "tried"))
	w := newWorld(t, "checks:\n  tests: test ! -e a || ! mkdir '"+tried+"'\n", true)
	w.simple("a")
	w.is(w.lands(all, nil, "a / /").CheckRuns, 3) // The item, the branch alone, and the item again.
}

func TestRejectedCodeStaysOutOfTheHistory(t *testing.T) {
	w := newWorld(t, noBadFile+"land: {method: merge}\n", true)
	before := w.atOwner("rev-parse", "main")
	w.accepted("lower", "main", "", "secret")
	w.accepted("upper", "lower", "", "upper")
	w.ok(verbs.Reject.Call(w.Context(), w.lander, verbs.RejectRequest{ID: "lower", Reason: "no"}))
	w.lands(all, nil, "/ / upper")
	w.is(w.atOwner("rev-parse", "main"), before)

	w.finish("lower-r2", "main", "", "lower")
	w.passesGate(before, w.lands(all, nil, "lower-r2 upper / /").Head)
	w.is(w.onMain(), "lower upper")
	w.is(w.atOwner("rev-list", "--full-history", "main", "--", "secret"), "")
	w.is(w.atOwner("for-each-ref", "refs/acop/work/"), "")
}

func TestAnItemWaitsForItsUpstreamOnAnotherBranch(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.simple("a")
	w.lands(deliver.Request{Into: "next"}, nil, "a / /")
	w.create("b", "a")
	w.finish("b", "main", "", "b")
	w.has(w.lands(all, nil, "/ / b").Waiting[0].Reason, "landed on another branch")

	// The host squashes the pull request without its trailers, and the file moves on.
	w.commit("a", "a")
	w.commit("a", "changed since")
	w.git("push", "-q", "origin", "main")
	w.lands(all, nil, "b / /")
}
