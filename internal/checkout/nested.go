package checkout

import (
	"context"
	"slices"
	"strings"

	"acop/internal/git"
	"acop/lease"
)

// unnest turns the untracked repositories inside the directory into plain files, and returns the status after that.
func (d *Dir) unnest(ctx context.Context, status *git.Status) (*git.Status, error) {
	found := false
	for _, changed := range status.Changed {
		path, isRepository := strings.CutSuffix(changed.Path, "/")
		if !isRepository || d.isGenerated(changed.Path) {
			continue
		}
		if err := d.dissolve(ctx, path); err != nil {
			return nil, err
		}
		found = true
	}
	if !found {
		return status, nil
	}
	status, err := d.repo.Status(ctx, git.Untracked)
	if err != nil {
		return nil, err
	}
	return d.unnest(ctx, status)
}

// dissolve makes plain files of a repository that a scaffolding tool has made. git would record only its commit's ID.
// A clone of something else may be there to be read, so what becomes of that is the worker's to say.
func (d *Dir) dissolve(ctx context.Context, path string) error {
	isClone := true
	if isDir(d.path(path+"/.git")) && d.state.Run != nil {
		var err error
		if isClone, err = git.HasRemoteAt(ctx, d.path(path)); err != nil {
			return err
		}
	}
	if isClone {
		return unfinished("%s is a repository of its own, so its files are not in the change", path).
			Hint("delete it, make it a submodule, or remove its .git and add its files")
	}
	return d.keepRepository(path)
}

// checkSubmodules refuses a change that points at a commit which nobody can fetch. It reports true if it has turned
// such a pointer into plain files, which are then still to be committed.
func (d *Dir) checkSubmodules(ctx context.Context, files []lease.FileChange) (mended bool, err error) {
	var pointers []string
	for _, file := range files {
		if mode, _ := file.New.Split(); mode == git.SubmoduleMode {
			pointers = append(pointers, file.Path)
		}
	}
	if len(pointers) == 0 {
		return false, nil
	}
	declared, err := d.repo.SubmodulePaths(ctx)
	if err != nil {
		return false, err
	}
	for _, path := range pointers {
		if slices.Contains(declared, path) {
			err = checkPushed(ctx, d.path(path), path)
		} else {
			mended, err = true, d.dissolvePointer(ctx, path)
		}
		if err != nil {
			return false, err
		}
	}
	return mended, nil
}

func (d *Dir) dissolvePointer(ctx context.Context, path string) error {
	// The worker may have removed the .git already, as it was told to.
	if exists(d.path(path+"/.git")) || d.state.Run == nil {
		if err := d.dissolve(ctx, path); err != nil {
			return err
		}
	}
	return d.repo.Untrack(ctx, []string{path})
}

// checkPushed refuses a submodule whose commit its own remote does not have.
func checkPushed(ctx context.Context, dir, path string) error {
	unpushed, err := git.HasUnpushedCommits(ctx, dir, true)
	if !unpushed || err != nil {
		return err
	}
	// It may have been pushed by its URL, which leaves no record here.
	if git.FetchAt(ctx, dir) == nil {
		if unpushed, err = git.HasUnpushedCommits(ctx, dir, true); !unpushed || err != nil {
			return err
		}
	}
	return unfinished("the submodule %s is at a commit that its remote does not have, so nobody could fetch it", path).
		Hint("push that commit to the submodule's remote, or put the submodule back")
}
