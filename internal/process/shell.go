// Package process starts users' commands so that they can be stopped whole.
package process

import (
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"acop/internal/git"
	"acop/internal/process/started"
)

// ShellArgs returns the program and arguments that run a command line. A script of several lines ends at the first that
// fails.
func ShellArgs(line string) []string {
	if _, err := exec.LookPath("sh"); err != nil && runtime.GOOS == "windows" {
		lines := strings.FieldsFunc(line, func(r rune) bool { return r == '\n' || r == '\r' })
		return []string{"cmd", "/c", strings.Join(lines, " && ")}
	}
	return []string{"sh", "-c", strictly(line)}
}

// RunShell runs a command line in the system's shell, with no terminal and without acop's own credentials.
// All that it starts ends when it does, when ctx does, and when acop does, however acop dies.
func RunShell(ctx context.Context, line, dir string, output io.Writer, env ...string) error {
	return FeedShell(ctx, line, dir, nil, output, env...)
}

// FeedShell is [RunShell] with a standard input, which may be nil.
func FeedShell(ctx context.Context, line, dir string, input io.Reader, output io.Writer, env ...string) error {
	// The command may print a .env file that it makes, or one that it removes.
	git.LearnSecrets(ctx, dir)
	defer git.LearnSecrets(ctx, dir)
	args := ShellArgs(line)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = started.Anonymous(append(os.Environ(), env...))
	// A child left in the background must not keep the caller waiting for its output.
	cmd.WaitDelay = time.Second
	cmd.Dir = dir
	cmd.Stdin = input
	cmd.Stdout = output
	cmd.Stderr = output
	cmd.Cancel = func() error {
		sweep(cmd)
		return nil
	}
	return runTied(cmd)
}
