package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/engine"
	"acop/internal/secret"
	"acop/internal/surface/server"
	"acop/internal/table"
	"acop/lease"
)

func TestWrongTokensShareOneFetchAndNewOnesWorkSoon(t *testing.T) {
	t.Parallel()
	remote := fixtures.Remote(t)
	c := client{t: t, world: serve(t, fixtures.Clone(t, remote))}
	other := fixtures.Clone(t, remote)
	elsewhere := func(agent string) client {
		return c.with("Authorization",
			"Bearer "+strings.TrimSpace(fixtures.Acop(t, other, "token", "create", agent).Stdout))
	}
	elsewhere("ada").want(200, "GET /status", "")
	elsewhere("bob").want(200, "GET /status", "")
	stranger := func() client { return c.with("Authorization", "Bearer "+secret.NewToken()) }
	stranger().want(401, "GET /status", "")
	// Any fetch from here on would make this token known.
	late := elsewhere("cora")
	for _, line := range []string{"GET /status", "POST /claims", "POST /import", "POST /mcp", "POST /approve/x"} {
		stranger().want(401, line, "")
	}
	late.want(401, "GET /status", "")
	c.Advance(5 * time.Second)
	var fleet sync.WaitGroup
	for range 4 {
		fleet.Go(func() {
			if got := late.send("GET /status", ""); got.status != 200 {
				t.Errorf("after the pause: %d %s", got.status, got.body)
			}
		})
	}
	fleet.Wait()
	fixtures.Acop(t, other, "token", "revoke", "cora")
	late.want(401, "GET /status", "")
	if err := os.Rename(remote, remote+".away"); err != nil {
		t.Fatal(err)
	}
	late.want(401, "GET /status", "") // A fetch would give 503.
}

func TestAnImportIsCountedBeforeItIsDecoded(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	for limit, drafts := range map[string]string{
		"200000 items":         strings.Repeat("{},", lease.MaxImportItems) + "{}",
		"5000000 list entries": `{"blockers": [` + strings.Repeat("0,", 5_000_000) + "0]}",
	} {
		got := c.want(400, "POST /import", versioned(`"drafts": [`+drafts+"]"))
		if got.Error.Code != lease.CodeLimit || !strings.Contains(got.Error.Message, limit) {
			t.Errorf("past %s: %s", limit, got.body)
		}
	}
}

func TestOneLargeImportAtATime(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	token := c.Token("ada")
	send := func(ctx context.Context, body io.Reader, length int64) int {
		request, recorder := httptest.NewRequestWithContext(ctx, "POST", "/import", body), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		request.ContentLength = length
		c.Handler.ServeHTTP(recorder, request)
		return recorder.Code
	}
	plan := func(id string) string { return versioned(`"drafts": [{"work_item": {"work_item_id": "` + id + `"}}]`) }
	body, upload := io.Pipe()
	first := make(chan int)
	go func() { first <- send(t.Context(), body, -1) }()
	fmt.Fprint(upload, plan("first")) // This returns once the server is reading.
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	for length, want := range map[int64]int{2 << 20: 429, -1: 429, lease.MaxImportBytes + 1: 400} {
		unread := strings.NewReader(plan("second"))
		if got := send(impatient, unread, length); got != want || int64(unread.Len()) != unread.Size() {
			t.Errorf("with a length of %d: got %d, want %d and the body unread", length, got, want)
		}
	}
	c.want(200, "POST /import", plan("small"))
	upload.Close()
	if got, next := <-first, send(t.Context(), strings.NewReader(plan("second")), -1); got != 200 || next != 200 {
		t.Errorf("the imports ended with %d and %d", got, next)
	}
}

func TestConnectionsAreLimitedAndIdleOnesMakeRoom(t *testing.T) {
	t.Parallel()
	var busy atomic.Int32
	// httptest's server holds a lock while it reports a connection's state, so it cannot wait there.
	s := &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if now := busy.Add(1); now > 2 {
			t.Errorf("%d connections are served at once", now)
		}
		time.Sleep(time.Millisecond) // Lets requests overlap; nothing depends on how long.
		busy.Add(-1)
	})}
	server.LimitConnections(s, 2)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = s.Serve(listener) }()
	defer s.Close()
	var clients sync.WaitGroup
	for range 20 {
		clients.Go(func() {
			// Each keeps its connection open afterwards.
			response, err := (&http.Client{Transport: &http.Transport{}}).Get("http://" + listener.Addr().String())
			if err != nil {
				t.Error(err)
				return
			}
			response.Body.Close()
		})
	}
	clients.Wait()
}

func TestAPanicFailsOneCall(t *testing.T) {
	t.Parallel()
	dir := fixtures.Repo(t)
	c := client{t: t, world: serve(t, dir), agent: "ada"}
	// The board's clock panics when this reaches zero: at 1 in the token's check, and at 2 in the verb.
	var readings atomic.Int32
	board, err := table.Open(t.Context(), engine.Options{Dir: dir, Now: func() time.Time {
		if readings.Add(-1) == 0 {
			panic("broken clock " + c.Token("ada"))
		}
		return time.Now()
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer board.Close()
	var log strings.Builder
	c.Handler = server.Handler(board, server.Options{
		Now: time.Now, Log: slog.New(slog.NewJSONHandler(&log, nil)),
	})
	signedIn := c.with("Content-Type", "application/x-www-form-urlencoded").send("POST /ui/sign-in",
		"token="+c.Token("ada"))
	c = c.with("Cookie", strings.Split(signedIn.header.Get("Set-Cookie"), ";")[0])
	const tool = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "acop_list_work_items"}}`
	for _, call := range []struct {
		line, body string
		at         int32
		status     int
	}{
		{"GET /status", "", 1, 500}, {"GET /status", "", 2, 500}, {"POST /mcp", tool, 1, 500},
		{"POST /mcp", tool, 2, 200}, {"GET /", "", 1, 500},
	} {
		readings.Store(call.at)
		got := c.send(call.line, call.body)
		named := !json.Valid(got.body) || strings.Contains(string(got.body), "internal_error")
		if got.status != call.status || !named || !strings.Contains(string(got.body), "failed on this call") {
			t.Errorf("%s with a panic at %d: %d %s", call.line, call.at, got.status, got.body)
		}
		if got := c.send(call.line, call.body); got.status != 200 ||
			strings.Contains(string(got.body), "internal_error") {
			t.Errorf("%s afterwards: %d %s", call.line, got.status, got.body)
		}
	}
	if strings.Count(log.String(), "broken clock") != 5 || strings.Contains(log.String(), c.Token("ada")) {
		t.Errorf("the log must have each cause, and no token: %s", &log)
	}
}
