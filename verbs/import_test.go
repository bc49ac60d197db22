package verbs_test

import (
	"fmt"
	"testing"

	"acop/fixtures"
	"acop/lease"
	"acop/verbs"
)

func TestImportOfSeveralPartsIsOneCommit(t *testing.T) {
	fixtures.Slow(t, "it makes thousands of records")
	const count = 2100
	w := newLocalWorld(t)
	var request verbs.ImportRequest
	for n := range count - 1 {
		request.Drafts = append(request.Drafts, draft(fmt.Sprint("i", n), after(fmt.Sprint("i", n+1))))
	}
	request.Drafts = append(request.Drafts, draft(fmt.Sprint("i", count-1)))
	w.wantCommits(1, func() {
		equal(t, "created", try(verbs.Import.Call(t.Context(), w.lead, request)).ok(t).Created, count)
		equal(t, "unchanged", try(verbs.Import.Call(t.Context(), w.lead, request)).ok(t).Unchanged, count)
	})
	w.wantStatus("i0", lease.Blocked)
	w.wantStatus(fmt.Sprint("i", count-1), lease.Ready)
}
