package web_test

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"acop/internal/surface/server"
	"acop/lease"
)

const localRoot = "http://127.0.0.1:7411/"

// ui is the world as acop ui serves it, and the link that it prints.
func (w *world) ui() (*world, string) {
	w.t.Helper()
	options := server.Options{Now: w.clock.Now, Log: slog.New(slog.DiscardHandler)}
	handler, entrance, err := server.LocalHandler(w.t.Context(), w.board, options)
	w.must(nil, err)
	local := *w
	local.handler = http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if !r.URL.IsAbs() {
			r.Host = "127.0.0.1:7411"
		}
		handler.ServeHTTP(rw, r)
	})
	return &local, localRoot + entrance
}

func (w *world) enter() *visitor {
	w.t.Helper()
	local, link := w.ui()
	return local.follow(link)
}

func (w *world) follow(link string) *visitor {
	w.t.Helper()
	v := w.stranger()
	cookie, err := http.ParseSetCookie(v.get(link).is(http.StatusSeeOther).Header().Get("Set-Cookie"))
	w.must(cookie, err)
	v.cookie, v.base = cookie, strings.TrimSuffix(cookie.Path, "/")
	return v
}

func TestTheLinkLetsOneBrowserIn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.create(draft("a", "Private plan"))
	local, link := w.ui()
	stranger := local.stranger()
	stranger.get("/ui/item?id=a").is(http.StatusUnauthorized, "acop ui").lacks("Private plan", tokenField)
	stranger.get(link[:len(link)-1]).is(http.StatusUnauthorized)
	stranger.send(http.MethodHead, link, nil).is(http.StatusSeeOther)
	stranger.post("/ui/sign-in", url.Values{"token": {w.token("ada", lease.RoleLead)}}).is(http.StatusMethodNotAllowed)
	stranger.get("/enroll?agent_name=x").is(http.StatusNotFound)

	person := local.follow(link)
	person.get("/ui/item?id=a").is(http.StatusOK, "Private plan", ">planner<", "New item")
	// Another port that got hold of the cookie would still lack the path.
	neighbour := *person
	for _, neighbour.base = range []string{"", person.base[:len(person.base)-1]} {
		got := neighbour.get("/ui/item?id=a")
		got.lacks("Private plan", person.base)
		if got.Code == http.StatusOK {
			t.Errorf("the cookie opens %q", neighbour.base)
		}
	}
	stranger.get(person.base + "/ui/item?id=a").is(http.StatusUnauthorized)
	stranger.get(link).is(http.StatusUnauthorized, "used already")
	person.get("http://rebound.invalid:7411/ui/item?id=a").is(http.StatusForbidden).lacks("Private plan", "form_token")
	person.post("/ui/sign-out", nil).is(http.StatusForbidden)

	late, link := w.ui()
	w.clock.Advance(10 * time.Minute)
	late.stranger().get(link).is(http.StatusUnauthorized)
}

func TestThePagesCheckTheHost(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	const public = "https://board.invalid/acop/"
	for _, c := range []struct {
		address, url               string
		proxy, forwarded, fromAfar bool
		want                       int
	}{
		{address: "http://127.0.0.1:7410/", want: http.StatusOK},
		{address: "http://[::1]:7410/", want: http.StatusOK},
		{address: "http://LOCALHOST:9000/", want: http.StatusOK},
		{address: "http://rebound.invalid:7410/", want: http.StatusForbidden},
		{address: "http://localhost.rebound.invalid/", want: http.StatusForbidden},
		{address: "http://rebound.invalid/", url: public, fromAfar: true, forwarded: true, want: http.StatusForbidden},
		{address: "http://board.invalid/", url: public, want: http.StatusOK},
		{address: "http://upstream:7410/", url: public, want: http.StatusOK},
		{address: "http://acop.inner.invalid/", url: public, proxy: true, forwarded: true, want: http.StatusOK},
		{address: "http://board.invalid/", proxy: true, want: http.StatusOK},
		{address: "http://board.invalid/", forwarded: true, want: http.StatusOK},
		{address: "http://board.invalid/", fromAfar: true, want: http.StatusOK},
		{address: "https://board.invalid/", want: http.StatusOK},
		{address: "http://board.invalid/llms.txt", want: http.StatusOK},
	} {
		local := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}
		if c.fromAfar {
			local.IP = net.IPv4(192, 0, 2, 1)
		}
		r := httptest.NewRequestWithContext(context.WithValue(t.Context(), http.LocalAddrContextKey, local),
			http.MethodGet, c.address, nil)
		if c.forwarded {
			r.Header.Set("X-Forwarded-For", "192.0.2.7")
		}
		options := server.Options{
			URL: c.url, BehindProxy: c.proxy, Now: w.clock.Now, Log: slog.New(slog.DiscardHandler),
		}
		recorder := httptest.NewRecorder()
		server.Handler(w.board, options).ServeHTTP(recorder, r)
		if recorder.Code != c.want {
			t.Errorf("%+v: got %d", c, recorder.Code)
		}
	}
}

func TestNavigationFollowsTheRoles(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	const create, access = `>New item</a>`, `>Access</a>`
	w.signIn(w.token("ada", lease.RoleWorker)).get("/").is(http.StatusOK, `aria-current="page">Today`).lacks(create,
		access)
	w.signIn(w.token("pat", lease.RoleProducer)).get("/").is(http.StatusOK, create).lacks(access)
	w.signIn(w.token("lena", lease.RoleLead)).get("/").is(http.StatusOK, create, access)
}
