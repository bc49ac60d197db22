// Package worktree makes and removes acop's worktrees, and saves the work in them.
//
// [Trees.Enter] gives an item its branch and worktree, and [Detached] checks out one commit.
package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"acop/internal/filelock"
	"acop/internal/git"
	"acop/internal/work/code"
)

// Tree is a worktree.
type Tree struct {
	Path, Branch string
	// Notes say what whoever works here has to know, such as whose work it carries on.
	Notes []string
	// Warnings name what went wrong without making the worktree useless.
	Warnings []string

	repo code.Repo
	// inUse is held for as long as a detached worktree is needed.
	inUse *flock.Flock
}

// home is beside the repository, where no build or search of it looks.
func home(repo code.Repo) string {
	repository := repo.CommonDir
	if filepath.Base(repository) == ".git" {
		repository = filepath.Dir(repository)
	}
	return repository + ".worktrees"
}

func lockDir(repo code.Repo) string { return filepath.Join(repo.CommonDir, "acop-worktrees") }

// exclusively keeps goroutines and processes apart, since git fails on a worktree that is half made or half removed.
func exclusively(ctx context.Context, repo code.Repo, do func() error) error {
	lock, err := filelock.Acquire(ctx, lockDir(repo), "lock")
	if err != nil {
		return err
	}
	defer lock.Release()
	return do()
}

// open finds the branch's worktree, or makes it. A branch that does not exist starts at the commit.
func (t *Tree) open(ctx context.Context, commit string) (made bool, err error) {
	err = exclusively(ctx, t.repo, func() error {
		if found, err := t.find(ctx); found || err != nil {
			return err
		}
		if made = true; t.repo.Resolve(ctx, "refs/heads/"+t.Branch) == "" {
			return t.add(ctx, "-b", t.Branch, t.Path, commit)
		}
		return t.add(ctx, t.Path, t.Branch)
	})
	return made, err
}

// find looks for the worktree at its usual path, or wherever its branch is checked out.
func (t *Tree) find(ctx context.Context) (bool, error) {
	listed, err := t.repo.Git(ctx, "worktree", "list", "--porcelain")
	for entry := range strings.SplitSeq(listed, "\n\n") {
		lines := strings.Split(entry, "\n")
		path := filepath.Clean(strings.TrimPrefix(lines[0], "worktree "))
		if path == t.Path && slices.Contains(lines, "locked initializing") {
			// git was killed while it wrote the files, and the missing ones would pass for deleted.
			return false, t.manage(ctx, "remove", "--force", "--force", path)
		}
		if (path == t.Path || slices.Contains(lines, "branch refs/heads/"+t.Branch)) && (&Tree{Path: path}).has(".git") {
			t.Path = path
			return true, nil
		}
	}
	return false, err
}

func (t *Tree) add(ctx context.Context, args ...string) error {
	// --force only overrides the record of a worktree whose directory is gone.
	err := t.manage(ctx, append([]string{"add", "--quiet", "--force"}, args...)...)
	if err != nil && ctx.Err() == nil && t.has(".git") {
		// git takes a failed checkout back, so a worktree that stays is whole, and only the hook failed.
		if found, _ := t.git(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir"); filepath.Clean(found) == t.repo.CommonDir {
			t.warn("the post-checkout hook failed in %s: %v", t.Path, err)
			return nil
		}
	}
	return err
}

func (t *Tree) updateSubmodules(ctx context.Context) {
	if !t.has(".gitmodules") {
		return
	}
	// init writes the configuration, which all worktrees share.
	err := exclusively(ctx, t.repo, func() error {
		_, err := t.git(ctx, "submodule", "--quiet", "init")
		return err
	})
	if err == nil {
		_, err = t.git(ctx, "submodule", "--quiet", "update", "--init", "--recursive")
	}
	if err != nil {
		t.warn("the submodules of %s are not all checked out: %v", t.Path, err)
	}
}

// manage runs git worktree without the caller's GIT_WORK_TREE, which the new checkout would inherit.
func (t *Tree) manage(ctx context.Context, args ...string) error {
	_, err := git.Git(ctx, t.repo.GitDir, append([]string{"--git-dir=.", "worktree"}, args...)...)
	return err
}

func (t *Tree) git(ctx context.Context, args ...string) (string, error) {
	return git.Git(ctx, t.Path, args...)
}

// IsOwn tells acop's worktrees from those in which a person has checked the branch out.
func (t *Tree) IsOwn() bool { return filepath.Dir(t.Path) == home(t.repo) }

func (t *Tree) has(name string) bool {
	_, err := os.Lstat(filepath.Join(t.Path, name))
	return err == nil
}

func (t *Tree) note(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

func (t *Tree) warn(format string, args ...any) {
	t.Warnings = append(t.Warnings, fmt.Sprintf(format, args...))
}
