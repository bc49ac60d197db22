//go:build unix

package run_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acop/fixtures"
)

const (
	writeAFile = `echo done >>"$ACOP_WORK_ITEM.txt"`
	acceptIt   = `echo accept >"$ACOP_VERDICT"`
)

// chainOfTwo returns a clone with two items, of which b waits for a, and its remote, which runs a hook on each push.
func chainOfTwo(t *testing.T, hook string) (clone, remote string) {
	t.Helper()
	remote = fixtures.Remote(t)
	fixtures.Git(t, remote, "symbolic-ref", "HEAD", "refs/heads/main")
	clone = fixtures.Clone(t, remote)
	fixtures.Git(t, clone, "commit", "--allow-empty", "--message", "Start")
	fixtures.Git(t, clone, "push", "--set-upstream", "origin", "HEAD:main")
	must(t, clone, "init")
	must(t, clone, "create", "First", "--id", "a")
	must(t, clone, "create", "Second", "--id", "b", "--after", "a")
	hooks := filepath.Join(remote, "hooks")
	if err := os.MkdirAll(hooks, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(hooks, "pre-receive"), []byte("#!/bin/sh\n"+hook), 0o700); err != nil {
		t.Fatal(err)
	}
	return clone, remote
}

// logPushes writes a line for each push, with the verb and the item of each of its writes.
const logPushes = `while read old new ref; do
	[ "$ref" = refs/acop/state ] && git log --reverse --format=%s "$old..$new" | cut -d: -f1 | tr '\n' ,
done >>pushes
echo >>pushes
`

func TestTheNextLeaseSharesThePushThatMakesItsOffer(t *testing.T) {
	clone, remote := chainOfTwo(t, logPushes)
	must(t, clone, "ship", "--work", writeAFile, "--review", acceptIt)
	pushes, err := os.ReadFile(filepath.Join(remote, "pushes"))
	if err != nil {
		t.Fatal(err)
	}
	for _, shared := range []string{"complete a,review a,", "accept a,claim b,", "complete b,review b,"} {
		if !strings.Contains(string(pushes), shared) {
			t.Errorf("no push has %q:\n%s", shared, pushes)
		}
	}
	if files := fixtures.Git(t, remote, "ls-tree", "--name-only", "main"); len(strings.Fields(files)) != 2 {
		t.Errorf("main has %q, and should have a file for each item", files)
	}
}

func TestARefusedCompletionLeavesNoReview(t *testing.T) {
	clone, remote := chainOfTwo(t, `! grep -qv ' refs/acop/state$'`)
	mark := filepath.Join(t.TempDir(), "reviewed")
	result := fixtures.Acop(t, clone, "ship", "--work", writeAFile, "--review", "touch '"+mark+"'; "+acceptIt)
	if result.Exit == 0 {
		t.Errorf("ship succeeded, though the remote takes no work: %s", result)
	}
	if _, err := os.Stat(mark); err == nil {
		t.Error("the review ran")
	}
	writes := fixtures.Git(t, remote, "log", "--format=%s", "refs/acop/state")
	if !strings.Contains(writes, "claim a") || strings.Contains(writes, "complete a") ||
		strings.Contains(writes, "review a") {
		t.Errorf("the board should have a claim, and no completion or review:\n%s", writes)
	}
	must(t, clone, "verify")
}
