package render

import (
	"go/build"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"acop/internal/engine"
)

func TestRenderImportsNoFeature(t *testing.T) {
	for dir, allowed := range map[string][]string{
		".":              {"acop/lease", "acop/verbs", "acop/internal/text", "acop/internal/ui"},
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

func TestEveryResultOfABoardHasAView(t *testing.T) {
	// No command prints these as text.
	forPrograms := []string{"Export", "Held", "Holdings", "Trace"}
	seen := 0
	for method := range reflect.TypeFor[*engine.Board]().Methods() {
		for out := range method.Type.Outs() {
			if out.Kind() != reflect.Pointer || !out.Implements(reflect.TypeFor[engine.Result]()) ||
				slices.Contains(forPrograms, method.Name) {
				continue
			}
			seen++
			if err := New(io.Discard, nil).Result(method.Name,
				reflect.New(out.Elem()).Interface().(engine.Result)); err != nil {
				t.Errorf("%s: %v", method.Name, err)
			}
		}
	}
	if seen == 0 {
		t.Error("found no results")
	}
}
