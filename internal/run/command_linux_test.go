package run

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// openTerminal returns a pseudo-terminal, and what closes it and returns all that it has shown.
func openTerminal(t *testing.T) (terminal *os.File, shown func() string) {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = screen.Close() })
	if err := unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0); err != nil {
		t.Fatal(err)
	}
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	if err != nil {
		t.Fatal(err)
	}
	if terminal, err = os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0); err != nil {
		t.Fatal(err)
	}
	return terminal, func() string {
		if err := terminal.Close(); err != nil {
			t.Fatal(err)
		}
		all, _ := io.ReadAll(screen) // A closed terminal ends with an error.
		return strings.TrimSpace(string(all))
	}
}

func TestOnlyAnInteractiveCommandGetsTheTerminalAndNoneOfItIsKept(t *testing.T) {
	for name, test := range map[string]struct {
		connect     func(*output, *exec.Cmd) func()
		shown, kept string
	}{
		"interactive": {(*output).connectInteractive, "terminal DB_PASSWORD=marked-4711", ""},
		"other":       {(*output).connect, "pipe DB_PASSWORD=***", "pipe DB_PASSWORD=***"},
	} {
		t.Run(name, func(t *testing.T) {
			terminal, shown := openTerminal(t)
			logged := ""
			o := &output{streams: &Streams{Out: terminal, Err: terminal}, line: func(line string) { logged += line }}
			cmd := exec.Command("sh", "-c", `test -t 1 && on=terminal; echo "${on:-pipe} DB_PASSWORD=marked-4711"`)
			cmd.Dir = t.TempDir()
			flush := test.connect(o, cmd)
			if err := cmd.Run(); err != nil {
				t.Fatal(err)
			}
			flush()
			if got := shown(); got != test.shown {
				t.Errorf("the terminal shows %q, want %q", got, test.shown)
			}
			if tail := o.tail.String(); logged != test.kept || tail != test.kept {
				t.Errorf("the log gets %q and the board %q, want %q", logged, tail, test.kept)
			}
		})
	}
}
