package flow

import (
	"os"
	"strings"
	"testing"

	"acop/internal/strict"
)

func TestAFlowMustHangTogether(t *testing.T) {
	example, err := os.ReadFile("../../../docs/examples/release.yaml")
	if err != nil {
		t.Fatal(err)
	}
	validate := func(content string) error {
		var document Document
		if err := strict.YAML([]byte(content), &document); err != nil {
			return err
		}
		return document.Validate()
	}
	if err := validate(string(example)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ from, to, want string }{
		{"lane_id: client", "lane_id: server", "server"},
		{"to_id: ship", "to_id: nowhere", "nowhere"},
		{"to_id: ship", "to_id: build", "build"},
		{"explicit_owner_approval", "whenever", "release_policy"},
	} {
		err := validate(strings.Replace(string(example), c.from, c.to, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s: got %v, want an error that names %s", c.to, err, c.want)
		}
	}
}
