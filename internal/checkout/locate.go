package checkout

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"acop/internal/git"
	"acop/lease"
	"acop/verbs"
)

const nameDirectory = "call again with directory set to the worktree that holds your work"

// Locate returns the checkout of a caller who may work elsewhere than in own: that of the directory, or else of the
// roots, or else own.
// Unless own is nil, it is a worktree of the same repository.
func Locate(ctx context.Context, own *git.Repo, directory string, roots []string) (*git.Repo, error) {
	if directory != "" {
		if own != nil && !filepath.IsAbs(directory) {
			directory = filepath.Join(own.Root, directory)
		}
		repo, err := git.Discover(ctx, directory)
		if err != nil || (own != nil && !sameDirectory(own.CloneDir(), repo.CloneDir())) {
			return nil, lease.Invalid("directory", "%s is not in a worktree of the repository that this server serves", directory).
				Hint(nameDirectory)
		}
		return repo, nil
	}
	var found *git.Repo
	foreign := false
	for _, root := range roots {
		switch repo, err := git.Discover(ctx, root); {
		case err != nil: // A root need not be a repository.
		case own != nil && !sameDirectory(own.CloneDir(), repo.CloneDir()):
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
		return nil, lease.Invalid("directory", "is needed: the client's roots are in another repository than %s", own.Root).
			Hint(nameDirectory)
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
func (w Workspace) checkNotElsewhere(ctx context.Context, held *verbs.HeldResult, head string) error {
	if w.Repo.IsBorrower() {
		return nil
	}
	if d, err := w.dirOfItem(ctx, held); err != nil {
		return err
	} else if d != nil && d.repo.HasFiles() {
		return ambiguous(w.Repo.Root, d.Path)
	}
	worktrees, err := w.Repo.Worktrees(ctx)
	if err != nil || len(worktrees) < 2 {
		return err
	}
	branches, err := KnownBranches(ctx, w.Repo)
	if err != nil {
		return err
	}
	known := slices.DeleteFunc(
		[]string{branches.Tips[branches.Main], head},
		func(commit string) bool { return commit == "" },
	)
	onMain, err := w.isChain(ctx, head, branches.Tips[branches.Main])
	if err != nil {
		return err
	}
	idle := onMain || head == held.Grant.StartCommit
	for _, worktree := range worktrees {
		if worktree.Head == "" || worktree.Head == head {
			continue
		}
		if found, err := w.mayBeTheWork(ctx, held.Item, worktree.Head, known, idle); err != nil {
			return err
		} else if found {
			return ambiguous(w.Repo.Root, worktree.Path)
		}
	}
	return nil
}

func (w Workspace) mayBeTheWork(
	ctx context.Context,
	item *lease.Item,
	tip string,
	known []string,
	idle bool,
) (bool, error) {
	commits, err := w.Repo.Log(ctx, tip, known...)
	if err != nil {
		return false, err
	}
	unnamed := false
	for _, commit := range commits {
		named := ItemsNamed(commit.Message)
		if slices.Contains(named, item.ID()) {
			return true, nil
		}
		unnamed = unnamed || len(named) == 0
	}
	if !unnamed || idle {
		return unnamed, nil
	}
	fork, err := w.Repo.MergeBase(ctx, tip, known...)
	if err != nil {
		return false, err
	}
	files, err := w.Repo.Diff(ctx, fork, tip, false)
	isOwned := func(file lease.FileChange) bool { return lease.Covers(item.WorkItem.Paths, file.Path) }
	return slices.ContainsFunc(files, isOwned), err
}
