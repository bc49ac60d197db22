package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"acop/internal/process/started"
)

// Runner starts git with any arguments. It is exported for gitstore's transport alone: other packages use [Repo].
type Runner struct {
	dir string
	env []string
}

// Setting is one line of git configuration.
type Setting struct{ Key, Value string }

// NewRunner returns a Runner for dir, whatever repository the environment names.
func NewRunner(dir string) Runner { return Runner{dir, baseEnv(false)} }

// Dir is the directory in which git runs.
func (g Runner) Dir() string { return g.dir }

// baseEnv pins git's language and forbids prompts. A hook's variables describe
// the hook's repository, so they are kept only when that one is meant.
func baseEnv(keepRepository bool) []string {
	env := os.Environ()
	if !keepRepository {
		env = started.Without(env, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH")
	}
	if os.Getenv("SSH_ASKPASS_REQUIRE") == "" {
		// git itself falls back to SSH_ASKPASS for an HTTP password.
		env = append(started.Without(env, "SSH_ASKPASS"), "SSH_ASKPASS_REQUIRE=never")
	}
	return append(env, "LC_ALL=C", "LANGUAGE=C", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never",
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_OPTIONAL_LOCKS=0")
}

// WithEnv adds NAME=VALUE entries to git's environment.
func (g Runner) WithEnv(entries ...string) Runner {
	return Runner{g.dir, slices.Concat(g.env, entries)}
}

// getenv returns the value that git will see.
func (g Runner) getenv(name string) string {
	for _, entry := range slices.Backward(g.env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// WithConfig passes settings through the environment, where ps does not show them.
func (g Runner) WithConfig(settings ...Setting) Runner {
	count, err := strconv.Atoi(g.getenv("GIT_CONFIG_COUNT"))
	if err != nil {
		count = 0 // It is not set.
	}
	var entries []string
	for _, s := range settings {
		n := strconv.Itoa(count)
		entries = append(entries, "GIT_CONFIG_KEY_"+n+"="+s.Key, "GIT_CONFIG_VALUE_"+n+"="+s.Value)
		count++
	}
	return g.WithEnv(append(entries, "GIT_CONFIG_COUNT="+strconv.Itoa(count))...)
}

// Command prepares a git process that has no terminal, and stops with the context.
func (g Runner) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = g.dir, g.env
	// git gets this long to clear up after it is cancelled.
	cmd.WaitDelay = 200 * time.Millisecond
	detach(cmd)
	return cmd
}

// Run returns git's output without the final newline.
func (g Runner) Run(ctx context.Context, args ...string) (string, error) {
	out, err := g.Pipe(ctx, nil, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// Pipe is like Run, with standard input and with the output untouched. The output is returned also on failure.
func (g Runner) Pipe(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	var stdout bytes.Buffer
	err := g.stream(ctx, stdin, &stdout, args...)
	return stdout.Bytes(), err
}

func (g Runner) stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := g.Command(ctx, args...)
	cmd.Stdin = stdin
	return g.explain(ctx, cmd, Capture(cmd, stdout, &stderr), &stderr)
}

// read gives git's output to a reader, which may be as slow as it likes. git must start no process that outlives it.
func (g Runner) read(ctx context.Context, reader func(io.Reader) error, args ...string) error {
	var stderr bytes.Buffer
	cmd := g.Command(ctx, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return g.explain(ctx, cmd, err, &stderr)
	}
	readErr := reader(stdout)
	_ = stdout.Close()
	err = cmd.Wait()
	if readErr != nil {
		return readErr
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return g.explain(ctx, cmd, err, &stderr)
}

// explain returns how a process ended as one of this package's errors, or nil.
func (g Runner) explain(ctx context.Context, cmd *exec.Cmd, err error, stderr *bytes.Buffer) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, exec.ErrNotFound):
		return unsupported("git is not on the PATH")
	case ctx.Err() != nil:
		err = ctx.Err()
	case cmd.Process == nil && g.dir != "" && !isDir(g.dir):
		err = fmt.Errorf("the directory %s is gone", g.dir)
	}
	return &Error{Command: subcommand(cmd.Args[1:]), Stderr: stderr.String(), cause: err}
}

// subcommand skips the options that come before it.
func subcommand(args []string) string {
	for i := 0; i < len(args); i++ {
		if args[i] == "-c" || args[i] == "-C" {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return args[i]
		}
	}
	return strings.Join(args, " ")
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
