package mcpserver

import (
	"context"
	"reflect"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

type recorder struct{ request any }

func (r *recorder) Do(_ context.Context, _ *engine.Row, request any) (engine.Result, error) {
	r.request = request
	return &engine.Reply{ProtocolVersion: lease.Version}, nil
}

func TestARowBecomesATool(t *testing.T) {
	var board recorder
	var key string
	server := mcp.NewServer(&mcp.Implementation{Name: "acop"}, nil)
	tools := toolbox{server, func(_ context.Context, _, given string) (engine.Service, error) {
		key = given
		return &board, nil
	}}
	for _, row := range []engine.Row{*verbs.Renew.Row, *verbs.Log.Row, *verbs.Show.Row} {
		row.Tool = row.Name
		addRow(tools, &row)
	}
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()

	type object = map[string]any
	for _, c := range []struct {
		tool string
		args object
		want any // nil for a refusal
		key  string
	}{
		{"renew", object{"ref": "api", "requested_ttl_seconds": 60, "idempotency_key": "k"},
			verbs.RenewRequest{ClaimRef: engine.ClaimRef{Ref: "api"}, TTLSeconds: 60}, "k"},
		{"log", object{"limit": " 3"}, verbs.LogRequest{Limit: 3}, ""},
		{"log", object{"limit": "3, \"offset\": 1"}, nil, ""},
		{
			"renew", object{"ref": "[1]", "idempotency_key": "7"},
			verbs.RenewRequest{ClaimRef: engine.ClaimRef{Ref: "[1]"}}, "7",
		},
		{"log", object{}, verbs.LogRequest{Limit: 20}, ""},
		{"log", object{"limit": 3}, verbs.LogRequest{Limit: 3}, ""},
		{"log", object{"idempotency_key": "k"}, nil, ""},
		{"renew", object{"inherited_claim_id": "c"}, nil, ""},
		{"show", object{"work_item_id": "api", "reason": "none"}, nil, ""},
		{"show", object{}, nil, ""},
	} {
		board.request, key = nil, ""
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: c.args})
		if err != nil || result.IsError != (c.want == nil) || !reflect.DeepEqual(board.request, c.want) ||
			key != c.key {
			t.Errorf("%s %v: the verb got %+v under key %q (%v), want %+v under %q",
				c.tool, c.args, board.request, key, err, c.want, c.key)
		}
	}
}
