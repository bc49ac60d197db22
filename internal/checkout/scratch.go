package checkout

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"acop/internal/engine"
	"acop/internal/git"
)

// scratchPrefix starts the name of a temporary directory. No item's name has a dot at its start.
const scratchPrefix = ".acop-code-"

// Scratch checks the whole of a commit out in a temporary directory. The caller calls [Dir.Discard].
func Scratch(ctx context.Context, repo *git.Repo, commit string) (*Dir, error) {
	clone, err := repo.Clone(ctx)
	if err != nil {
		return nil, err
	}
	if repo != clone {
		if err := clone.Borrower(filepath.Base(repo.GitDir), repo.Root).HandBack(); err != nil {
			return nil, err
		}
	}
	sweep(clone)
	expireSpares(clone)
	path, err := os.MkdirTemp("", scratchPrefix[1:])
	if err != nil {
		return nil, err
	}
	d := newDir(clone, "."+filepath.Base(path), path, "")
	if err := d.makeScratch(ctx, commit); err != nil {
		d.Discard()
		return nil, err
	}
	return d, nil
}

func (d *Dir) makeScratch(ctx context.Context, commit string) error {
	if err := d.acquire(ctx, engine.DefaultTimeout); err != nil {
		return err
	}
	d.state.Start, d.state.Head, d.state.Scratch = commit, commit, d.Path
	if err := d.save(); err != nil {
		return err
	}
	if err := d.repo.Create(ctx, "acop/unborn", nil); err != nil {
		return err
	}
	if err := os.Remove(d.Path); err != nil {
		return err
	}
	return d.clear(ctx, commit)
}

// SetUp runs a set-up command in a temporary directory.
func (d *Dir) SetUp(ctx context.Context, command string, supervise Supervisor) error {
	d.state.Run = &Run{Setup: command}
	return d.setUp(ctx, supervise)
}

// sweep removes the temporary directories of processes that were killed. What it cannot remove does no harm.
func sweep(clone *git.Repo) {
	names, err := clone.Borrowers()
	if err != nil {
		return
	}
	for _, name := range names {
		d := newDir(clone, name, "", "")
		// One that has no state yet is about to be locked by its maker.
		if !strings.HasPrefix(name, scratchPrefix) || d.load() != nil || d.state.Scratch == "" {
			continue
		}
		if free, err := d.tryAcquire(); free && err == nil {
			d.Path = d.state.Scratch
			d.Discard()
		}
		d.Close()
	}
}

// Discard removes a temporary directory and its repository. What stays behind, a later sweep tries again.
func (d *Dir) Discard() {
	defer d.Close()
	if d.dropFiles() == nil {
		_ = os.RemoveAll(d.repo.GitDir)
	}
}

// removeAll also removes directories that a build has made read-only, as Go does with its modules.
func removeAll(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, os.ErrPermission) {
		return err
	}
	err := filepath.WalkDir(path, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return os.Chmod(path, 0o700)
		}
		return err
	})
	return errors.Join(err, os.RemoveAll(path))
}
