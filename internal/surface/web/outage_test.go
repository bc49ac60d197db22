package web_test

import (
	"net/http"
	"net/url"
	"os"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/table"
	"acop/lease"
)

// cutOff takes the remote away until the function that it returns is called.
func (w *world) cutOff() (restore func()) {
	w.must(nil, os.Rename(w.remote, w.remote+".away"))
	return func() { w.must(nil, os.Rename(w.remote+".away", w.remote)) }
}

func TestARevokedTokenIsRefusedInAnOutage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("a", "Private plan"))
	token := w.token("ada", lease.RoleWorker)
	earlier := w.signIn(token)
	// The server does not see a revocation in another clone before it fetches.
	elsewhere, err := table.Open(t.Context(), engine.Options{
		Dir: fixtures.Clone(t, w.remote), Agent: "lena", Now: w.clock.Now,
	})
	w.must(elsewhere, err)
	defer elsewhere.Close()
	w.must(admin.RevokeToken.Call(t.Context(), elsewhere, admin.RevokeTokenRequest{Ref: "ada"}))

	restore := w.cutOff()
	refusal := w.stranger().post("/ui/sign-in", url.Values{"token": {token}}).is(http.StatusServiceUnavailable,
		"you are not signed in")
	refusal.lacks(w.remote)
	if cookie := refusal.Header().Get("Set-Cookie"); cookie != "" {
		t.Errorf("the refusal sets a cookie: %s", cookie)
	}
	earlier.get("/").is(http.StatusServiceUnavailable).lacks("Private plan")
	restore()
	w.stranger().post("/ui/sign-in", url.Values{"token": {token}}).is(http.StatusUnauthorized, "revoked")
}

func TestAnOutageIsDated(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("a", "Private plan"))
	ada, person := w.signIn(w.token("ada", lease.RoleWorker)), w.enter()
	w.clock.Advance(time.Hour)
	ada.get("/ui/item?id=a").is(http.StatusOK).lacks("Stale since")
	lastSeen := w.clock.Now().UTC().Format(time.RFC3339)
	w.clock.Advance(time.Hour)

	restore := w.cutOff()
	ada.get("/ui/item?id=a").is(http.StatusServiceUnavailable, `Stale since <time datetime="`+lastSeen, "data-refresh").
		lacks("Private plan")
	person.get("/ui/item?id=a").is(http.StatusOK, "Stale since <time", "Private plan")
	restore()
	for _, v := range []*visitor{ada, person} {
		v.get("/ui/item?id=a").is(http.StatusOK, "Private plan").lacks("Stale since")
	}
}
