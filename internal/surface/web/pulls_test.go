package web_test

import (
	"net/http"
	"testing"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

func TestThePagesLinkToARequest(t *testing.T) {
	w := newWorld(t, "")
	w.create(draft("api", "The API"))
	w.must(verbs.Claim.Call(t.Context(), w.as("ann"), verbs.ClaimRequest{ID: "api"}))
	w.must(verbs.Complete.Call(t.Context(), w.as("ann"), verbs.CompleteRequest{ClaimRef: engine.ClaimRef{Ref: "api"}}))
	w.must(verbs.Watch.Call(t.Context(), w.board, verbs.WatchRequest{Mark: "run-1"}))
	request := &lease.PullRequest{Number: 7, URL: "https://host.test/pull/7", WaitsFor: "the check <b>"}
	w.must(verbs.Track.Call(t.Context(), w.board, verbs.TrackRequest{Items: []verbs.Tracked{{ID: "api", Is: request}}}))
	v := w.signIn(w.token("lena", lease.RoleLead))
	for _, page := range []string{"/", "/ui/fleet", "/ui/item?id=api"} {
		v.get(page).is(http.StatusOK, `<a href="https://host.test/pull/7"`, "the check &lt;b&gt;")
	}
}
