//go:build unix

package server_test

import (
	"encoding/json"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/lease"
)

const (
	exampleItem = "work:refactor:resource-hub-http"
	exampleURL  = "/work-items/work%3Arefactor%3Aresource-hub-http"
)

// script is a page of the specification, and the real server with the agents that the page names.
type script struct {
	client
	left []fixtures.Example
}

// newScript fails the test if it ends with an example that was not played.
func newScript(t *testing.T, page string, roles map[string]lease.Role) *script {
	t.Helper()
	fixtures.Slow(t, "it builds and runs the binary")
	s := &script{left: fixtures.SpecExamples(t, page)}
	_, clone, lead := boardWithLead(t)
	tokens := map[string]string{"lead": lead}
	for agent, role := range roles {
		tokens[agent] = strings.TrimSpace(fixtures.Acop(t, clone, "token", "create", agent, "--role",
			string(role)).Stdout)
	}
	address, _ := start(t, clone)
	target, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	s.client = client{t: t, agent: "lead", world: &world{Server: fixtures.Server{
		Handler: httputil.NewSingleHostReverseProxy(target), Token: func(agent string) string { return tokens[agent] },
	}}}
	t.Cleanup(func() {
		if len(s.left) > 0 && !t.Failed() {
			t.Errorf("the example under %q was not played", s.left[0].Heading)
		}
	})
	return s
}

// next takes the page's next example, which must stand under the heading.
func (s *script) next(heading string) string {
	s.t.Helper()
	if len(s.left) == 0 || !strings.HasPrefix(s.left[0].Heading, heading) {
		s.t.Fatalf("the next example is not under %q: %v", heading, s.left)
	}
	text := s.left[0].Text
	s.left = s.left[1:]
	return text
}

// play sends a request, and holds the reply to the schemas too.
func (s *script) play(agent string, status int, line, body string) reply {
	s.t.Helper()
	got, schemas := s.as(agent).want(status, line, body), fixtures.LoadSchemas(s.t)
	_, err := schemas.Records(got.body)
	if status >= 400 {
		err = schemas.Failure(got.body)
	}
	if err != nil {
		s.t.Errorf("%s: %v", line, err)
	}
	return got
}

// hasKeysOf insists on every key of an example's reply, at any depth. The values are the server's own.
func hasKeysOf(t *testing.T, got, example []byte) {
	t.Helper()
	var have, want map[string]json.RawMessage
	if json.Unmarshal(example, &want) != nil {
		return // Not an object.
	}
	if err := json.Unmarshal(got, &have); err != nil {
		t.Fatalf("%s: %v", got, err)
	}
	for key, value := range want {
		if have[key] == nil {
			t.Fatalf("there is no %s in %s", key, got)
		}
		hasKeysOf(t, have[key], value)
	}
}

func TestTheSpecificationsExamples(t *testing.T) {
	t.Parallel()
	s := newScript(t, "acop_examples.md", map[string]lease.Role{
		"bo": lease.RoleProducer, "worker-http": lease.RoleWorker, "review-01": lease.RoleReviewer,
		"lead-release": lease.RoleLead,
	})
	document := s.next("Example 1")
	s.play("bo", 201, "PUT /work-items", document).has(t, `"status":"ready"`)
	s.play("bo", 200, "PUT /work-items", document).has(t, `"changed":false`)
	s.play("worker-http", 200, "GET "+exampleURL, "").has(t, "op:run-targeted-tests", "artifact:http-contract",
		"bb:http-risk-1", "lead-01")

	document = s.next("Example 2")
	granted := s.play("worker-http", 201, "POST /claims", document)
	s.follow("/claims", granted).has(t, granted.Claim.ID, `"work_item_status":"claimed"`)
	s.play("bo", 200, "PUT /work-items", document).has(t, `"status":"claimed"`, `"changed":false`)

	s.play("lead", 200, "POST /compliance", s.next("Example 3"))
	s.want(200, "GET /compliance", "").has(t, "evidence:test-run-http", `"completeness_status":"satisfied"`,
		`"gate_status":"blocked"`)
	s.play("worker-http", 200, "POST /claims/"+granted.Claim.ID+"/complete",
		versioned(`"completion_evidence": {"validation_results": ["validation:http-targeted-tests"]}`))
	s.play("review-01", 200, "POST "+exampleURL+"/accept", versioned(""))
	s.play("review-01", 200, "POST "+exampleURL+"/consume", versioned("")).has(t, `"status":"consumed"`)

	s.play("bo", 201, "PUT /work-items", versioned(item("work:repair:build-break-fix")))
	s.play("lead-release", 200, "POST /compliance", s.next("Example 4"))
	s.want(200, "GET /compliance?work_item_ids=work:repair:build-break-fix", "").has(t, "exception:expedite-review")

	// Example 5 is prose. The flow of example 6 has no lane behind its gate, so a second load adds one.
	document = s.next("Example 6")
	s.play("lead", 200, "POST /flows", document)
	s.play("bo", 200, "GET /flows/queries/unreleased_stages", "").has(t, "stage:property",
		"gate:foundation:integration")
	const lane = `"lanes": [{"lane_id": "later", "stage_id": "stage:property", "title": "Later"},`
	s.play("lead", 200, "POST /flows", strings.Replace(document, `"lanes": [`, lane, 1))
	s.play("bo", 200, "POST /work-items",
		versioned(`"work_item": {"work_item_id": "waits", "title": "Waits"}, "lane_id": "later"`))
	s.play("bo", 200, "GET /flows/queries/blocked_work", "").has(t, `"blocker_name":"upstream_gate_pending"`)
	s.play("bo", 200, "GET /work-items?blocker=upstream_gate_pending", "").has(t, `"work_item_id":"waits"`)
}

