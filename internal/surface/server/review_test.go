package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/checkout"
	"acop/internal/checkout/look"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/lease"
	"acop/verbs"
)

func TestTheServerLooksAtALargeChange(t *testing.T) {
	const files = 20_000
	ctx, dir := t.Context(), fixtures.Repo(t)
	ann := client{t: t, world: serve(t, dir), agent: "ann"}
	found, err := git.Discover(ctx, dir)
	if err != nil {
		t.Fatal(err)
	}
	repo := found
	git := func(input string, args ...string) string {
		out, err := repo.Runner().Pipe(ctx, strings.NewReader(input), args...)
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(string(out))
	}
	blob := git("caf\xe9\n", "hash-object", "-w", "--stdin")
	var tree strings.Builder
	for i := range files {
		fmt.Fprintf(&tree, "100644 blob %s\tf%d\n", blob, i)
	}
	change := &lease.Change{Commit: git("work", "commit-tree", git(tree.String(), "mktree"))}
	git("", "branch", "big", change.Commit)
	change.Files, err = repo.Diff(ctx, "", change.Commit, true)
	if err != nil {
		t.Fatal(err)
	}
	completion, err := json.Marshal(verbs.CompleteRequest{Change: change})
	if err != nil {
		t.Fatal(err)
	}
	ask := func(c client, line, body string, into any) {
		t.Helper()
		got := c.send(line, body)
		if got.status >= http.StatusMultipleChoices || json.Unmarshal(got.body, into) != nil {
			t.Fatalf("%s: %d %.500s", line, got.status, got.body)
		}
	}
	var diff look.DiffResult
	var shown verbs.ShowResult
	var draft lease.Draft
	draft.WorkItem = lease.WorkItem{ID: "big", Title: "Big"}
	if _, err := verbs.Create.Call(ctx, ann.board, draft); err != nil {
		t.Fatal(err)
	}
	ask(ann, "POST /lease/claim", `{"protocol_version": "acop/1.0", "work_item_id": "big"}`, &engine.Reply{})
	ask(ann, "POST /lease/complete", `{"protocol_version": "acop/1.0", `+string(completion[1:]), &engine.Reply{})
	ask(ann.as("reviewer"), "GET /work-items/big/diff", "", &diff)
	ask(ann.as("reviewer"), "POST /work-items/big/accept", `{"protocol_version": "acop/1.0"}`, &engine.Reply{})
	ask(ann, "GET /work-items/big", "", &shown)
	if total, exact := diff.Total(), strings.Count(string(diff.PatchBytes), "+caf\xe9\n"); total.Added != files ||
		exact != files {
		t.Errorf("the diff has %+v, and %d exact lines", total, exact)
	}
	if stored := shown.Completion.Change; stored.Omitted == 0 || len(stored.Files)+stored.Omitted != files {
		t.Errorf("%d files are listed, and %d omitted", len(stored.Files), stored.Omitted)
	}
	if want := checkout.Digest(change.Files); shown.Acceptance.Digest != want {
		t.Errorf("the acceptance is %+v, want the digest %s", shown.Acceptance, want)
	}
}
