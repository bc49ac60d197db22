package web_test

import (
	"net/http/httptest"
	"testing"
	"time"

	"acop/fixtures"
	"acop/lease"
	"acop/verbs"
)

func TestAClickActsOnlyWhereItWasAimed(t *testing.T) {
	fixtures.Slow(t, "it drives a browser")
	chromium := fixtures.Need(t, "chromium")
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("one", "One"), draft("two", "Two"), draft("first", "First job"), draft("second", "Second job"))
	for _, id := range []string{"one", "two"} {
		w.handIn(id, map[string]string{id + ".go": "package a\n"}, verbs.CompleteRequest{})
	}
	for _, id := range []string{"first", "second"} {
		w.must(verbs.Claim.Call(t.Context(), w.as(id), verbs.ClaimRequest{ID: id}))
		w.clock.Advance(time.Second)
	}
	site := httptest.NewServer(w.handler)
	defer site.Close()
	result := fixtures.Run(t, fixtures.Node(t, "playwright-core", "testdata/clicks.cjs",
		chromium, site.URL+"/", w.token("lena", lease.RoleLead)))
	if result.Exit != 0 {
		t.Fatal(result)
	}
	if got := w.shown("two").WorkItem.Status; got != lease.Completed {
		t.Errorf("the review that nobody read is %s", got)
	}
	if paused := w.shown("second").Pause; paused != nil && paused.On == "second" {
		t.Error("the job that moved under the pointer was paused")
	}
}
