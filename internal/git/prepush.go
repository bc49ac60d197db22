package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"acop/internal/text"
)

// HasPrePushHook reports whether git push would run a hook.
func (r *Repo) HasPrePushHook(ctx context.Context) (bool, error) {
	path, err := r.prePushFile(ctx)
	if err != nil || path != "" {
		return path != "", err
	}
	return r.ConfiguresHook(ctx, "pre-push")
}

// prePushFile returns the path of the hook that git push would run, or "". It asks git,
// since core.hooksPath may have been set after a long-running process read the configuration.
func (r *Repo) prePushFile(ctx context.Context) (string, error) {
	path, err := r.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks/pre-push")
	if err != nil || !isExecutable(path) {
		return "", err
	}
	return path, nil
}

// RunPrePushHook asks the hook as git would for a new ref, and returns its standard output also when it refuses.
func (r *Repo) RunPrePushHook(ctx context.Context, remote, commit, ref string) (string, error) {
	update := fmt.Sprintf("%s %s %s %s\n", commit, commit, ref, strings.Repeat("0", len(commit)))
	url := r.Config("remote." + remote + ".url")
	configured, err := r.ConfiguresHook(ctx, "pre-push")
	if err != nil {
		return "", err
	}
	if configured {
		return r.runConfiguredPrePush(ctx, update, remote, url)
	}
	path, err := r.prePushFile(ctx)
	if err != nil || path == "" {
		return "", err
	}
	// git hook run takes no input before 2.40.
	alias := "alias.acop-pre-push=!" + text.ShellWord(filepath.ToSlash(path))
	out, err := r.forHooks().pipe(ctx, strings.NewReader(update), "-c", alias, "acop-pre-push", remote, url)
	return string(out), err
}

// runConfiguredPrePush puts the input in a file, which each of several hooks opens for itself.
func (r *Repo) runConfiguredPrePush(ctx context.Context, update, remote, url string) (string, error) {
	dir, err := os.MkdirTemp("", "acop-pre-push-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	input := filepath.Join(dir, "input")
	if err := os.WriteFile(input, []byte(update), 0o600); err != nil {
		return "", err
	}
	return r.forHooks().run(ctx, "hook", "run", "--to-stdin="+input, "pre-push", "--", remote, url)
}
