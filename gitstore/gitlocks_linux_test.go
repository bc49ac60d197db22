package gitstore

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"acop/fixtures"
)

func TestALiveGitKeepsItsLock(t *testing.T) {
	dir := fixtures.Repo(t)
	s := openIn(t, dir)
	mustIncrement(t, s)
	git := exec.Command("git", "-C", dir, "update-ref", "--stdin")
	in, inErr := git.StdinPipe()
	out, outErr := git.StdoutPipe()
	if err := errors.Join(inErr, outErr, git.Start()); err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(in, "start\nupdate "+testRef+" "+fixtures.Git(t, dir, "rev-parse", testRef)+"\nprepare\n")
	for answers := bufio.NewScanner(out); answers.Text() != "prepare: ok"; {
		if !answers.Scan() {
			t.Fatal("git ended before it took the lock")
		}
	}
	lock := s.gitLock(testRef)
	if err := os.Chtimes(lock, time.Unix(1, 0), time.Unix(1, 0)); err != nil {
		t.Fatal(err)
	}
	if err := increment(t.Context(), s); !isKind(err, Busy) {
		t.Fatalf("got %v while git holds the lock, want Busy", err)
	}
	_ = git.Process.Kill()
	_ = git.Wait()
	mustIncrement(t, s)
	wantCounter(t, dir, 2)
}
