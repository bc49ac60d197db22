package code

import (
	"context"
	"slices"
	"strings"

	"acop/internal/git"
	"acop/internal/settings"
)

// Uncommitted lists the paths in a working tree that differ from its HEAD.
// The settings file does not count: checks come from the committed one.
func Uncommitted(ctx context.Context, dir string, withUntracked bool) ([]string, error) {
	untracked := "--untracked-files=no"
	if withUntracked {
		untracked = "--untracked-files=normal"
	}
	out, err := git.Git(ctx, dir, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=none", untracked)
	var paths []string
	for entry := range strings.SplitSeq(out, "\x00") {
		if len(entry) > 3 && entry[3:] != settings.FileName {
			paths = append(paths, entry[3:])
		}
	}
	return paths, err
}

// IsCheckedOut reports whether HEAD has the same files as the commit.
func (r Repo) IsCheckedOut(ctx context.Context, commit string) bool {
	trees, err := r.Git(ctx, "rev-parse", "HEAD^{tree}", commit+"^{tree}")
	head, wanted, _ := strings.Cut(trees, "\n")
	return r.Root != "" && err == nil && head == wanted
}

// Staged lists the paths that the next commit changes. What a merge only brings in does not count.
func (r Repo) Staged(ctx context.Context) ([]string, error) {
	against := func(revision ...string) ([]string, error) {
		args := []string{"diff", "--cached", "--name-only", "-z", "--no-renames", "--no-relative", "--ignore-submodules=none"}
		out, err := r.Git(ctx, append(args, revision...)...)
		return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
	}
	paths, err := against()
	if merged := r.Resolve(ctx, "MERGE_HEAD"); merged != "" && err == nil {
		own, err := against(merged)
		return slices.DeleteFunc(paths, func(path string) bool { return !slices.Contains(own, path) }), err
	}
	return paths, err
}
