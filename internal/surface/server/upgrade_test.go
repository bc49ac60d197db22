//go:build unix

package server_test

import (
	"os/exec"
	"regexp"
	"testing"

	"acop/fixtures"
)

func TestAWorkersWriteThroughTheServerUpgradesAnOpenBoard(t *testing.T) {
	fixtures.Slow(t, "it builds and runs two binaries")
	t.Parallel()
	remote := fixtures.Remote(t)
	clone := fixtures.Clone(t, remote)
	// Only the first release writes a token to a board of format 1.
	firstRelease := func(args ...string) fixtures.Result {
		cmd := exec.Command(fixtures.ReleasedBinary(t), args...)
		cmd.Dir = clone
		result := fixtures.Run(t, cmd)
		if result.Exit != 0 {
			t.Fatal(result)
		}
		return result
	}
	firstRelease("init")
	firstRelease("create", "One", "--id", "one")
	token := regexp.MustCompile(`acop_[\w-]{20,}`).
		FindString(firstRelease("token", "create", "bo", "--role", "worker").Stdout)
	url, _ := start(t, clone)

	claim := fixtures.Command(t, t.TempDir(), "claim", "one")
	claim.Env = append(claim.Environ(), "ACOP_URL="+url, "ACOP_TOKEN="+token)
	if result := fixtures.Run(t, claim); result.Exit != 0 {
		t.Fatal(result)
	}
	log := fixtures.Git(t, remote, "log", "-2", "--format=%an %s", "refs/acop/state")
	if want := "bo claim one: One\nbo upgrade: format 2"; log != want {
		t.Errorf("the last commits are %q, want %q", log, want)
	}
	if result := fixtures.Acop(t, fixtures.Clone(t, remote), "verify"); result.Exit != 0 {
		t.Error(result)
	}
}
