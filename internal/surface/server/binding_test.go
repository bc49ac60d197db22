package server_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/lease"
)

func versioned(members string) string {
	return `{"protocol_version": "acop/1.0"` + strings.TrimSuffix(", "+members, ", ") + "}"
}

func item(id string) string {
	return fmt.Sprintf(
		`"work_item": {"work_item_id": %q, "protocol_version": "acop/1.0", "work_kind": "repair", "producer": "planner",
		"created_at_utc": "2026-01-01T00:00:00Z", "status": "ready", "priority": "low", "actionability_score": 0}`, id)
}

func TestFlatAndNestedBodies(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	for id, shape := range map[string]func(key, members string) string{
		"flat":   func(_, members string) string { return versioned(members) },
		"nested": func(key, members string) string { return versioned(`"` + key + `": {` + members + "}") },
	} {
		c.want(201, "PUT /work-items", versioned(item(id)))
		claim := c.want(201, "POST /claims",
			shape("claim_intent", `"work_item_id": "`+id+`", "requested_ttl_seconds": 60`)).Claim
		if claim.WorkItemID != id || claim.Worker != "ada" || claim.ExpiresAt.Sub(claim.GrantedAt).Seconds() != 60 {
			t.Errorf("%s claim: %+v", id, claim)
		}
		entry := c.want(201, "POST /blackboard", shape("entry", `"work_item_id": "`+id+`", "summary": "seen"`)).Entry
		if entry.ID == "" || entry.CreatedAt.IsZero() || entry.Author != "ada" || entry.Summary != "seen" {
			t.Errorf("%s entry: %+v", id, entry)
		}
	}
}

func TestLocationAndRetryAfter(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.want(201, "PUT /work-items", versioned(item("a")))
	intent := versioned(`"work_item_id": "a", "requested_ttl_seconds": 90`)
	granted := c.want(201, "POST /claims", intent)
	if got := granted.header.Get("Location"); got != "claims/"+granted.Claim.ID {
		t.Errorf("Location is %q for claim %s", got, granted.Claim.ID)
	}
	c.agent = "bob"
	refused := c.want(409, "POST /claims", intent)
	if refused.header.Get("Retry-After") != "90" || refused.Error.RetryAfterSeconds != 90 ||
		refused.Error.Details.CurrentClaimID != granted.Claim.ID {
		t.Errorf("conflict: %v %s", refused.header, refused.body)
	}
}

func TestIdempotencyKeyRepeatsStatusAndBody(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	for _, request := range [][2]string{{"PUT /work-items", item("a")}, {"POST /claims", `"work_item_id": "a"`}} {
		c.key = request[0]
		first, again := c.want(201, request[0], versioned(request[1])), c.want(201, request[0], versioned(request[1]))
		if string(first.body) != string(again.body) {
			t.Errorf("%s answered\n%s and then\n%s", request[0], first.body, again.body)
		}
	}
	c.want(422, "POST /claims", versioned(`"work_item_id": "b"`))
}

