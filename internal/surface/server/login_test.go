package server_test

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/text"
)

func TestAgentsOnOneMachineKeepTheirOwnKeys(t *testing.T) {
	fixtures.Slow(t, "it builds and runs the binary")
	t.Parallel()
	_, clone, token := boardWithLead(t)
	url, _ := start(t, clone)
	machine, lead := through(t, "ACOP_URL="+url), through(t, "ACOP_TOKEN="+token)
	// login returns once the request is approved. Its result waits for the key, and returns the key's file.
	login := func(name string, flags ...string) func() string {
		var stdout strings.Builder
		cmd := machine("login", url, "--agent", name, "--json")
		cmd.Stdout, cmd.Env = &stdout, append(cmd.Env, "ACOP_TOKEN="+token)
		stderr, err := cmd.StderrPipe()
		if err != nil || cmd.Start() != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cmd.Process.Kill() })
		lines := bufio.NewScanner(stderr)
		for lines.Scan() && !strings.Contains(lines.Text(), "/approve/") {
			t.Log(lines.Text())
		}
		approve := append([]string{"agents", "approve", strings.TrimSpace(lines.Text()), "--role", "producer"},
			flags...)
		if result := fixtures.Run(t, lead(approve...)); result.Exit != 0 {
			t.Fatal(result)
		}
		return func() string {
			_, _ = io.Copy(io.Discard, stderr)
			var stored struct{ File string }
			err := cmd.Wait()
			output := stdout.String()
			if err != nil || json.Unmarshal([]byte(output), &stored) != nil ||
				!strings.Contains(output, "ACOP_TOKEN is set") {
				t.Fatalf("the login gave %s", &stdout)
			}
			return stored.File
		}
	}
	actsAs := func(name string, flags ...string) {
		t.Helper()
		result := fixtures.Run(t, machine(append([]string{"create", "Mine", "--json"}, flags...)...))
		if !strings.Contains(result.Stdout, `"producer":"`+name+`"`) {
			t.Errorf("as %s: %s", name, result)
		}
	}
	fixtures.Acop(t, clone, "token", "create", "bob") // Bob has lost this one.
	ada, bob := login("ada"), login("bob", "--replace")
	dir := filepath.Dir(ada())
	bob()
	actsAs("ada", "--agent", "ada")
	actsAs("bob", "--agent", "bob")
	if result := fixtures.Run(t, machine("status")); result.Exit != 2 || !strings.Contains(result.Stderr, "ada, bob") {
		t.Errorf("without a name: %s", result)
	}
	base := strings.TrimSuffix(url, "/") + "/"
	released := filepath.Join(dir, text.Slug(base, 48)+"-"+text.Digest(base, 8)+".json")
	if err := os.WriteFile(released, []byte(`{"url": "`+base+`", "token": "`+token+`"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	actsAs("lead")
	actsAs("lead", "--agent", "lead")
	actsAs("ada", "--agent", "ada")
}
