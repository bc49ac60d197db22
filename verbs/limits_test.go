package verbs_test

import (
	"fmt"
	"strings"
	"testing"

	"acop/lease"
	"acop/verbs"
)

func numbered(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("n", i)
	}
	return names
}

func TestInputPastALimitIsRefused(t *testing.T) {
	w, long := newLocalWorld(t), numbered(10_001)
	w.create("a", paths(strings.Repeat("{*,?}", 16))).ok(t)
	w.claim(w.ada, "a").ok(t)
	w.create("b", after(numbered(3000)...)).ok(t)
	w.wantCommits(0, func() {
		for _, id := range []string{"b", "new"} {
			contains(
				t,
				w.create(id, paths(strings.Repeat("{*,?}", 17))).refused(t, lease.CodeLimit).Message,
				"the limit is 16",
			)
			for _, list := range []option{paths(long...), symbols(long...), after(long...)} {
				contains(t, w.create(id, list).refused(t, lease.CodeLimit).Message, "the limit is 10000")
			}
		}
		try(
			verbs.Edit.Call(t.Context(), w.lead, verbs.EditRequest{ID: "b", After: verbs.ListEdit{Add: long}}),
		).refused(t, lease.CodeLimit)
		try(
			verbs.Post.Call(t.Context(), w.ada, lease.Entry{WorkItemID: "a", ArtifactIDs: long}),
		).refused(t, lease.CodeLimit)
		w.complete(w.ada, "a", long...).refused(t, lease.CodeLimit)
	})
}
