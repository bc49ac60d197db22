package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	const root = "../.."
	want, err := reference(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(filepath.Join(root, referenceFile))
	if err != nil {
		t.Fatal(err)
	}
	if string(got) != want {
		t.Errorf("%s is stale; in the module's root, run: go run ./internal/manual", referenceFile)
	}
}

func TestASettingNeedsHelp(t *testing.T) {
	type file struct {
		Fleet struct {
			Jobs int `json:"jobs"`
		} `json:"fleet"`
	}
	var p page
	err := p.settings("", reflect.TypeFor[file]())
	if err == nil || !strings.Contains(err.Error(), "fleet.jobs") {
		t.Errorf("got %v, want an error that names fleet.jobs", err)
	}
}
