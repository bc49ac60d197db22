package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// SubmoduleMode is the mode of a tree entry that points at another repository's commit.
const SubmoduleMode = "160000"

// HasSubmodules reports whether the working tree declares any.
func (r *Repo) HasSubmodules() bool {
	_, err := os.Lstat(filepath.Join(r.Root, ".gitmodules"))
	return err == nil
}

// UpdateSubmodules checks every submodule out at its recorded commit.
func (r *Repo) UpdateSubmodules(ctx context.Context) error {
	_, err := at(r.Root).run(ctx, "submodule", "--quiet", "update", "--init", "--recursive")
	return err
}

// SubmodulePaths lists the paths that .gitmodules declares.
func (r *Repo) SubmodulePaths(ctx context.Context) ([]string, error) {
	if !r.HasSubmodules() {
		return nil, nil
	}
	out, err := r.ask(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	var paths []string
	for _, entry := range splitNUL(out) {
		_, path, _ := strings.Cut(entry, "\n")
		paths = append(paths, path)
	}
	return paths, err
}

// HasUnpushedCommits reports whether the repository in dir has commits that none of its remotes is known to have.
// With onlyHead it looks at the commit that is checked out, and otherwise at its branches too.
func HasUnpushedCommits(ctx context.Context, dir string, onlyHead bool) (bool, error) {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return false, nil
	}
	args := []string{"rev-list", "--max-count=1", "HEAD"}
	if !onlyHead {
		args = append(args, "--branches")
	}
	found, err := at(dir).run(ctx, append(args, "--not", "--remotes", "--")...)
	return found != "", err
}

// FetchAt updates the remote branches of the repository in dir.
func FetchAt(ctx context.Context, dir string) error {
	_, err := at(dir).run(ctx, "fetch", "--quiet", "--all", "--no-recurse-submodules")
	return err
}

// HasRemoteAt reports whether the repository in dir came from somewhere else.
func HasRemoteAt(ctx context.Context, dir string) (bool, error) {
	found, err := at(dir).ask(ctx, "config", "--local", "--get-regexp", `^remote\..*\.url$`)
	return found != "", err
}
