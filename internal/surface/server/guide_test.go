package server_test

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"acop/internal/admin/enroll"
)

func TestTheGuideWorksToTheLetter(t *testing.T) {
	t.Parallel()
	const id = "api/v2#a:b?c"
	c := newClient(t)
	c.want(201, "PUT /work-items", versioned(item(id)))
	guide := c.as("").send("GET /llms.txt", "")
	guide.has(t, "percent-encode ITEM_ID and CLAIM_ID")
	steps := regexp.MustCompile(`(?m)^(?:\d\.)? +((?:GET|POST) http\S+)(?: with (\{.*\}))?$`).
		FindAllStringSubmatch(string(guide.body), -1)
	if len(steps) != 7 {
		t.Fatalf("the guide's requests are %q", steps)
	}
	asked := c.as("").want(201, steps[0][1], steps[0][2])
	c.want(200, "POST "+asked.ApproveURL, "")
	agent := c.as("").with("Authorization", "Bearer "+c.polls(asked, enroll.Ready).APIKey)
	var claimID string
	// The item is first given back, and then claimed again and completed.
	for _, i := range []int{1, 2, 3, 4, 6, 1, 5} {
		line := strings.NewReplacer("ITEM_ID", url.PathEscape(id), "CLAIM_ID", url.PathEscape(claimID)).
			Replace(steps[i][1])
		values := strings.NewReplacer("ITEM_ID", id, "CLAIM_ID", claimID, `"REQUIREMENT_ID"`, "")
		got := agent.send(line, values.Replace(steps[i][2]))
		if got.status >= 300 {
			t.Fatalf("%s: got %d %s", steps[i][0], got.status, got.body)
		}
		if i == 1 {
			claimID = got.Claim.ID
		}
	}
	c.want(200, "GET /work-items/"+url.PathEscape(id), "").has(t, `"status":"completed"`, `"change_unknown":true`)
}
