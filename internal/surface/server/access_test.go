package server_test

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/secret"
	"acop/lease"
)

func TestRolesBoundWhatATokenMayDo(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	for _, step := range []struct{ role, line, body string }{
		{"producer", "PUT /work-items", item("a")},
		{"worker", "POST /claims", `"work_item_id": "a"`},
		{"worker", "POST /claims/a/complete", ""},
		{"reviewer", "POST /work-items/a/accept", ""},
		{"lead", "POST /policy", `"self_acceptance": true`},
		{"lead", "GET /tokens", ""},
	} {
		for _, other := range []string{"worker", "producer", "reviewer"} {
			if other != step.role {
				c.as(other).want(403, step.line, versioned(step.body))
			}
		}
		if got := c.as(step.role).send(step.line, versioned(step.body)); got.status/100 != 2 {
			t.Errorf("%s as %s: %d %s", step.line, step.role, got.status, got.body)
		}
	}
}

func TestATokenEndsWhenRevokedElsewhereOrExpired(t *testing.T) {
	t.Parallel()
	remote := fixtures.Remote(t)
	c := client{t: t, world: serve(t, fixtures.Clone(t, remote)), agent: "ada"}
	c.want(201, "PUT /work-items", versioned(item("a")))
	c.as("bob").want(200, "GET /status", "")
	other := fixtures.Clone(t, remote)
	for agent, line := range map[string]string{"ada": "POST /claims", "bob": "GET /status"} {
		fixtures.Acop(t, other, "token", "revoke", agent)
		c.as(agent).want(401, line, versioned(`"work_item_id": "a"`))
	}
	token := secret.NewToken()
	if _, err := admin.CreateToken.Call(t.Context(), c.board, admin.TokenRequest{
		Agent: "brief", SHA256: secret.Hash(token), TTLSeconds: 60,
	}); err != nil {
		t.Fatal(err)
	}
	brief := c.as("").with("Authorization", "Bearer "+token)
	brief.want(200, "GET /status", "")
	c.Advance(time.Minute)
	brief.want(401, "GET /status", "")
}

func TestOpenAPIDescribesRoutesThatExist(t *testing.T) {
	t.Parallel()
	c := newClient(t).as("")
	var document struct {
		Paths map[string]map[string]struct{ Security *[]struct{} }
	}
	if err := json.Unmarshal(c.want(200, "GET /openapi.json", "").body, &document); err != nil ||
		len(document.Paths) < 30 {
		t.Fatalf("%d paths, %v", len(document.Paths), err)
	}
	for path, operations := range document.Paths {
		for _, method := range []string{"GET", "POST", "PUT", "DELETE"} {
			operation, described := operations[strings.ToLower(method)]
			got := c.send(method+" "+strings.ReplaceAll(path, "{id}", "x"), "")
			served := got.status != 405 && !strings.Contains(got.Error.Message, "there is no route")
			if described != served || (described && (operation.Security == nil) != (got.status == 401)) {
				t.Errorf("%s %s: described: %t, but the answer is %d %s", method, path, described, got.status, got.body)
			}
		}
	}
}

func TestRemoteMCP(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	const list = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`
	c.want(405, "GET /mcp", "")
	c.want(405, "DELETE /mcp", "")
	if got := c.as("").want(401, "POST /mcp", list); got.header.Get("WWW-Authenticate") != "Bearer" {
		t.Errorf("the challenge is %v", got.header)
	}
	c.with("Origin", "https://elsewhere.example").want(403, "POST http://127.0.0.1:7410/mcp", list)
	c.with("Origin", "http://rebound.example").want(403, "POST http://rebound.example/mcp", list)
	c.with("Origin", "http://127.0.0.1:7410").want(200, "POST http://127.0.0.1:7410/mcp", list)
	if got := c.with("MCP-Protocol-Version", "1999-01-01").send("POST /mcp", list); got.status != 400 {
		t.Errorf("an unknown version gave %d %s", got.status, got.body)
	}
	listener := httptest.NewServer(c.Handler)
	defer listener.Close()
	for kind, file := range map[string]string{"flow": "release.yaml", "compliance": "controls.yaml"} {
		load := fixtures.Command(t, "", kind, "load", "../../../docs/examples/"+file)
		load.Env = append(load.Environ(), "ACOP_URL="+listener.URL, "ACOP_TOKEN="+c.Token("lead"))
		if result := fixtures.Run(t, load); result.Exit != 0 {
			t.Fatal(result)
		}
	}
	official := fixtures.Node(t, "@modelcontextprotocol/sdk", "../mcpserver/testdata/client.cjs", listener.URL+"/mcp",
		c.Token("ada"), c.Token("lead"))
	if result := fixtures.Run(t, official); result.Exit != 0 {
		t.Error(result)
	}
}

func TestNoSecretReachesTheLogOrTheBoard(t *testing.T) {
	t.Parallel()
	dir := fixtures.Repo(t)
	c := client{t: t, world: serve(t, dir), agent: "lead"}
	asked := c.as("").want(201, "GET /enroll?agent_name=new", "")
	c.want(200, "POST "+asked.ApproveURL, "")
	key := c.as("").want(200, "GET "+asked.PollURL, "").APIKey
	if got := c.want(404, "GET /"+key, ""); got.Error.Code != lease.CodeUsage ||
		strings.Contains(string(got.body), key) {
		t.Errorf("got %s", got.body)
	}
	log, err := os.ReadFile(c.log)
	if err != nil || !strings.Contains(string(log), `"route":"/approve/{id}","status":200,"agent":"lead"`) {
		t.Fatalf("the log is %s, %v", log, err)
	}
	everything := string(log) + fixtures.Git(t, dir, "log", "--patch", "acop/state")
	for _, secret := range []string{
		key, c.Token("lead"), asked.PollToken, asked.ApproveURL[strings.LastIndex(asked.ApproveURL, "/"):],
	} {
		if strings.Contains(everything, secret) {
			t.Errorf("%s was written down", secret)
		}
	}
}
