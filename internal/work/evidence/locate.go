package evidence

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/internal/work/code"
	"acop/lease"
)

const nameDirectory = "call again with directory set to the worktree that holds your work"

// Locate returns the checkout of a caller who may work elsewhere than in own: that of the directory, or else of the roots, or else own.
// Unless own is nil, it is a worktree of the same repository.
func Locate(ctx context.Context, own *git.Repo, directory string, roots []string) (*git.Repo, error) {
	if directory != "" {
		if own != nil && !filepath.IsAbs(directory) {
			directory = filepath.Join(own.Root, directory)
		}
		repo, err := git.Discover(ctx, directory)
		if err != nil || (own != nil && !sameDirectory(own.CommonDir, repo.CommonDir)) {
			return nil, lease.Invalid("directory", "%s is not in a worktree of the repository that this server serves", directory).Hint(nameDirectory)
		}
		return repo, nil
	}
	var found *git.Repo
	foreign := false
	for _, root := range roots {
		switch repo, err := git.Discover(ctx, root); {
		case err != nil: // A root need not be a repository.
		case own != nil && !sameDirectory(own.CommonDir, repo.CommonDir):
			foreign = true
		case found != nil && !sameDirectory(found.GitDir, repo.GitDir):
			return nil, ambiguous(found.Root, repo.Root)
		default:
			found = repo
		}
	}
	switch {
	case found != nil:
		return found, nil
	case foreign:
		return nil, lease.Invalid("directory", "is needed: the client's roots are in another repository than %s", own.Root).Hint(nameDirectory)
	}
	return own, nil
}

func ambiguous(one, other string) error {
	return lease.Invalid("directory", "is needed: the work may be in %s or in %s", one, other).Hint(nameDirectory)
}

func sameDirectory(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// checkNotElsewhere refuses if another worktree has commits that this one lacks, and that may be the item's work:
// they name it, or they name no item and either change its paths or are all that there is since the claim.
func (w Workspace) checkNotElsewhere(ctx context.Context, held *engine.HeldResult, head string) error {
	repo := code.Repo{Repo: w.Repo}
	listed, err := repo.Git(ctx, "worktree", "list", "--porcelain")
	trees := strings.Split(listed, "\n\n")
	if err != nil || len(trees) < 2 {
		return err
	}
	file, err := settings.Load(ctx, w.Repo)
	if err != nil {
		return err
	}
	remote, _, err := repo.MainBranches(ctx, file.Gate.Base, "")
	if err != nil {
		return err
	}
	known := slices.DeleteFunc(slices.Concat(remote, []string{head}), func(commit string) bool { return commit == "" })
	idle := head == held.Grant.StartCommit || repo.MergeBase(ctx, head, remote...) == head
	for _, tree := range trees {
		path, rest, _ := strings.Cut(strings.TrimPrefix(tree, "worktree "), "\nHEAD ")
		tip, _, _ := strings.Cut(rest, "\n")
		if strings.Trim(tip, "0") == "" || tip == head {
			continue
		}
		commits, err := repo.Log(ctx, tip, known...)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(commits, func(c code.Commit) bool { return slices.Contains(c.Items, held.Item.ID()) }) {
			return ambiguous(w.Repo.Root, path)
		}
		if !slices.ContainsFunc(commits, func(c code.Commit) bool { return len(c.Items) == 0 }) {
			continue
		}
		files, err := repo.Diff(ctx, repo.MergeBase(ctx, tip, known...), tip, false)
		if err != nil {
			return err
		}
		if idle || slices.ContainsFunc(files, func(f lease.FileChange) bool { return lease.Covers(held.Item.WorkItem.Paths, f.Path) }) {
			return ambiguous(w.Repo.Root, path)
		}
	}
	return nil
}
