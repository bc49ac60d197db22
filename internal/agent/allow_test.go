package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheProgramsOfACheck(t *testing.T) {
	for check, want := range map[string]string{
		"cd web && npm test":                   "cd *|npm *",
		"CI=1 go test ./... | tail":            "go *|CI=1 go *|tail *",
		"env -u X A=b timeout 5m pytest -x":    "pytest *|env -u X A=b timeout 5m pytest *",
		`bash -ec 'make lint; ./scripts/t -v'`: `make *|./scripts/t *|bash -ec 'make lint; ./scripts/t -v'`,
		"sh scripts/test.sh all":               "sh scripts/test.sh *",
		`test -z "$(gofmt -l .)"`:              "test *|gofmt *",
		"rm -rf build\ngit diff --exit-code":   "rm -rf build|git diff --exit-code",
		"$GO vet":                              "$GO vet",
		"rm -f *.o":                            "",
		"git -C . push":                        "",
		"env":                                  "env",
		"if (":                                 "if (",
	} {
		if got := strings.Join(patternsOf(check), "|"); got != want {
			t.Errorf("%q allows %q, want %q", check, got, want)
		}
	}
}

func TestCursorKeepsTheUsersSettings(t *testing.T) {
	own := t.TempDir()
	t.Setenv("CURSOR_CONFIG_DIR", own)
	const settings = `{"model":{"id":"m"},"permissions":{"deny":["Shell(npm:publish)"]}}`
	if err := os.WriteFile(filepath.Join(own, "cli-config.json"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	env, err := cursorConfig([]string{"npm *", "git mv *"}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(filepath.Join(strings.TrimPrefix(env[0], "CURSOR_CONFIG_DIR="), "cli-config.json"))
	for _, want := range []string{
		`"model":{"id":"m"}`, `"allow":["Shell(npm)","Shell(git:mv)","Shell(git:mv *)"]`,
		`"deny":["Shell(npm:publish)","Shell(git:push)"`,
	} {
		if !strings.Contains(string(got), want) {
			t.Errorf("%s (%v) lacks %s", got, err, want)
		}
	}
}

func TestMissingPrograms(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for line, want := range map[string]string{"A=1 mine <x && y": "mine", "cd a; b": "", "./mine": "", "$X": ""} {
		if got := MissingProgram(line); got != want {
			t.Errorf("%q lacks %q, want %q", line, got, want)
		}
	}
}
