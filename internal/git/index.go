package git

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Staging is the exceptions to staging every file that is not ignored.
type Staging struct {
	// Force is staged although it is ignored.
	Force []string
	// Leave is put back in the index as HEAD has it. Skip is not even read.
	Leave, Skip []string
}

// Stage stages the working tree.
func (r *Repo) Stage(ctx context.Context, staging Staging) error {
	plain := r.withoutHooks()
	args := []string{"-c", "advice.addEmbeddedRepo=false", "-c", "core.sparseCheckout=false", "add", "--all", "--"}
	for _, path := range staging.Skip {
		args = append(args, ":(exclude,literal)"+strings.TrimSuffix(path, "/"))
	}
	if _, err := plain.run(ctx, args...); err != nil {
		return err
	}
	if err := plain.onPaths(ctx, staging.Force, "add", "--force"); err != nil {
		return err
	}
	return plain.onPaths(ctx, staging.Leave, "reset", "--quiet")
}

// onPaths runs a command on some paths, which are no patterns. With none it does nothing.
func (r *Repo) onPaths(ctx context.Context, paths []string, args ...string) error {
	if len(paths) == 0 {
		return nil
	}
	args = append(args, "--pathspec-from-file=-", "--pathspec-file-nul")
	_, err := r.withEnv("GIT_LITERAL_PATHSPECS=1").pipe(ctx, joinNUL(paths), args...)
	return err
}

// Untrack takes paths out of the index, and leaves the files.
func (r *Repo) Untrack(ctx context.Context, paths []string) error {
	_, err := r.withoutHooks().pipe(ctx, joinNUL(paths), "update-index", "--force-remove", "-z", "--stdin")
	return err
}

// Overlook makes git take tracked files to be as the index has them, whatever is on disk.
func (r *Repo) Overlook(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := r.withoutHooks().pipe(ctx, joinNUL(paths), "update-index", "--skip-worktree", "-z", "--stdin")
	return err
}

// Revert puts tracked files back as HEAD has them.
func (r *Repo) Revert(ctx context.Context, paths []string) error {
	return r.withoutHooks().onPaths(ctx, paths, "restore", "--source=HEAD", "--staged", "--worktree")
}

// WriteTree returns the tree that the index holds.
func (r *Repo) WriteTree(ctx context.Context) (string, error) { return r.run(ctx, "write-tree") }

