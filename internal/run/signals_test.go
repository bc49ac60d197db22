//go:build unix

package run_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"acop/fixtures"
	"acop/verbs"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

func must(t *testing.T, dir string, args ...string) fixtures.Result {
	t.Helper()
	result := fixtures.Acop(t, dir, args...)
	if result.Exit != 0 {
		t.Fatalf("acop %q: %s", args, result)
	}
	return result
}

// startRun returns once the script has written a line to descriptor 3, a pipe
// that ends only when every process of the command has.
func startRun(t *testing.T, ttl, script string) (dir string, run *exec.Cmd, alive io.Reader) {
	t.Helper()
	dir = fixtures.Repo(t)
	must(t, dir, "init")
	must(t, dir, "create", "One", "--id", "one")
	pipe := dir + "/.git/alive"
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	run = fixtures.Command(t, dir, "run", "one", "--ttl", ttl, "--", "sh", "-c", "exec 3>.git/alive; "+script)
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = run.Process.Kill() })
	file, err := os.Open(pipe)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	lines := bufio.NewReader(file)
	if _, err := lines.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return dir, run, lines
}

const stubborn = `trap "" TERM HUP INT; tail -f /dev/null & echo started >&3; wait`

func TestSignalsAreForwarded(t *testing.T) {
	fixtures.Slow(t, "it waits for real processes")
	t.Parallel()
	dir, run, alive := startRun(
		t,
		"1h",
		`trap "echo got TERM >&3; exit 1" TERM; tail -f /dev/null & echo started >&3; wait`,
	)
	_ = run.Process.Signal(syscall.SIGTERM)
	said, _ := io.ReadAll(alive)
	_ = run.Wait()
	var item verbs.ShowResult
	must(t, dir, "show", "one", "--json").Decode(t, &item)
	if string(said) != "got TERM\n" || item.Claim != nil ||
		!strings.Contains(item.Entries[0].Summary, "exit status 1") {
		t.Errorf("the command said %q, and left %+v", said, item)
	}
}

func TestTheCommandDiesWithAcop(t *testing.T) {
	fixtures.Slow(t, "it waits for real processes")
	t.Parallel()
	_, run, alive := startRun(t, "1h", stubborn)
	_ = run.Process.Kill()
	if _, err := io.ReadAll(alive); err != nil || run.Wait() == nil {
		t.Errorf("acop was not killed, or the pipe failed: %v", err)
	}
}

func TestTheCommandDiesWhileAcopIsStopped(t *testing.T) {
	fixtures.Slow(t, "it waits for real processes")
	t.Parallel()
	// The command stops acop at once, before that can have done anything more.
	_, run, alive := startRun(t, "8", "kill -STOP $PPID; "+stubborn)
	_, _ = io.ReadAll(alive)
	_ = run.Process.Signal(syscall.SIGCONT)
	if _ = run.Wait(); run.ProcessState.ExitCode() != 4 {
		t.Errorf("acop ended with %s, want exit status 4", run.ProcessState)
	}
}

func TestWatchPrintsEachChangeOnce(t *testing.T) {
	t.Parallel()
	dir := fixtures.Repo(t)
	must(t, dir, "init")
	must(t, dir, "create", "First")
	watch := fixtures.Command(t, dir, "status", "--watch", "--interval", "10ms")
	out, err := watch.StdoutPipe()
	if err != nil || watch.Start() != nil {
		t.Fatal("cannot start acop")
	}
	firsts := 0
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.Contains(lines.Text(), "First") {
			if firsts++; firsts == 1 {
				must(t, dir, "create", "Second")
			}
		} else if strings.Contains(lines.Text(), "Second") {
			_ = watch.Process.Signal(os.Interrupt)
		}
	}
	if err := watch.Wait(); err != nil || firsts != 2 {
		t.Errorf("the board was shown %d times, and acop ended with %v", firsts, err)
	}
}
