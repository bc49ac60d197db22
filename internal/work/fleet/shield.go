package fleet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"acop/internal/git"
	"acop/internal/text"
	"acop/internal/work/code"
	"acop/lease"
)

var patternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")

// protectCheckout keeps a person's unsaved work out of what a fleet without worktrees commits.
// It refuses changes to tracked files, and has the commands' git ignore the files that are untracked now.
func (f *Fleet) protectCheckout(ctx context.Context) (undo func(), err error) {
	undo = func() {}
	if f.Worktree || f.Repo == nil || f.Repo.Root == "" {
		return undo, nil
	}
	changed, err := code.Uncommitted(ctx, f.Repo.Root, false)
	if err != nil {
		return nil, err
	}
	if len(changed) > 0 {
		return nil, lease.Errorf(lease.CodeUsage, "this checkout has uncommitted changes, which the commands could take for their own: %s",
			text.Shorten(strings.Join(changed, ", "), 300)).Hint("add --worktree, or commit or stash them; nothing was claimed")
	}
	untracked, err := git.Git(ctx, f.Repo.Root, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil || untracked == "" {
		return undo, err
	}
	patterns := f.personalExcludes(ctx)
	for path := range strings.SplitSeq(strings.TrimSuffix(untracked, "\x00"), "\x00") {
		patterns += "\n/" + patternEscaper.Replace(path)
	}
	dir, err := os.MkdirTemp("", "acop-exclude-")
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, "exclude")
	n, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	f.shield = []string{
		fmt.Sprint("GIT_CONFIG_COUNT=", n+1),
		fmt.Sprintf("GIT_CONFIG_KEY_%d=core.excludesFile", n), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, file),
	}
	return func() { _ = os.RemoveAll(dir) }, os.WriteFile(file, []byte(patterns+"\n"), 0o600)
}

// personalExcludes returns the user's own ignore file, in whose place the fleet's comes.
func (f *Fleet) personalExcludes(ctx context.Context) string {
	path, _ := f.Repo.Git(ctx, "config", "--type=path", "core.excludesFile")
	if path == "" {
		home, _ := os.UserHomeDir()
		path = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	}
	patterns, _ := os.ReadFile(path) // git too passes over one that is not there.
	return string(patterns)
}
