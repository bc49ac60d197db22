//go:build unix

package web_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/surface/server"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

// gitHost serves a repository on loopback, and fails when it is told to.
type gitHost struct {
	url string
	// failing gets a value for a request that is not served.
	failing chan struct{}

	mu sync.Mutex
	// over is set during an outage, and closed at its end.
	over  chan struct{}
	hangs bool
}

func newGitHost(t *testing.T, dir string) *gitHost {
	h := &gitHost{failing: make(chan struct{}, 1)}
	backend := &cgi.Handler{
		Path: fixtures.Need(t, "git"), Args: []string{"http-backend"}, InheritEnv: []string{"HOME"}, Stderr: t.Output(),
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(dir), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=server"},
	}
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		over, hangs := h.over, h.hangs
		h.mu.Unlock()
		if over != nil {
			select {
			case h.failing <- struct{}{}:
			default:
			}
			if !hangs {
				http.Error(w, "Service Unavailable", http.StatusServiceUnavailable)
				return
			}
			select {
			case <-over:
			case <-t.Context().Done():
				return
			}
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(listening.Close)
	h.url = listening.URL + "/" + filepath.Base(dir)
	return h
}

func (h *gitHost) fail(hangs bool) (restore func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.over, h.hangs = make(chan struct{}), hangs
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		close(h.over)
		h.over = nil
	}
}

// behind returns the world as a server in another clone has it, which reaches the remote through a host.
func (w *world) behind(host *gitHost) *world {
	dir := fixtures.Clone(w.t, host.url)
	board, err := table.Open(w.t.Context(), engine.Options{Dir: dir, Agent: "server", Now: w.clock.Now})
	w.must(board, err)
	w.t.Cleanup(func() { _ = board.Close() })
	patience := engine.NewPatience(100 * time.Millisecond)
	w.t.Cleanup(patience.Close)
	served := *w
	served.board = board
	served.handler = server.Handler(board, server.Options{
		Now: w.clock.Now, Log: slog.New(slog.DiscardHandler), Patience: patience,
	})
	return &served
}

// untilFresh reads again and again, as a page that renews itself does.
func (v *visitor) untilFresh(path string) reply {
	v.t.Helper()
	ctx, cancel := context.WithTimeout(v.t.Context(), time.Minute)
	defer cancel()
	for ctx.Err() == nil {
		if got := v.get(path); !strings.Contains(got.Body.String(), `"stale":true`) {
			return got
		}
	}
	v.t.Fatalf("%s stays stale", path)
	return reply{}
}

func TestReadsGoOnWhileTheHostFails(t *testing.T) {
	t.Parallel()
	for name, hangs := range map[string]bool{"it hangs": true, "it answers 503": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "")
			w.create(draft("a", "Old plan"), draft("b", "Other plan"))
			w.handIn("a", map[string]string{"a.go": "package a\n"}, verbs.CompleteRequest{})
			token, revoked := w.token("lena", lease.RoleLead), w.token("ada", lease.RoleWorker)
			w.must(admin.RevokeToken.Call(t.Context(), w.board, admin.RevokeTokenRequest{Ref: "ada"}))
			host := newGitHost(t, w.remote)
			served := w.behind(host)
			lena, program, former := served.signIn(token), served.stranger(), served.stranger()
			program.header.Set("Authorization", "Bearer "+token)
			former.header.Set("Authorization", "Bearer "+revoked)
			program.untilFresh("/work-items/a")
			pause := url.Values{"form_token": {lena.formToken}, "action": {"pause"}}
			pause.Set("seen", lena.form("/ui/item?id=b", `value="pause"`).Get("seen"))

			restore := host.fail(hangs)
			w.must(verbs.Cancel.Call(t.Context(), w.board, verbs.ItemRequest{ID: "b"}))
			written := make(chan reply, 1)
			go func() { written <- lena.post("/ui/item?id=b", pause) }()
			<-host.failing

			replies := make([]reply, 20)
			var readers sync.WaitGroup
			for i := range replies {
				readers.Go(func() { replies[i] = program.get("/work-items/b") })
			}
			readers.Wait()
			for _, got := range replies {
				got.is(http.StatusOK, `"stale":true`, "stale_age_seconds", `"ready"`)
			}
			for _, path := range []string{"/", "/ui/items", "/ui/item?id=a"} {
				lena.get(path).is(http.StatusOK, "Stale since", "Old plan")
			}
			lena.get("/ui/review?id=a").is(http.StatusOK, "Stale since", "The code cannot be shown")
			former.get("/work-items/b").is(http.StatusUnauthorized).lacks("Other plan")
			select {
			case got := <-written:
				t.Fatalf("a write was answered without the host: %d", got.Code)
			default:
			}

			restore()
			if got := <-written; got.Code < http.StatusBadRequest {
				t.Errorf("an item that was cancelled in the outage was paused: %d", got.Code)
			}
			program.untilFresh("/work-items/b").is(http.StatusOK, `"cancelled"`)
		})
	}
}
