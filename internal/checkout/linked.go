package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/git"
	"acop/internal/set"
	"acop/verbs"
)

// This file takes over the work that a clone has in linked worktrees, where acop did it before each directory became
// a repository of its own. Such a clone has a start ref for every round, and may have these.
const (
	linkedCheckpointPrefix = "refs/acop/checkpoint/"
	linkedMovingPrefix     = "refs/acop/moving/"
	linkedSetupFiles       = "acop-setup-files"
)

func (d *Dir) isLinkedWorktree() bool {
	link, err := os.ReadFile(d.path(".git"))
	return err == nil && strings.Contains(filepath.ToSlash(string(link)), "/worktrees/")
}

// adoptLinkedWorktree makes the work of such a worktree, or of its branch, the layout that the directory is to hold.
func (d *Dir) adoptLinkedWorktree(ctx context.Context, item *verbs.ShowResult) error {
	if !d.isLinkedWorktree() && !exists(filepath.Join(d.clone.CommonDir, "reftable")) && !d.mayHaveBranch() {
		return nil
	}
	refs, err := d.clone.Refs(
		ctx,
		startPrefix,
		branchPrefix,
		linkedCheckpointPrefix,
		linkedMovingPrefix,
		"refs/heads/"+d.Branch,
	)
	if err != nil {
		return err
	}
	ids := []string{item.WorkItem.ID}
	for _, round := range item.Earlier {
		ids = append(ids, round.ID)
	}
	at := slices.IndexFunc(ids, func(id string) bool { return refs[startPrefix+board.FileName(id)] != "" })
	tip := refs["refs/heads/"+d.Branch]
	if at < 0 || tip == "" || refs[branchPrefix+d.name] != "" {
		return d.dropLinkedWorktree(ctx, nil)
	}
	name := board.FileName(ids[at])
	work := &layout{Start: refs[startPrefix+name], Head: tip}
	if former := refs[linkedMovingPrefix+d.name]; former != "" {
		work.Head = former
	} else if d.isLinkedWorktree() {
		if work.Head, work.Saved, err = d.linkedWork(ctx); err != nil {
			return err
		}
	}
	if seen := refs[linkedCheckpointPrefix+name]; seen != "" {
		if err := d.rememberCheckpoint(seen); err != nil {
			return err
		}
	}
	d.state.Item = ids[at]
	if err := d.dropLinkedWorktree(ctx, work); err != nil {
		return err
	}
	return d.clone.UpdateRefs(ctx, git.RefUpdate{Ref: branchPrefix + d.name, New: tip})
}

// mayHaveBranch saves a process in a clone that has no branch of that name.
func (d *Dir) mayHaveBranch() bool {
	packed, err := os.ReadFile(filepath.Join(d.clone.CommonDir, "packed-refs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return true
	}
	branch := "refs/heads/" + d.Branch
	return exists(filepath.Join(d.clone.CommonDir, branch)) || strings.Contains(string(packed), " "+branch+"\n")
}

// dropLinkedWorktree removes the worktree once its work is recorded. Without a layout, the work is only kept.
func (d *Dir) dropLinkedWorktree(ctx context.Context, work *layout) error {
	if work == nil && d.isLinkedWorktree() {
		head, saved, err := d.linkedWork(ctx)
		if err != nil {
			return err
		}
		if err := d.keepUnless(
			ctx,
			&layout{Head: head, Saved: saved},
			"refs/heads/"+d.Branch,
			"earlier work",
		); err != nil {
			return err
		}
	}
	if work != nil {
		d.state.Filling = work
		if err := d.save(); err != nil {
			return err
		}
	}
	if !d.isLinkedWorktree() {
		return nil
	}
	return d.clone.RemoveWorktree(ctx, d.Path)
}

// linkedWork returns the worktree's commit, and a child of it with what is uncommitted, apart from set-up's files.
func (d *Dir) linkedWork(ctx context.Context) (head, saved string, err error) {
	linked, err := git.Discover(ctx, d.Path)
	if err != nil {
		return "", "", err
	}
	linked.ClearCheckoutLocks(ctx)
	work, generated, err := linkedStatus(ctx, linked)
	if len(work) == 0 || err != nil {
		return linked.Head, "", err
	}
	commit := git.NewCommit{Parents: []string{linked.Head}, Message: savedMessage}
	err = linked.WithIndexCopy(func(copied *git.Repo) error {
		if err := copied.Stage(ctx, git.Staging{Leave: generated}); err != nil {
			return err
		}
		commit.Tree, err = copied.WriteTree(ctx)
		return err
	})
	if err != nil {
		return "", "", err
	}
	conflicting, err := linked.Resolve(ctx, "CHERRY_PICK_HEAD")
	if err != nil {
		return "", "", err
	}
	commit.Parents = append(commit.Parents, conflicting)
	saved, err = linked.CommitTree(ctx, commit)
	return linked.Head, saved, err
}

// linkedStatus tells a worktree's uncommitted work from the files that set-up made.
func linkedStatus(ctx context.Context, linked *git.Repo) (work, generated []string, err error) {
	made, err := os.ReadFile(filepath.Join(linked.GitDir, linkedSetupFiles))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	status, err := linked.Status(ctx, git.Untracked)
	if err != nil {
		return nil, nil, err
	}
	bySetup := set.Of(strings.Split(string(made), "\x00"))
	for _, path := range status.Paths() {
		if bySetup[path] {
			generated = append(generated, path)
		} else {
			work = append(work, path)
		}
	}
	return work, generated, nil
}

// removeLinkedWorktree removes such a worktree of finished work, if there is one and all in it is committed.
func (d *Dir) removeLinkedWorktree(ctx context.Context) (gone bool, err error) {
	if !d.isLinkedWorktree() {
		return true, nil
	}
	d.wasLinked = true
	linked, err := git.Discover(ctx, d.Path)
	if err != nil {
		return false, err
	}
	work, _, err := linkedStatus(ctx, linked)
	if err != nil {
		return false, err
	}
	branch, err := linked.BranchOf(ctx, "HEAD")
	if err != nil {
		return false, err
	}
	if len(work) > 0 || branch == "" {
		return false, fmt.Errorf("%s is kept: it holds something that is not committed on its branch", d.Path)
	}
	return true, d.clone.RemoveWorktree(ctx, d.Path)
}

// sweepLinkedScratch removes the temporary worktrees that a killed acop of that time left, with their locks.
func sweepLinkedScratch(ctx context.Context, clone *git.Repo) error {
	locks := filepath.Join(clone.CommonDir, "acop-worktrees")
	if !exists(locks) {
		return nil
	}
	worktrees, err := clone.Worktrees(ctx)
	if err != nil {
		return err
	}
	for _, worktree := range worktrees {
		if strings.HasPrefix(filepath.Base(worktree.Path), scratchPrefix[1:]) {
			if err := clone.RemoveWorktree(ctx, worktree.Path); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(locks)
}
