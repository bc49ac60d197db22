package server_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"acop/lease"
)

// follow reads the Location of the reply to a request for path, resolved as a client would.
func (c client) follow(path string, from reply) reply {
	c.t.Helper()
	target, err := (&url.URL{Path: path}).Parse(from.header.Get("Location"))
	if err != nil {
		c.t.Fatal(err)
	}
	return c.want(200, "GET "+target.RequestURI(), "")
}

// has insists on parts of the reply's text.
func (r reply) has(t *testing.T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(string(r.body), part) {
			t.Errorf("there is no %s in %s", part, r.body)
		}
	}
}

func TestALocationLeadsToItsClaimForGood(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.want(201, "PUT /work-items", versioned(item("a")))
	intent := versioned(`"work_item_id": "a", "requested_ttl_seconds": 60`)
	check := func(granted reply, want lease.ClaimStatus) {
		t.Helper()
		if got := c.as("reviewer").follow("/claims", granted).Claim; got.ID != granted.Claim.ID || got.Status != want {
			t.Errorf("got %+v, want %s to be %s", got, granted.Claim.ID, want)
		}
	}
	first := c.want(201, "POST /claims", intent)
	check(first, lease.ClaimActive)
	c.Advance(2 * time.Minute)
	check(first, lease.ClaimExpired)
	second := c.want(201, "POST /claims", intent)
	c.want(200, "POST /claims/"+second.Claim.ID+"/complete", versioned(""))
	check(first, lease.ClaimExpired)
	check(second, lease.ClaimReleased)
	c.as("").want(401, "GET /claims/"+first.Claim.ID, "")
}

func TestTheLocationsOfPagesLeadToPages(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.want(201, "PUT /work-items", versioned(item("a/b")))
	approval, err := url.Parse(c.as("").want(201, "POST /enroll", `{"agent_name": "newcomer"}`).ApproveURL)
	if err != nil {
		t.Fatal(err)
	}
	browser := c.as("").with("Content-Type", "application/x-www-form-urlencoded")
	for _, post := range [][2]string{
		{"/ui/sign-in", ""}, {"/ui/sign-in", "ui/item?id=a/b"}, {"/ui/sign-in", approval.Path[1:]},
		{"/ui/sign-out", ""},
	} {
		moved := browser.send("POST "+post[0], url.Values{"token": {c.Token("ada")}, "next": {post[1]}}.Encode())
		target, err := (&url.URL{Path: post[0]}).Parse(moved.header.Get("Location"))
		if err != nil || moved.status != 303 {
			t.Fatalf("%v: got %d, %v", post, moved.status, err)
		}
		cookie, _, _ := strings.Cut(moved.header.Get("Set-Cookie"), ";")
		visitor := c.as("")
		visitor.headers = map[string]string{"Cookie": cookie, "Accept": "text/html"}
		if page := visitor.send("GET "+target.RequestURI(), ""); page.status != 200 {
			t.Errorf("%v leads to %s, which gives %d", post, target, page.status)
		}
	}
}

func TestOnlyALeadKeepsTheAuthorOfAnothersNote(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	for sender, author := range map[string]string{"lead": "bob", "producer": "producer"} {
		document := versioned(
			item(sender) + `, "blackboard_entries": [{"entry_id": "n", "work_item_id": "` + sender + `",
			"entry_kind": "risk", "author_agent_uid": "bob", "created_at_utc": "2026-01-01T00:00:00Z", "status": "active", "details": "Slow"}]`)
		created := c.as(sender).want(201, "PUT /work-items", document)
		notes := c.want(200, "GET /work-items/"+sender+"/notes", "")
		notes.has(t, `"author_agent_uid":"`+author+`"`, "Slow")
		if sender == "producer" {
			created.has(t, "only a lead can post it as bob")
			notes.has(t, "The document names bob as the author.")
		}
		for _, repeater := range []string{"lead", "producer"} {
			c.as(repeater).want(200, "PUT /work-items", document).has(t, `"changed":false`)
			c.as(repeater).want(400, "PUT /work-items", strings.Replace(document, "Slow", "Fast", 1)).has(t,
				"entries never change")
		}
	}
}

func TestAClaimMayComeInACoreDocument(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.want(201, "PUT /work-items", versioned(item("a")))
	document := func(shown, claimed, holder string) string {
		return versioned(
			item(shown) + `, "claim_intent": {"claim_intent_id": "i", "work_item_id": "a", "worker_agent_uid": "worker",
			"requested_at_utc": "2020-01-01T00:00:00Z", "requested_ttl_seconds": 60, "scope": "owned_paths"},
			"claim": {"claim_id": "mine", "work_item_id": "` + claimed + `", "worker_agent_uid": "` + holder + `", "claim_status": "active",
			"granted_at_utc": "2020-01-01T00:00:00Z", "expires_at_utc": "2999-01-01T00:00:00Z"}`)
	}
	c.want(200, "PUT /work-items", document("a", "a", "worker")).has(t, `"status":"ready"`,
		"only a claim request grants a lease")
	c = c.as("worker")
	c.want(400, "POST /claims", document("b", "a", "worker")).has(t, "work_item.work_item_id")
	c.want(400, "POST /claims", document("a", "b", "worker")).has(t, "claim.work_item_id")
	c.want(403, "POST /claims", document("a", "a", "bob"))
	claim := c.want(201, "POST /claims", document("a", "a", "worker")).Claim
	if claim.ID == "mine" || claim.ExpiresAt.Sub(claim.GrantedAt) != time.Minute {
		t.Errorf("the worker chose its own lease: %+v", claim)
	}
}

func TestOrchestrationCodesNeedNoPrefix(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	const blockers = `, "blockers": [{"blocker_code": "upstream_gate_pending", "severity": "low", "summary": "Waits"}]`
	c.want(201, "PUT /work-items", versioned(item("a")+blockers)).has(t, `"`+lease.BlockerGate+`"`)
	for code, total := range map[string]string{
		"upstream_gate_pending": "1", lease.BlockerGate: "1", "acceptance_pending": "0",
	} {
		c.want(200, "GET /work-items?blocker="+code, "").has(t, `"total":`+total)
	}
	c.want(200, "POST /work-items/a/unblock", versioned(`"blocker_code": "upstream_gate_pending"`)).has(t,
		`"status":"ready"`)
	c.want(200, "POST /work-items/a/block", versioned(`"blocker_code": "acceptance_pending"`)).has(t,
		`"`+lease.BlockerAcceptance+`"`)
}
