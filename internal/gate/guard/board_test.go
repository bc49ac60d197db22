package guard_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"acop/fixtures"
)

func TestNoPushRewindsOrDeletesTheBoard(t *testing.T) {
	fixtures.Slow(t, "it builds the binary, and pushes")
	t.Parallel()
	remote := fixtures.Remote(t)
	acop := func(dir string, args ...string) {
		t.Helper()
		if result := fixtures.Acop(t, dir, args...); result.Exit != 0 {
			t.Fatal(result)
		}
	}
	push := func(dir, refusal string, args ...string) {
		t.Helper()
		cmd := exec.Command("git", append([]string{"-C", dir, "push"}, args...)...)
		cmd.Env = append(cmd.Environ(), "PATH="+filepath.Dir(fixtures.Binary(t))+
			string(os.PathListSeparator)+os.Getenv("PATH"))
		out, err := cmd.CombinedOutput()
		if (err == nil) != (refusal == "") || !strings.Contains(string(out), refusal) {
			t.Fatalf("git push %v: %v, %s; want %q", args, err, out, refusal)
		}
	}
	old := fixtures.Clone(t, remote)
	fixtures.Git(t, old, "commit", "-q", "--allow-empty", "-m", "First")
	push(old, "", "origin", "HEAD")
	acop(old, "init")
	acop(old, "setup", "hooks")
	acop(fixtures.Clone(t, remote), "create", "Work")
	before := fixtures.Git(t, remote, "for-each-ref")

	push(old, "rewind the board", "--mirror", "origin")
	push(old, "delete the board", "origin", ":refs/acop/state")
	push(old, "", "--mirror", fixtures.Remote(t))
	fixtures.Git(t, old, "update-ref", "-d", "refs/acop/state")
	// With nothing else to send, a mirror only deletes.
	fixtures.Git(t, old, "update-ref", "-d", "refs/remotes/origin/"+fixtures.Git(t, old, "branch", "--show-current"))
	push(old, "mirror this clone", "--mirror", "origin")
	if after := fixtures.Git(t, remote, "for-each-ref"); after != before {
		t.Errorf("the remote went from\n%sto\n%s", before, after)
	}
}
