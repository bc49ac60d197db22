// Package process starts users' commands so that they can be stopped whole.
package process

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"
)

// ShellArgs returns the program and arguments that run a command line. A script of several lines ends at the first that fails.
func ShellArgs(line string) []string {
	if _, err := exec.LookPath("sh"); err != nil && runtime.GOOS == "windows" {
		lines := strings.FieldsFunc(line, func(r rune) bool { return r == '\n' || r == '\r' })
		return []string{"cmd", "/c", strings.Join(lines, " && ")}
	}
	return []string{"sh", "-c", strictly(line)}
}

// Shell returns a command line for the system's shell, in a process group that
// ends with ctx. It does not get acop's own credentials.
func Shell(ctx context.Context, line string) *exec.Cmd {
	args := ShellArgs(line)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "ACOP_TOKEN" || name == "ACOP_KEY"
	})
	// A child left in the background must not keep the caller waiting for its output.
	cmd.WaitDelay = time.Second
	ownGroup(cmd)
	cmd.Cancel = func() error {
		Sweep(cmd)
		return nil
	}
	return cmd
}
