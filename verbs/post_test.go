package verbs_test

import (
	"strings"
	"testing"

	"acop/lease"
	"acop/verbs"
)

func TestTheBlackboardIsAppendOnly(t *testing.T) {
	w := newLocalWorld(t)
	w.create("a").ok(t)
	post := func(entry lease.Entry) outcome[*verbs.PostResult] {
		return try(verbs.Post.Call(t.Context(), w.ada, entry))
	}
	first := post(lease.Entry{WorkItemID: "a", Summary: "a guess"}).ok(t).Entry
	second := post(lease.Entry{WorkItemID: "a", Summary: "a fact", Supersedes: []string{first.ID}}).ok(t).Entry
	post(lease.Entry{WorkItemID: "a", ID: first.ID, Summary: "rewritten"}).refused(t, lease.CodeSchemaViolation)
	post(
		lease.Entry{WorkItemID: "a", Summary: "x", Supersedes: []string{"ghost"}},
	).refused(t, lease.CodeSchemaViolation)
	post(lease.Entry{WorkItemID: "ghost", Summary: "x"}).refused(t, lease.CodeNotFound)

	first.Status = lease.EntrySuperseded
	equal(
		t,
		"notes",
		try(verbs.Notes.Call(t.Context(), w.bob, verbs.NotesRequest{ID: "a"})).ok(t).Entries,
		[]lease.Entry{second, first},
	)
	changes := map[string]int{}
	for _, file := range w.history() {
		if strings.HasPrefix(file.path, "blackboard/") {
			changes[file.path]++
			equal(t, "changes to "+file.path, changes[file.path], 1)
		}
	}
	equal(t, "entry files", len(changes), 2)
}
