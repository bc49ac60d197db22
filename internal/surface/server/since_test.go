package server_test

import (
	"encoding/json"
	"testing"
	"time"

	"acop/fixtures"
	"acop/verbs"
)

func TestStatusAndLogTakeSince(t *testing.T) {
	t.Parallel()
	c := client{t: t, world: serve(t, fixtures.Repo(t)), agent: "ada"}
	c.want(201, "PUT /work-items", versioned(item("a")))
	c.want(200, "POST /lease/claim", versioned(`"work_item_id": "a", "requested_ttl_seconds": 60`))
	c.Advance(time.Hour)
	for _, route := range []string{"GET /status", "GET /log"} {
		var result struct{ Since verbs.Period }
		if err := json.Unmarshal(c.want(200, route+"?since=1d", "").body, &result); err != nil {
			t.Fatal(err)
		}
		if len(result.Since.Lapsed) != 1 || result.Since.Total.Lapsed != 60 {
			t.Errorf("%s: got %+v, want one lapsed lease of a minute", route, result.Since)
		}
		c.want(400, route+"?since=soon", "")
	}
}
