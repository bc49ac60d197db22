package server_test

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/secret"
	"acop/internal/surface/server"
	"acop/internal/table"
	"acop/lease"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

// world is a server on a fresh board. An agent's token is made on first use, with the roles that its name suggests.
type world struct {
	fixtures.Server
	board *engine.Board
	log   string
}

func serve(t *testing.T, dir string) *world {
	t.Helper()
	clock := fixtures.NewClock()
	options := engine.Options{Dir: dir, Agent: "server", Now: clock.Now}
	if _, err := table.Init(t.Context(), options, admin.InitRequest{}); err != nil {
		t.Fatal(err)
	}
	board, err := table.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	w := &world{board: board, log: filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(w.log)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = board.Close(), log.Close() })
	w.Handler = server.Handler(board, server.Options{
		Now: clock.Now, Log: slog.New(slog.NewJSONHandler(log, nil)),
	})
	tokens := map[string]string{}
	w.Advance, w.Token = clock.Advance, func(agent string) string {
		if tokens[agent] == "" {
			tokens[agent] = secret.NewToken()
			request := admin.TokenRequest{
				Agent: agent, Roles: []lease.Role{lease.RoleLead}, SHA256: secret.Hash(tokens[agent]),
			}
			for _, role := range lease.Roles() {
				if strings.Contains(agent, string(role)) {
					request.Roles[0] = role
				}
			}
			if _, err := admin.CreateToken.Call(t.Context(), board, request); err != nil {
				t.Fatal(err)
			}
		}
		return tokens[agent]
	}
	return w
}

type reply struct {
	status int
	header http.Header
	body   []byte

	Error    lease.Error    `json:"error"`
	WorkItem lease.WorkItem `json:"work_item"`
	Claim    lease.Claim    `json:"claim"`
	Entry    lease.Entry    `json:"entry"`
	server.Enrolment
	APIKey string `json:"api_key"`
}

type client struct {
	t *testing.T
	*world
	// An empty agent sends no token.
	agent, key string
	headers    map[string]string
}

func newClient(t *testing.T) client {
	return client{t: t, world: serve(t, fixtures.Repo(t)), agent: "ada"}
}

func (c client) as(agent string) client {
	c.agent = agent
	return c
}

func (c client) with(name, value string) client {
	c.headers = map[string]string{name: value}
	return c
}

// send makes a request such as "POST /claims".
func (c client) send(line, body string) reply {
	method, path, _ := strings.Cut(line, " ")
	request := httptest.NewRequestWithContext(c.t.Context(), method, path, strings.NewReader(body))
	if c.agent != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token(c.agent))
	}
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", c.key)
	for name, value := range c.headers {
		request.Header.Set(name, value)
	}
	recorder := httptest.NewRecorder()
	c.Handler.ServeHTTP(recorder, request)
	got := reply{status: recorder.Code, header: recorder.Header(), body: recorder.Body.Bytes()}
	_ = json.Unmarshal(got.body, &got) // want checks that it is JSON.
	return got
}

// want is like send, and insists on the status.
func (c client) want(status int, line, body string) reply {
	c.t.Helper()
	got := c.send(line, body)
	if !json.Valid(got.body) || got.status != status {
		c.t.Fatalf("%s: got %d %s, want %d and JSON", line, got.status, got.body, status)
	}
	return got
}
