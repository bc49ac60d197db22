package server_test

import (
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/admin/enroll"
	"acop/internal/secret"
	"acop/internal/surface/server"
	"acop/lease"
)

func (c client) ask(name string) reply {
	c.t.Helper()
	return c.as("").want(201, "POST /enroll", `{"agent_name": "`+name+`"}`)
}

func (c client) polls(asked reply, want enroll.Status) reply {
	c.t.Helper()
	c.Advance(enroll.Interval)
	got := c.as("").want(200, "GET "+asked.PollURL, "")
	if got.Status != want {
		c.t.Fatalf("the poll gave %s, want %s", got.body, want)
	}
	return got
}

func TestAnApprovedAgentGetsItsKeyOnce(t *testing.T) {
	t.Parallel()
	dir := fixtures.Repo(t)
	c := client{t: t, world: serve(t, dir), agent: "lead"}
	c.want(201, "PUT /work-items", versioned(item("a")))
	before := fixtures.Git(t, dir, "rev-parse", "acop/state")
	asked := c.ask("newcomer")
	c.as("").want(200, "GET "+asked.ApproveURL, "")
	c.polls(asked, enroll.Pending)
	if asked.ExpiresIn != 1800 || asked.Interval != 5 || asked.NextStep == "" ||
		fixtures.Git(t, dir, "rev-parse", "acop/state") != before {
		t.Errorf("asking gave %s, or wrote to the board", asked.body)
	}
	if got := c.as("").want(429, "GET "+asked.PollURL, ""); got.Status != enroll.SlowDown ||
		got.header.Get("Retry-After") != "5" {
		t.Errorf("a fast poll gave %v %s", got.header, got.body)
	}
	c.as("").want(401, "POST "+asked.ApproveURL, "")
	c.as("reviewer").want(403, "POST "+asked.ApproveURL, `{"decision": "deny"}`)
	c.want(400, "POST "+asked.ApproveURL, `{"verdict": "deny"}`)
	c.want(200, "POST "+asked.ApproveURL, "")
	c.want(409, "POST "+asked.ApproveURL, `{"decision": "deny"}`)
	c.as("").want(405, "HEAD "+asked.PollURL, "")

	var key string
	var keys atomic.Int32
	var polls sync.WaitGroup
	for range 16 {
		polls.Go(func() {
			if got := c.as("").send("GET "+asked.PollURL, ""); got.APIKey != "" && keys.Add(1) == 1 {
				key = got.APIKey
			}
		})
	}
	polls.Wait()
	if keys.Load() != 1 {
		t.Fatalf("%d polls got the key", keys.Load())
	}
	newcomer := c.as("").with("Authorization", "Bearer "+key)
	newcomer.want(403, "PUT /work-items", versioned(item("b")))
	if claim := newcomer.want(201, "POST /claims", versioned(`"work_item_id": "a"`)).Claim; claim.Worker != "newcomer" {
		t.Errorf("the claim is %+v", claim)
	}
}

func TestRequestsThatGetNoKey(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.Token("bob")
	// The agent named server has no token, but has written to the board.
	for _, name := range []string{"bob", "BOB", "server"} {
		asked := c.ask(name)
		if got := c.want(409, "POST "+asked.ApproveURL, ""); got.Error.Code != lease.CodeNameTaken {
			t.Errorf("%s: %s", name, got.body)
		}
		c.polls(asked, enroll.Failed)
	}
	denied, late := c.ask("denied"), c.ask("late")
	c.want(200, "POST "+denied.ApproveURL, `{"decision": "deny"}`)
	c.polls(denied, enroll.Denied)
	c.Advance(enroll.Lifetime)
	c.want(409, "POST "+late.ApproveURL, "")
	c.polls(late, enroll.Expired)
	c.want(404, "POST /approve/"+late.PollToken, "")
	for _, name := range []string{"", strings.Repeat("x", 121), `a\u001b`, " bob"} {
		c.as("").want(400, "POST /enroll", `{"agent_name": "`+name+`"}`)
	}
}