// WithIndexCopy calls use with a repository whose index is a copy, so that the real one stays as it is.
func (r *Repo) WithIndexCopy(use func(*Repo) error) error {
	index, err := os.Open(filepath.Join(r.GitDir, "index"))
	if err != nil {
		return err
	}
	defer index.Close()
	info, err := index.Stat()
	if err != nil {
		return err
	}
	copied, err := os.CreateTemp(r.GitDir, "acop-index-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(copied.Name()) }()
	_, err = io.Copy(copied, index)
	// git tells by the index's age which files it has to read again.
	err = errors.Join(err, copied.Close(), os.Chtimes(copied.Name(), info.ModTime(), info.ModTime()))
	if err != nil {
		return err
	}
	return use(r.withEnv("GIT_INDEX_FILE=" + copied.Name()))
}

// CheckOut puts a branch, HEAD and the tracked files at a commit, whatever they held. An empty branch detaches HEAD.
// With hooks it runs post-checkout, whose failure is a [*HookRefusal] after a whole checkout.
func (r *Repo) CheckOut(ctx context.Context, branch, commit string, hooks bool) error {
	args := []string{"-c", "submodule.recurse=false", "checkout", "--quiet", "--force", "-B", branch, commit}
	if branch == "" {
		args = append(args[:5], "--detach", commit)
	}
	if _, err := r.withoutHooks().run(ctx, args...); err != nil || !hooks {
		return err
	}
	return r.PostCheckout(ctx, commit)
}

// PostCheckout runs that hook as for a new checkout. Its failure is a [*HookRefusal].
func (r *Repo) PostCheckout(ctx context.Context, commit string) error {
	run, err := r.hookCommand(ctx, "post-checkout")
	if run == nil {
		return err
	}
	out, err := r.forHooks().pipe(ctx, nil, append(run, strings.Repeat("0", len(commit)), commit, "1")...)
	return asRefusal("post-checkout", out, err)
}

// RemoveUntracked deletes the files that are neither tracked nor ignored. It spares any repository among them.
func (r *Repo) RemoveUntracked(ctx context.Context) error {
	_, err := r.run(ctx, "clean", "--quiet", "--force", "-d")
	return err
}

// AbandonOperation forgets an open rebase, merge or the like in a borrower, and leaves the files as they are.
func (r *Repo) AbandonOperation() error {
	var errs []error
	for _, name := range []string{"rebase-apply", "rebase-merge", "sequencer", "BISECT_LOG", "BISECT_START"} {
		errs = append(errs, os.RemoveAll(filepath.Join(r.GitDir, name)))
	}
	return errors.Join(errs...)
}

// MoveHead puts a branch, HEAD and the index at a commit, and leaves the files as they are.
func (r *Repo) MoveHead(ctx context.Context, branch, commit string) error {
	plain := r.withoutHooks()
	if _, err := plain.run(ctx, "update-ref", "refs/heads/"+branch, commit); err != nil {
		return err
	}
	if _, err := plain.run(ctx, "symbolic-ref", "HEAD", "refs/heads/"+branch); err != nil {
		return err
	}
	_, err := plain.run(ctx, "reset", "--quiet")
	return err
}

// PickUncommitted applies a commit's change to the files, and leaves the cherry-pick open, with any conflict.
func (r *Repo) PickUncommitted(ctx context.Context, commit string) error {
	plain := r.withoutHooks().withIdentity()
	_, err := plain.run(ctx, "-c", "submodule.recurse=false", "cherry-pick", "--no-commit", "--mainline=1", commit)
	if err != nil && exitStatus(err) != exitNo {
		return err
	}
	_, err = plain.run(ctx, "update-ref", "CHERRY_PICK_HEAD", commit)
	return err
}

// PutFiles makes the files those of a commit, and leaves HEAD and the index as they are.
func (r *Repo) PutFiles(ctx context.Context, commit string) error {
	return r.WithIndexCopy(func(copied *Repo) error {
		_, err := copied.withoutHooks().run(ctx, "-c", "submodule.recurse=false", "read-tree", "--reset", "-u", commit)
		return err
	})
}

// TipsBeyond returns the newest commits that a branch or one of more leads to, and that neither a remote's branch,
// a tag nor any of known does.
func (r *Repo) TipsBeyond(ctx context.Context, more, known []string) ([]string, error) {
	args := append([]string{"rev-list", "--parents", "--branches"}, more...)
	args = append(args, "--not", "--remotes", "--tags")
	out, err := r.run(ctx, append(append(args, known...), "--")...)
	if err != nil {
		return nil, err
	}
	var commits []string
	isParent := map[string]bool{}
	for line := range strings.Lines(out) {
		ids := strings.Fields(line)
		commits = append(commits, ids[0])
		for _, parent := range ids[1:] {
			isParent[parent] = true
		}
	}
	var tips []string
	for _, commit := range commits {
		if !isParent[commit] {
			tips = append(tips, commit)
		}
	}
	return tips, nil
}

// IsCheckedOutAnywhere reports whether a worktree of the repository is on a branch.
func (r *Repo) IsCheckedOutAnywhere(ctx context.Context, branch string) (bool, error) {
	// With one worktree, whose HEAD is a plain file, that file tells.
	head, err := os.ReadFile(filepath.Join(r.CommonDir, "HEAD"))
	if err != nil {
		return false, err
	}
	if !isDir(filepath.Join(r.CommonDir, "worktrees")) && !isDir(filepath.Join(r.CommonDir, "reftable")) {
		return strings.TrimSpace(string(head)) == "ref: refs/heads/"+branch, nil
	}
	worktrees, err := r.Worktrees(ctx)
	for _, worktree := range worktrees {
		if worktree.Branch == branch && !worktree.Prunable {
			return true, nil
		}
	}
	return false, err
}
