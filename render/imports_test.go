package render

import (
	"go/build"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"acop/internal/engine"
	"acop/internal/table"
)

func TestRenderImportsNoFeature(t *testing.T) {
	for dir, allowed := range map[string][]string{
		".":              {"acop/lease", "acop/verbs", "acop/internal/engine", "acop/internal/text", "acop/internal/ui"},
		"../internal/ui": {"acop/lease", "acop/internal/text"},
	} {
		pkg, err := build.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range pkg.Imports {
			if strings.HasPrefix(path, "acop/") && !slices.Contains(allowed, path) {
				t.Errorf("package %s imports %s; give the result a Render method in its own package", pkg.Name, path)
			}
		}
	}
}

func TestEveryCommandsResultHasAView(t *testing.T) {
	seen := 0
	for _, verb := range table.Verbs {
		// The export is a document for programs.
		if verb.Command == nil || verb.Name == "export" {
			continue
		}
		seen++
		result := reflect.New(verb.Result.Elem()).Interface().(engine.Result)
		if err := New(io.Discard, nil).Result(verb.Name, result); err != nil {
			t.Errorf("%s: %v", verb.Name, err)
		}
	}
	if seen == 0 {
		t.Error("found no results")
	}
}
