package server_test

import (
	"encoding/json"
	"strings"
	"testing"

	"acop/internal/plan"
	"acop/internal/settings"
	"acop/lease"
)

func TestEverySurfaceRefusesTheSameBadJSON(t *testing.T) {
	c := newClient(t)
	post := func(route string) func(string) *lease.Error {
		return func(body string) *lease.Error { return new(c.send(route, body).Error) }
	}
	version := `"protocol_version":"` + lease.Version + `",`
	// Each surface has the start of a body, and a key that takes text.
	surfaces := []struct {
		name, start, key string
		send             func(body string) *lease.Error
	}{
		{"a document", "", "protocol_version", func(body string) *lease.Error {
			_, err := plan.ReadOne("item.json", strings.NewReader(body))
			return lease.AsError(err)
		}},
		{"the settings", "", "remote", func(body string) *lease.Error {
			_, err := settings.Parse([]byte(body))
			return lease.AsError(err)
		}},
		{"a protocol route", version, "work_item_id", post("POST /claims")},
		{"a verb's route", version, "reason", post("POST /work-items/w/cancel")},
		{"an MCP tool", "", "work_item_id", func(body string) *lease.Error {
			got := c.send("POST /mcp",
				`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"acop_get_work_item","arguments":`+
					body+`}}`)
			var answer struct {
				Result struct{ StructuredContent reply }
			}
			if json.Unmarshal(got.body, &answer) != nil && got.status == 400 {
				// Text after the arguments breaks the JSON-RPC message around them.
				return lease.Errorf(lease.CodeSchemaViolation, "%s", got.body)
			}
			return &answer.Result.StructuredContent.Error
		}},
	}
	for _, s := range surfaces {
		for _, bad := range []struct{ rest, says string }{
			{`"KEY":"a","KEY":"a"}`, "KEY: is given twice"},
			{`"zebra":"a"}`, "zebra: is not a known field"},
			{`"UPPER":"a"}`, `UPPER: is not a known field; did you mean "KEY"`},
			{`"KEY":"a"} x`, ""},
		} {
			fill := strings.NewReplacer("KEY", s.key, "UPPER", strings.ToUpper(s.key), `"a"`,
				`"`+lease.Version+`"`).Replace
			body := "{" + s.start + fill(bad.rest)
			if got := s.send(body); got == nil || got.Code != lease.CodeSchemaViolation ||
				!strings.Contains(got.Message, fill(bad.says)) {
				t.Errorf("%s answers %s with %v, want %q", s.name, body, got, fill(bad.says))
			}
		}
	}
}