func TestIDsArePercentDecoded(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	const id = "team/../a b%2F:é?#"
	if created := c.want(201, "PUT /work-items", versioned(item(id))); created.WorkItem.Actionability != 0 {
		t.Errorf("a score of zero became %v", created.WorkItem.Actionability)
	}
	claim := c.want(201, "POST /claims", versioned(fmt.Sprintf(`"work_item_id": %q`, id))).Claim
	c.want(200, "POST /claims/"+claim.ID+"/complete", versioned(""))
	c.agent = "bob"
	if got := c.want(200, "POST /work-items/"+url.PathEscape(id)+"/accept", versioned("")).WorkItem; got.ID != id ||
		got.Status != lease.Accepted {
		t.Errorf("accepted %+v", got)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.want(201, "PUT /work-items", versioned(item("a")))
	held := "POST /claims/" + c.want(201, "POST /claims", versioned(`"work_item_id": "a"`)).Claim.ID
	var bodies [][]byte
	for _, test := range []struct {
		name, line, body string
		status           int
		code             lease.Code
	}{
		{
			"version before all else", "POST /claims",
			`{"novel": 1, "worker_agent_uid": "bob", "protocol_version": "acop/2.0"}`, 400,
			lease.CodeUnsupportedVersion,
		},
		{"no version", "POST /claims", `{"work_item_id": "a"}`, 400, lease.CodeSchemaViolation},
		{"numeric version", "POST /claims", `{"protocol_version": 1}`, 400, lease.CodeSchemaViolation},
		{"not an object", "POST /claims", `[]`, 400, lease.CodeSchemaViolation},
		{"no body", "POST /claims", ``, 400, lease.CodeSchemaViolation},
		{"no item", "POST /claims", versioned(""), 400, lease.CodeSchemaViolation},
		{
			"flat and nested at once", "POST /claims", versioned(`"scope": "x", "claim_intent": {"work_item_id": "a"}`),
			400, lease.CodeSchemaViolation,
		},
		{"unknown key", held + "/release", versioned(`"reason": "x"`), 400, lease.CodeSchemaViolation},
		{"zero TTL", held + "/renew", versioned(`"requested_ttl_seconds": 0`), 400, lease.CodeSchemaViolation},
		{"empty ID", "PUT /work-items", versioned(item("")), 400, lease.CodeSchemaViolation},
		{
			"empty enum", "PUT /work-items", versioned(strings.Replace(item("b"), "repair", "", 1)), 400,
			lease.CodeSchemaViolation,
		},
		{
			"too large", "POST /blackboard",
			versioned(`"details": "` + strings.Repeat("x", lease.MaxRecordBytes) + `"`), 400, lease.CodeLimit,
		},
		{
			"claim as another", "POST /claims",
			versioned(`"claim_intent": {"work_item_id": "a", "worker_agent_uid": "bob"}`), 403, lease.CodeForbidden,
		},
		{"renew as another", held + "/renew", versioned(`"worker_agent_uid": "bob"`), 403, lease.CodeForbidden},
		{"release as another", held + "/release", versioned(`"worker_agent_uid": "bob"`), 403, lease.CodeForbidden},
		{"complete as another", held + "/complete", versioned(`"worker_agent_uid": "bob"`), 403, lease.CodeForbidden},
		{
			"accept as another", "POST /work-items/a/accept", versioned(`"accepting_agent_uid": "bob"`), 403,
			lease.CodeForbidden,
		},
		{
			"post as another", "POST /blackboard",
			versioned(`"work_item_id": "a", "summary": "x", "author_agent_uid": "bob"`), 403, lease.CodeForbidden,
		},
		{"unknown claim", "POST /claims/none/renew", versioned(""), 404, lease.CodeClaimNotFound},
		{"reading an unknown claim", "GET /claims/none", "", 404, lease.CodeClaimNotFound},
		{"an item's ID for a claim's", "GET /claims/a", "", 404, lease.CodeClaimNotFound},
		{"unknown route", "POST /elsewhere", versioned(""), 404, lease.CodeUsage},
		{"wrong method", "DELETE /claims", "", 405, lease.CodeUsage},
	} {
		t.Run(test.name, func(t *testing.T) {
			c.t = t
			got := c.want(test.status, test.line, test.body)
			if got.Error.Code != test.code {
				t.Errorf("got %s, want %s", got.body, test.code)
			}
			bodies = append(bodies, got.body)
		})
	}
	c.t, c.agent = t, ""
	bodies = append(bodies, c.want(401, held+"/release", versioned("")).body)
	t.Run("all follow the error schema", func(t *testing.T) {
		schemas := fixtures.LoadSchemas(t)
		for _, body := range bodies {
			if err := schemas.Failure(body); err != nil {
				t.Errorf("%s: %v", body, err)
			}
		}
	})
}
