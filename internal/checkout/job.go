package checkout

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"acop/internal/git"
	"acop/internal/process/started"
)

// JobAt returns the job whose directory holds a path, or nil. It speaks for a process that has lost its environment.
func JobAt(ctx context.Context, path string) (*started.Job, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		// In acop's directories .git is a file.
		if info, err := os.Stat(filepath.Join(path, ".git")); err != nil || info.IsDir() {
			continue
		}
		repo, err := git.Discover(ctx, path)
		if err != nil {
			return nil, err
		}
		d, err := DirOf(ctx, repo)
		if err != nil {
			return nil, err
		}
		if d != nil && (d.state.Run != nil || d.state.Scratch != "") {
			return &d.state.Job, nil
		}
	}
	return nil, nil
}

// Watch gives a temporary directory to a job. It returns a function that lists the tracked files that have changed
// since, with HEAD among them if that has moved.
func (d *Dir) Watch(ctx context.Context, job started.Job) (changed func(context.Context) ([]string, error), err error) {
	d.state.Job = job
	if err := d.save(); err != nil {
		return nil, err
	}
	before, err := look(ctx, d.repo, nil)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) ([]string, error) {
		after, err := look(ctx, d.repo, before.Files)
		if err != nil {
			return nil, err
		}
		var paths []string
		for path, file := range after.since(before) {
			if !file.Untracked {
				paths = append(paths, path)
			}
		}
		slices.Sort(paths)
		if after.Head != before.Head {
			paths = append(paths, "HEAD")
		}
		return paths, nil
	}, nil
}
