package gitstore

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

	"acop/internal/secret"
)

// gateway runs git in one repository. Every git process of acop starts here.
type gateway struct {
	dir string
	env []string
}

// setting is one line of git configuration.
type setting struct{ key, value string }

// Git runs git in dir, whatever repository the environment names, and returns
// its output without the final newline.
func Git(ctx context.Context, dir string, args ...string) (string, error) {
	return gateway{dir, baseEnv(false)}.run(ctx, args...)
}

// baseEnv pins git's language and forbids prompts. A hook's variables describe
// the hook's repository, so they are kept only when that one is meant.
func baseEnv(keepRepository bool) []string {
	env := os.Environ()
	if !keepRepository {
		env = without(env, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH")
	}
	if os.Getenv("SSH_ASKPASS_REQUIRE") == "" {
		// git itself falls back to SSH_ASKPASS for an HTTP password.
		env = append(without(env, "SSH_ASKPASS"), "SSH_ASKPASS_REQUIRE=never")
	}
	return append(env, "LC_ALL=C", "LANGUAGE=C", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never",
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_OPTIONAL_LOCKS=0")
}

func without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

func (g gateway) withEnv(entries ...string) gateway {
	return gateway{g.dir, slices.Concat(g.env, entries)}
}

// withConfig passes settings through the environment, where ps does not show them.
func (g gateway) withConfig(settings ...setting) gateway {
	count := 0
	for _, entry := range g.env {
		if value, ok := strings.CutPrefix(entry, "GIT_CONFIG_COUNT="); ok {
			count, _ = strconv.Atoi(value)
		}
	}
	var entries []string
	for _, s := range settings {
		n := strconv.Itoa(count)
		entries = append(entries, "GIT_CONFIG_KEY_"+n+"="+s.key, "GIT_CONFIG_VALUE_"+n+"="+s.value)
		count++
	}
	return g.withEnv(append(entries, "GIT_CONFIG_COUNT="+strconv.Itoa(count))...)
}

func (g gateway) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = g.dir, g.env
	// git gets this long to clear up after it is cancelled.
	cmd.WaitDelay = 200 * time.Millisecond
	detach(cmd)
	return cmd
}

func (g gateway) run(ctx context.Context, args ...string) (string, error) {
	out, err := g.pipe(ctx, nil, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

func (g gateway) pipe(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := g.command(ctx, args...)
	cmd.Stdin = stdin
	err := capture(cmd, &stdout, &stderr)
	switch {
	case err == nil:
	case errors.Is(err, exec.ErrNotFound):
		err = failure(Unsupported, "git is not on the PATH")
	case ctx.Err() != nil:
		err = fmt.Errorf("git %s: %w", args[0], ctx.Err())
	default:
		err = fmt.Errorf("git %s: %s (%w)", args[0], complaint(stderr.String()), err)
	}
	return stdout.Bytes(), err
}

func wasKilled(err error) bool {
	exit, ran := errors.AsType[*exec.ExitError](err)
	return ran && !exit.Exited()
}

// complaint reduces git's standard error to what a person needs, without secrets.
func complaint(stderr string) string {
	var kept []string
	for _, line := range outputLines(stderr) {
		noise := line == "" || isProgress(line) || strings.Contains(line, "trace: ")
		for _, prefix := range []string{
			"hint:", "Total ", "Delta compression", "error: failed to push some refs", "Please make sure", "and the repository exists",
		} {
			noise = noise || strings.HasPrefix(line, prefix)
		}
		line = strings.TrimPrefix(strings.TrimPrefix(line, "fatal: "), "error: ")
		if !noise && !slices.Contains(kept, line) {
			kept = append(kept, line)
		}
	}
	return secret.Redact(strings.Join(kept[:min(len(kept), 8)], "; "))
}

func isProgress(line string) bool {
	return strings.Contains(line, "% (") || strings.Contains(line, "Enumerating objects") || strings.HasSuffix(line, ", done.")
}
