package table_test

import (
	"os/exec"
	"strings"
	"testing"

	"acop/internal/engine"
	"acop/lease"
)

func TestImportsPointDownwards(t *testing.T) {
	for pkg, forbidden := range map[string][]string{
		"board":                {"audit", "engine", "extension", "admin", "work", "surface", "table"},
		"audit":                {"engine", "extension", "admin", "work", "surface", "table"},
		"engine":               {"extension", "admin", "work", "surface", "table"},
		"admin":                {"extension", "work", "surface", "table"},
		"extension/flow":       {"admin", "work", "surface", "table"},
		"extension/compliance": {"extension/flow", "admin", "work", "surface", "table"},
	} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "acop/internal/"+pkg).CombinedOutput()
		if err != nil || !strings.Contains(string(out), "acop/lease\n") {
			t.Fatalf("listing the imports of %s: %v\n%s", pkg, err, out)
		}
		for _, imported := range strings.Fields(string(out)) {
			for _, group := range forbidden {
				if strings.HasPrefix(imported+"/", "acop/internal/"+group+"/") {
					t.Errorf("internal/%s depends on %s", pkg, imported)
				}
			}
		}
	}
}

func TestABoardDoesNotOpenWithoutExtensions(t *testing.T) {
	_, err := engine.Open(t.Context(), engine.Options{Dir: t.TempDir()}, nil)
	if !lease.HasCode(err, lease.CodeInternal) || !strings.Contains(err.Error(), "without its extensions") {
		t.Fatalf("got %v, want a refusal that names the extensions", err)
	}
}
