package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"acop/internal/admin"
	"acop/lease"
)

const tokenField = `name="token"`

func TestTheBoardIsBehindSignIn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("a", "Private plan"))
	token, stranger := w.token("ada", lease.RoleWorker), w.stranger()
	for _, path := range []string{"/", "/ui/item?id=a", "/?token=" + token} {
		stranger.get(path).is(http.StatusOK, tokenField).lacks("Private plan", token)
	}
	stranger.post("/ui/sign-in", url.Values{"token": {"mistyped"}}).is(http.StatusUnauthorized, "no such token").
		lacks("mistyped")
	stranger.post("/ui/sign-in?token="+token, nil).is(http.StatusUnauthorized)
	stranger.post("/ui/sign-in", url.Values{"token": {strings.Repeat("x", 20<<10)}}).
		is(lease.CodeSchemaViolation.HTTPStatus(), "16 KiB")

	ada := w.signIn(" " + token + "\n")
	header := ada.get("/").is(http.StatusOK, "Private plan").Header()
	if !strings.Contains(header.Get("Content-Security-Policy"), "frame-ancestors 'none'") ||
		header.Get("Referrer-Policy") != "same-origin" {
		t.Errorf("headers: %v", header)
	}
	if c := ada.cookie; !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.Secure ||
		strings.Contains(c.Value, token) {
		t.Errorf("cookie: %v", c)
	}
}

func TestTheCookieIsSecureUnderHTTPS(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "https://example.com/")
	if c := w.signIn(w.token("ada", lease.RoleWorker)).cookie; !c.Secure || !strings.HasPrefix(c.Name, "__Host-") {
		t.Errorf("cookie: %v", c)
	}
}

func TestSigningInLeadsOnlyToThisSite(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	token := w.token("ada", lease.RoleWorker)
	w.stranger().get("/ui/item?id=a%2Fb").is(http.StatusOK, `name="next" value="ui/item?id=a%2Fb"`)
	for next, want := range map[string]string{
		"approve/abc234": "../approve/abc234", "ui/items?q=a/b&page=2": "../ui/items?page=2&q=a%2Fb", "ui/other": "../",
		"https://elsewhere.invalid/": "../", "//elsewhere.invalid": "../", `\elsewhere.invalid`: "../",
		"approve/a/../../../b": "../",
	} {
		reply := w.stranger().post("/ui/sign-in", url.Values{"token": {token}, "next": {next}}).is(http.StatusSeeOther)
		if got := reply.Header().Get("Location"); got != want {
			t.Errorf("%q leads to %q, want %q", next, got, want)
		}
	}
}

func TestHowASessionEnds(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	token := w.token("ada", lease.RoleWorker)

	leaving := w.signIn(token)
	leaving.post("/ui/sign-out", nil).is(http.StatusForbidden)
	leaving.post("/ui/sign-out", url.Values{"form_token": {leaving.formToken}}).is(http.StatusSeeOther)
	leaving.get("/").is(http.StatusOK, tokenField)

	old := w.signIn(token)
	w.clock.Advance(12 * time.Hour)
	old.get("/").is(http.StatusOK, tokenField)

	crowdedOut := w.signIn(token)
	w.clock.Advance(time.Second)
	for range 10 {
		w.stranger().post("/ui/sign-in", url.Values{"token": {token}}).is(http.StatusSeeOther)
	}
	crowdedOut.get("/").is(http.StatusOK, tokenField)

	w.create(draft("a", "Private plan"))
	w.clock.Advance(time.Second)
	revoked := map[string]*visitor{"/": w.signIn(token), "/ui/item?id=a": w.signIn(token)}
	w.must(admin.RevokeToken.Call(t.Context(), w.board, admin.RevokeTokenRequest{Ref: "ada"}))
	for path, v := range revoked {
		v.get(path).is(http.StatusUnauthorized, "revoked", tokenField).lacks("Private plan", "Sign out")
	}
}