func TestAnAddressAsksAHundredTimesAnHour(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	for range 10 {
		for range 10 {
			c.ask(strings.Repeat("é", 120))
		}
		c.Advance(time.Minute)
	}
	got := c.as("").with("X-Forwarded-For", "192.0.2.77").want(429, "GET /enroll?agent_name=x", "")
	if got.header.Get("Retry-After") != "3000" {
		t.Errorf("got %v", got.header)
	}
	c.Advance(50 * time.Minute)
	c.ask("x")
}

func TestAnApprovalOfUnknownOutcomeCanBeRepeated(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the hook needs a POSIX shell")
	}
	remote := fixtures.Remote(t)
	c := client{t: t, world: serve(t, fixtures.Clone(t, remote)), agent: "lead"}
	c.Token("lead")
	asked := c.ask("newcomer")
	const vanish = "#!/bin/sh\n[ $1 = committed ] || exit 0\nrm $0\nmv HEAD away\nkill -9 $PPID\n"
	if err := os.WriteFile(filepath.Join(remote, "hooks", "reference-transaction"), []byte(vanish), 0o700); err != nil {
		t.Fatal(err)
	}
	c.want(503, "POST "+asked.ApproveURL, "")
	c.polls(asked, enroll.Pending)
	if err := os.Rename(filepath.Join(remote, "away"), filepath.Join(remote, "HEAD")); err != nil {
		t.Fatal(err)
	}
	c.want(200, "POST "+asked.ApproveURL, "")
	c.as("").with("Authorization", "Bearer "+c.polls(asked, enroll.Ready).APIKey).want(200, "GET /status", "")
	if tokens := c.want(200, "GET /tokens", ""); strings.Count(string(tokens.body), `"agent":"newcomer"`) != 1 {
		t.Errorf("the tokens are %s", tokens.body)
	}
}

func (c client) liveTokens() (agents []string) {
	c.t.Helper()
	listed, err := admin.Tokens.Call(c.t.Context(), c.board, struct{}{})
	if err != nil {
		c.t.Fatal(err)
	}
	for _, token := range listed.Tokens {
		if token.RevokedAt.IsZero() {
			agents = append(agents, token.Agent)
		}
	}
	slices.Sort(agents)
	return agents
}

func TestAnApprovalThatNobodyCollectsLeavesNoToken(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	prompt, late := c.ask("prompt"), c.ask("late")
	c.want(200, "POST "+prompt.ApproveURL, "")
	c.want(200, "POST "+late.ApproveURL, "")
	c.polls(prompt, enroll.Ready)
	c.Advance(enroll.Lifetime)
	c.polls(late, enroll.Expired)
	c.want(200, "POST "+c.ask("stranded").ApproveURL, "")

	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if err := server.Serve(stopped, listener, c.Handler, time.Second, slog.New(slog.DiscardHandler)); err != nil {
		t.Fatal(err)
	}
	if live := c.liveTokens(); !slices.Equal(live, []string{"ada", "prompt"}) {
		t.Errorf("the live tokens are those of %v", live)
	}
}

func TestTheTokensThatALeadMadeEndWithTheLead(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.Token("worker")
	mint := func(by client, name, role string) client {
		key := secret.NewToken()
		body := versioned(`"agent": "` + name + `", "roles": ["` + role + `"], "sha256": "` + secret.Hash(key) + `"`)
		if got := by.send("POST /tokens", body); got.status >= 300 {
			t.Fatal(string(got.body))
		}
		return c.as("").with("Authorization", "Bearer "+key)
	}
	mint(mint(c.as("lena"), "deputy", "lead"), "helper", "worker")
	mint(c, "kept", "worker")
	c.want(200, "POST /tokens/lena/revoke", versioned(`"ref": "lena"`))
	if live := c.liveTokens(); !slices.Equal(live, []string{"ada", "kept", "worker"}) {
		t.Errorf("the live tokens are those of %v", live)
	}
}
