package agenthook

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestTheFilesThatAToolChanges(t *testing.T) {
	for input, want := range map[string]string{
		`{"file_path": "a.go"}`:        "a.go",
		`{"notebook_path": "a.ipynb"}`: "a.ipynb",
		`{"command": "ls"}`:            "",
		`"text"`:                       "",
		`{"command": "*** Update File: a.go\r\n*** Move to: b.go\n+*** Add File: quoted"}`: "a.go b.go",
	} {
		if got := strings.Join(Event{Input: json.RawMessage(input)}.files(), " "); got != want {
			t.Errorf("%s: got %q, want %q", input, got, want)
		}
	}
}

func TestEachClientIsRefusedInItsOwnForm(t *testing.T) {
	for name, want := range map[string]string{
		"PreToolUse": `"permissionDecision":"deny"`, "BeforeTool": `"decision":"block"`,
		"preToolUse": `"permission":"deny"`,
	} {
		got, err := json.Marshal(Event{Name: name}.reply("held"))
		if err != nil || !strings.Contains(string(got), want) {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, want)
		}
		got, err = json.Marshal(Event{Name: name}.reply(""))
		if err != nil || string(got) != "{}" {
			t.Errorf("%s with nothing to say: got %s, %v", name, got, err)
		}
	}
}