func TestTheHTTPBindingsExamples(t *testing.T) {
	t.Parallel()
	s := newScript(t, "acop-http-binding.md", map[string]lease.Role{
		"bo": lease.RoleProducer, "worker-http": lease.RoleWorker, "worker-other-01": lease.RoleWorker,
		"lead-01": lease.RoleReviewer,
	})
	s.play("bo", 201, "PUT /work-items", fixtures.SpecExamples(t, "acop_examples.md")[0].Text)
	const waits = `, "blockers": [{"blocker_code": "dependency_work_item_pending", "severity": "low", "summary": "Waits",
		"depends_on_work_item_id": "` + exampleItem + `"}]`
	s.play("bo", 201, "PUT /work-items", versioned(item("downstream")+waits))

	head, intent, _ := strings.Cut(s.next("Claim work item"), "\n\n")
	line, _, _ := strings.Cut(head, " HTTP/1.1")
	_, s.key, _ = strings.Cut(head, "Idempotency-Key: ")
	granted := s.play("worker-http", 201, line, intent)
	if again := s.play("worker-http", 201, line, intent); s.key == "" ||
		s.follow("/claims", again).Claim != granted.Claim {
		t.Errorf("with the key %q, the retry gave %s after %s", s.key, again.body, granted.body)
	}
	s.key = ""
	_, answer, _ := strings.Cut(s.next("Claim work item"), "\n\n")
	hasKeysOf(t, granted.body, []byte(answer))
	conflict := s.play("worker-other-01", 409, line, strings.ReplaceAll(intent, "worker-http", "worker-other-01"))

	claim, renewal, release := "POST /claims/"+granted.Claim.ID, s.next("Renew claim"), s.next("Release claim")
	s.play("worker-http", 200, claim+"/renew", renewal).has(t, `"claim_status":"active"`)
	s.play("worker-other-01", 403, claim+"/renew", strings.ReplaceAll(renewal, "worker-http", "worker-other-01")).has(t,
		"unauthorized_worker")
	for range 2 {
		s.play("worker-http", 200, claim+"/release", release).has(t, `"claim_status":"released"`,
			`"work_item_status":"ready"`)
	}
	s.play("worker-http", 409, claim+"/renew", renewal).has(t, "claim_released")

	claim = "POST /claims/" + s.play("worker-http", 201, line, intent).Claim.ID
	s.play("worker-http", 409, claim+"/complete", versioned("")).has(t, "validation_required")
	s.play("worker-http", 200, claim+"/complete", s.next("Complete claim")).
		has(t, `"claim_status":"released"`, `"work_item_status":"completed"`)
	s.play("lead-01", 200, "POST "+exampleURL+"/accept", s.next("Accept handoff")).has(t, `"status":"accepted"`,
		`"released":["downstream"]`)

	hasKeysOf(t, conflict.body, []byte(s.next("Error model")))
	conflict.has(t, "claim_conflict", granted.Claim.ID)
}
