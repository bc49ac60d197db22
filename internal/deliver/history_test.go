package deliver_test

import (
	"testing"

	"acop/internal/checkout"
	"acop/lease"
	"acop/verbs"
)

func TestRefusedItemsDoNotKeepAGoodOneOut(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.simple("bin1", "bin2", "bin3", "good")
	w.hook(w.owner, "update", `[ "$1" = refs/heads/main ] && git diff --name-only "$2" "$3" | grep -q bin || exit 0
echo no binaries; exit 1`)
	w.lands(all, nil, "good / / bin1 bin2 bin3")
}

func TestALineThatCameAndWentStaysOutOfTheHistory(t *testing.T) {
	for method, draft := range map[string]string{"rebase": "++ unseen\n", "merge": "\x00unseen"} {
		t.Run(method, func(t *testing.T) {
			w := newWorld(t, "land: {method: "+method+"}\n", true)
			w.git("checkout", "-qb", "draft")
			w.commit("file", draft)
			w.accepted("a", "draft", "main", "file")
			w.lands(all, nil, "a / /")
			w.is(w.atOwner("log", "--format=%s", "--text", "-Sunseen", "main"), "")
		})
	}
}

func TestUpstreamForAnotherBranchOnlyOrdersTheWork(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.git("push", "-q", "origin", "main:release")
	w.simple("fix")
	draft := lease.Draft{After: []string{"fix"}}
	draft.WorkItem = lease.WorkItem{ID: "backport", Title: "Backport", Branch: "release"}
	w.ok(verbs.Create.Call(w.Context(), w.worker, draft))

	item := &verbs.ShowResult{}
	item.WorkItem, item.After = draft.WorkItem, draft.After
	start, err := checkout.Clone{Board: w.worker, Repo: w.worker.Repo()}.Start(w.Context(), item)
	w.ok(start, err)
	w.is(start.Commit, w.atOwner("rev-parse", "release"))

	w.finish("backport", "main", "", "backport")
	w.lands(all, nil, "fix backport / /")
	w.is(w.atOwner("ls-tree", "--name-only", "release"), ".acop.yaml\nbackport")
}
