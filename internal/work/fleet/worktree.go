package fleet

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/work/code"
)

// worktreeHome is beside the repository, where no build or search of it looks.
func (f *Fleet) worktreeHome() string {
	repository := f.Repo.CommonDir
	if filepath.Base(repository) == ".git" {
		repository = filepath.Dir(repository)
	}
	return repository + ".worktrees"
}

// enterWorktree finds the item's worktree as an earlier run left it, or makes one.
func (j *job) enterWorktree(ctx context.Context, item *engine.ShowResult) (err error) {
	// Every round of a review carries on in the first one's branch.
	first := item
	for first.Supersedes != "" {
		if first, err = engine.Show.Call(ctx, j.Board, engine.ItemRequest{ID: first.Supersedes}); err != nil {
			return err
		}
	}
	name := board.FileName(first.WorkItem.ID)
	branch, dir, repo := "work/"+name, filepath.Join(j.worktreeHome(), name), code.Repo{Repo: j.Repo}

	j.worktrees.Lock()
	defer j.worktrees.Unlock()
	listed, err := repo.Git(ctx, "worktree", "list", "--porcelain")
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(listed, "\n\n") {
		path, _, _ := strings.Cut(strings.TrimPrefix(entry, "worktree "), "\n")
		ours := filepath.Clean(path) == dir || strings.Contains(entry+"\n", "\nbranch refs/heads/"+branch+"\n")
		if _, gone := os.Stat(path); ours && gone == nil {
			j.dir = filepath.Clean(path)
			return nil
		}
	}
	// --force only overrides the record of a worktree whose directory is gone.
	args := []string{"worktree", "add", "--quiet", "--force", dir, branch}
	if repo.Resolve(ctx, "refs/heads/"+branch) == "" {
		tracking, target := "refs/remotes/"+repo.Remote()+"/", item.WorkItem.Branch
		start := cmp.Or(repo.Resolve(ctx, tracking+branch), repo.Resolve(ctx, "refs/heads/"+target), repo.Resolve(ctx, tracking+target), "HEAD")
		args = []string{"worktree", "add", "--quiet", "--force", "-b", branch, dir, start}
	}
	if _, err := gitstore.Git(ctx, j.Repo.GitDir, append([]string{"--git-dir=."}, args...)...); err != nil {
		return err
	}
	j.dir = dir
	return nil
}

// leaveWorktree removes a completed item's worktree if its branch has all that is in it.
func (j *job) leaveWorktree(ctx context.Context) {
	if j.failure != nil || filepath.Dir(j.dir) != j.worktreeHome() {
		return
	}
	j.worktrees.Lock()
	defer j.worktrees.Unlock()
	unsaved, err := gitstore.Git(ctx, j.dir, "status", "--porcelain", "--ignored", "--untracked-files=normal")
	if err == nil {
		_, err = gitstore.Git(ctx, j.dir, "symbolic-ref", "--quiet", "HEAD")
	}
	if err == nil && unsaved == "" {
		_, err = gitstore.Git(ctx, j.Repo.GitDir, "--git-dir=.", "worktree", "remove", j.dir)
	}
	if err != nil || unsaved != "" {
		j.warnings = append(j.warnings, j.dir+" is kept: it holds something that is not committed on its branch")
	}
}
