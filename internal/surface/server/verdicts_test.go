//go:build unix

package server_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/process/started"
	"acop/lease"
	"acop/verbs"
)

const versionOnly = `{"protocol_version": "acop/1.0"}`

// claimNew makes an item, and claims it.
func (c client) claimNew(id string) {
	c.t.Helper()
	var draft lease.Draft
	draft.WorkItem = lease.WorkItem{ID: id, Title: id}
	if _, err := verbs.Create.Call(c.t.Context(), c.board, draft); err != nil {
		c.t.Fatal(err)
	}
	got := c.send("POST /lease/claim", `{"protocol_version": "acop/1.0", "work_item_id": "`+id+`"}`)
	if got.Claim.WorkItemID != id {
		c.t.Fatalf("claiming %s: %s", id, got.body)
	}
}

func (c client) wantStatus(want lease.Status) *verbs.ShowResult {
	const id = "api"
	c.t.Helper()
	shown, err := verbs.Show.Call(c.t.Context(), c.board, verbs.ItemRequest{ID: id})
	if err != nil {
		c.t.Fatal(err)
	}
	if shown.WorkItem.Status != want {
		c.t.Fatalf("%s is %s, want %s", id, shown.WorkItem.Status, want)
	}
	return shown
}

func TestWorkCompletedOverMCPIsAcceptedOnlyAsUnseen(t *testing.T) {
	worker := newClient(t).as("worker")
	reviewer := worker.as("reviewer")
	worker.claimNew("api")
	done := worker.want(200, "POST /mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
		"params": {"name": "acop_update_claim", "arguments": {"claim_id": "api", "action": "complete"}}}`)
	if strings.Contains(string(done.body), `"isError":true`) {
		t.Fatalf("completing: %s", done.body)
	}
	worker.wantStatus(lease.Completed)

	reviewer.wantUnseen("api")
	worker.wantStatus(lease.Completed)

	reviewer.want(200, "POST /work-items/api/accept", `{"protocol_version": "acop/1.0", "unseen": true}`)
	if shown := worker.wantStatus(lease.Accepted); !shown.Acceptance.Unseen {
		t.Errorf("the acceptance does not say that the code was unseen: %+v", shown.Acceptance)
	}
}

func (c client) wantUnseen(id string) {
	c.t.Helper()
	refused := c.send("POST /work-items/"+id+"/accept", versionOnly)
	if refused.Error.Code != lease.CodeNotActionable || !strings.Contains(refused.Error.Details.Hint, "--unseen") {
		c.t.Fatalf("accepting %s without unseen: %d %s", id, refused.status, refused.body)
	}
}

func TestACompletionOverHTTPHasNoCodeOnlyIfItSaysSo(t *testing.T) {
	t.Parallel()
	worker := newClient(t).as("worker")
	reviewer := worker.as("reviewer")
	worker.claimNew("silent")
	worker.want(200, "POST /lease/complete", versionOnly)
	reviewer.wantUnseen("silent")

	worker.claimNew("empty")
	worker.want(200, "POST /lease/complete", versioned(`"change_unknown": false`))
	reviewer.want(200, "POST /work-items/empty/accept", versionOnly)
}

func TestWorkThatHadCodeDoesNotPassForNoneOverTheProtocolsRoute(t *testing.T) {
	t.Parallel()
	worker := newClient(t).as("worker")
	reviewer, object := worker.as("reviewer"), strings.Repeat("a", 40)
	worker.claimNew("api")
	worker.want(200, "POST /lease/complete",
		versioned(`"change": {"commit": "`+object+`", "files": [{"path": "api.go", "new": "100644 `+object+`"}]}`))

	// The round between does not make the code forgotten.
	earlier := "api"
	for _, round := range []string{"api-r2", "api-r3"} {
		reviewer.want(200, "POST /work-items/"+earlier+"/reject", versioned(`"reason": "No"`))
		claim := worker.want(201, "POST /claims", versioned(`"work_item_id": "`+round+`"`)).Claim
		worker.want(200, "POST /claims/"+claim.ID+"/complete", versionOnly)
		reviewer.wantUnseen(round)
		earlier = round
	}
	reviewer.want(200, "POST /work-items/api-r3/accept", versioned(`"unseen": true`))
}

func TestAStartedProcessGivesNoVerdictThroughAServer(t *testing.T) {
	fixtures.Slow(t, "it builds and runs the binary")
	worker := newClient(t).as("worker")
	worker.claimNew("api")
	worker.want(200, "POST /lease/complete", versioned(`"change_unknown": false`))
	listener := httptest.NewServer(worker.Handler)
	defer listener.Close()
	env := []string{"ACOP_URL=" + listener.URL, "ACOP_TOKEN=" + worker.Token("lead")}
	person, job := through(t, env...), through(t, started.Job{}.Environ(env)...)

	for _, line := range []string{
		"accept api", "reject api --reason No", "compliance approve api --role owner", "flow approve api",
		"consume api", "land", "token create other --role reviewer",
	} {
		result := fixtures.Run(t, job(strings.Fields(line)...))
		if result.Exit != 7 || !strings.Contains(result.Stderr, "acop started this process") {
			t.Errorf("%s: %s", line, result)
		}
	}
	worker.wantStatus(lease.Completed)

	// The same token serves the job for other things, and a person for the verdict.
	if result := fixtures.Run(t, job("post", "api", "Seen")); result.Exit != 0 {
		t.Errorf("the job's note: %s", result)
	}
	if result := fixtures.Run(t, person("accept", "api")); result.Exit != 0 {
		t.Errorf("the person's verdict: %s", result)
	}
	worker.wantStatus(lease.Accepted)
}
