package setup

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestGeminiTrustsOnlyAWorkersTools(t *testing.T) {
	for _, before := range []string{"", `{"mcpServers": {"acop": ` + geminiServerTrustingAll + `}}`} {
		after, err := addToJSON(before, jsonServer{"mcpServers", geminiServer})
		if err != nil {
			t.Fatal(err)
		}
		var settings struct {
			MCPServers map[string]struct{ IncludeTools []string }
		}
		if err := json.Unmarshal([]byte(after), &settings); err != nil {
			t.Fatal(err)
		}
		if got := settings.MCPServers["acop"].IncludeTools; !slices.Equal(got, workerTools) {
			t.Errorf("setup on %q offers %q", before, got)
		}
	}
}
