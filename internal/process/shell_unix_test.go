//go:build unix

package process

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestACommandHasItsOwnSessionAndEndsWithAKilledCaller(t *testing.T) {
	const asCaller = "PROCESS_TEST_CALLER"
	if os.Getenv(asCaller) != "" {
		t.Fatal(RunShell(t.Context(), "sleep 30 & echo $$; wait; echo survived", "", os.Stdout))
	}
	caller := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	caller.Env = append(os.Environ(), asCaller+"=1")
	pipe, err := caller.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := caller.Start(); err != nil {
		t.Fatal(err)
	}
	output := bufio.NewReader(pipe)
	line, err := output.ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	shell, err := strconv.Atoi(strings.TrimSpace(line))
	if err != nil {
		t.Fatal(err)
	}
	if session, err := unix.Getsid(shell); err != nil || session != shell {
		t.Errorf("the command %d is in session %d (%v), and could reach a terminal", shell, session, err)
	}
	if err := caller.Process.Signal(syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	// The pipe ends only when the shell and its child have both gone.
	if rest, err := io.ReadAll(output); err != nil || len(rest) > 0 {
		t.Errorf("after the kill the command printed %q (%v)", rest, err)
	}
	if caller.Wait() == nil {
		t.Error("the caller was not killed")
	}
}

func TestACommandWaitsOnlyForItsOwnChildrenAndKeepsItsStatus(t *testing.T) {
	err := RunShell(t.Context(), "true & wait; exit 7", "", io.Discard)
	if err == nil || err.Error() != "exit status 7" {
		t.Errorf("got %v", err)
	}
}
