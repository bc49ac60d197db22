package demo

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acop/fixtures"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

// demoCommand runs outside any repository, with no git identity, and cleans up after itself.
func demoCommand(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	dir := t.TempDir()
	cmd := fixtures.Command(t, dir, append([]string{"demo"}, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_AUTHOR_") || strings.HasPrefix(variable, "GIT_COMMITTER_")
	})
	cmd.Env = append(cmd.Env, "TMPDIR="+dir, "TMP="+dir)
	return cmd
}

func TestDemoTellsItsStory(t *testing.T) {
	fixtures.Slow(t, "it plays the whole demo")
	t.Parallel()
	result := fixtures.Run(t, demoCommand(t))
	if result.Exit != 0 {
		t.Fatal(result)
	}
	for _, want := range []string{
		"Planned 4 items", "exit 0, won",
		"logging overlaps api", "[lease_expired]", "[validation_required]", "[forbidden]",
		"now ready: checkout", "two chapters of five", "Landed 4 items", "A price is still TODO", "tokens in",
		"it conflicts with main in: menu.txt", "log --oneline " + boardRef,
	} {
		if !strings.Contains(result.Stdout, want) {
			t.Errorf("%q is missing from:\n%s", want, result.Stdout)
		}
	}
}

func TestDemoIgnoresTheCallersRepository(t *testing.T) {
	fixtures.Slow(t, "it plays the whole demo")
	t.Parallel()
	own := fixtures.Repo(t)
	cmd := demoCommand(t, "--json")
	cmd.Env = append(
		cmd.Env,
		"GIT_DIR="+filepath.Join(own, ".git"),
		"GIT_WORK_TREE="+own,
		"ACOP_AGENT=me",
		"ACOP_CLAIM=c-mine",
	)
	run := fixtures.Run(t, cmd)
	if run.Exit != 0 {
		t.Fatal(run)
	}
	var result Result
	run.Decode(t, &result)
	if !slices.Contains(workers(), result.Winner) {
		t.Errorf("the winner is %q", result.Winner)
	}
	if log := fixtures.Git(t, result.Remote, "log", "--format=%s", boardRef); !strings.Contains(log, "accept api") {
		t.Errorf("the remote's history is:\n%s", log)
	}
	if refs := fixtures.Git(t, own, "for-each-ref"); refs != "" {
		t.Errorf("the caller's repository gained refs:\n%s", refs)
	}
}

func TestWrongExitStatusStopsTheStory(t *testing.T) {
	s := &narrator{Options: Options{Executable: fixtures.Binary(t)}, scratch: scratch(t.TempDir())}
	if err := s.scratch.create(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.succeeds(t.Context(), lead, "claim", "api")
	s.succeeds(t.Context(), lead, "init")
	if s.err == nil || !strings.Contains(s.err.Error(), "exited 2 instead of 0") || len(s.steps) != 1 {
		t.Errorf("got %v after %d steps", s.err, len(s.steps))
	}
}
