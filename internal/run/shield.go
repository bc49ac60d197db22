package run

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acop/internal/git"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
)

// protectCheckout keeps a person's unsaved work out of what a run without worktrees commits.
// It refuses changes to tracked files, and has the commands' git ignore the files that are untracked now.
func (w *Work) protectCheckout(ctx context.Context) (undo func(), err error) {
	undo = func() {}
	if w.Worktree || w.Repo == nil || w.Repo.Root == "" {
		return undo, nil
	}
	status, err := w.Repo.Status(ctx, git.Tracked)
	if err != nil {
		return nil, err
	}
	changed := slices.DeleteFunc(status.Paths(), func(path string) bool { return path == settings.FileName })
	if len(changed) > 0 {
		return nil, lease.Errorf(lease.CodeUsage, "this checkout has uncommitted changes, which the commands could take for their own: %s",
			text.Shorten(strings.Join(changed, ", "), 300),
		).
			Hint("add --worktree, or commit or stash them; nothing was claimed")
	}
	untracked, err := w.Repo.UntrackedFiles(ctx)
	if err != nil || len(untracked) == 0 {
		return undo, err
	}
	path, err := w.Repo.ExcludesFile(ctx)
	if err != nil {
		return nil, err
	}
	patterns := personalExcludes(path) + git.IgnorePatterns(untracked)
	dir, err := os.MkdirTemp("", "acop-exclude-")
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, "exclude")
	w.shield = git.ConfigEnv(git.Setting{Key: "core.excludesFile", Value: file})
	return func() { _ = os.RemoveAll(dir) }, os.WriteFile(file, []byte(patterns+"\n"), 0o600)
}

// personalExcludes returns the user's own ignore file, in whose place the run's comes.
func personalExcludes(path string) string {
	if path == "" {
		home, _ := os.UserHomeDir()
		path = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	}
	patterns, _ := os.ReadFile(path) // git too passes over one that is not there.
	return string(patterns)
}
