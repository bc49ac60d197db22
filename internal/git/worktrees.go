package git

import (
	"context"
	"path/filepath"
	"strings"
)

// Worktree is one of the working trees that share a repository.
type Worktree struct {
	Path, Head string
	// Branch is the short name, or "" if HEAD is detached.
	Branch string
	// Prunable says that the directory is gone.
	Prunable bool
}

// Worktrees lists the working trees, the main one first.
func (r *Repo) Worktrees(ctx context.Context) ([]Worktree, error) {
	separator := "\x00"
	out, err := r.run(ctx, "worktree", "list", "--porcelain", "-z")
	if exitStatus(err) == exitUsage {
		// Before 2.36 git has no -z here.
		separator = "\n"
		out, err = r.run(ctx, "worktree", "list", "--porcelain")
	}
	if err != nil {
		return nil, err
	}
	var trees []Worktree
	for line := range strings.SplitSeq(out, separator) {
		key, value, _ := strings.Cut(line, " ")
		if key == "worktree" {
			trees = append(trees, Worktree{Path: filepath.Clean(value)})
		}
		if len(trees) == 0 {
			continue
		}
		tree := &trees[len(trees)-1]
		switch key {
		case "HEAD":
			// An unborn branch is listed with an ID of zeros.
			if strings.Trim(value, "0") != "" {
				tree.Head = value
			}
		case "branch":
			tree.Branch = strings.TrimPrefix(value, "refs/heads/")
		case "prunable":
			tree.Prunable = true
		}
	}
	return trees, nil
}

// RemoveWorktree removes a working tree with whatever is in it, even a locked one.
func (r *Repo) RemoveWorktree(ctx context.Context, path string) error {
	_, err := r.run(ctx, "worktree", "remove", "--force", "--force", "--", path)
	return err
}
