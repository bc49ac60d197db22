package checkout

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acop/internal/git"
)

// The refs that a clone keeps for a directory are under these prefixes, by the directory's name.
const (
	// startPrefix keeps the borrowed commits from a gc in the clone.
	startPrefix = "refs/acop/start/"
	// branchPrefix is where acop last put work/NAME. A branch without it is a person's.
	branchPrefix = "refs/acop/branch/"
	keptPrefix   = "refs/acop/kept/"
)

// cloneBranch is the clone's work/NAME, and where acop last put it.
type cloneBranch struct{ tip, placed string }

func (b cloneBranch) isPersons() bool { return b.tip != "" && b.placed == "" }

func (d *Dir) cloneBranch(ctx context.Context) (cloneBranch, error) {
	refs, err := d.clone.Refs(ctx, "refs/heads/"+d.Branch, branchPrefix+d.name)
	return cloneBranch{tip: refs["refs/heads/"+d.Branch], placed: refs[branchPrefix+d.name]}, err
}

// share brings a commit of the directory to work/NAME in the clone, and reports whether that branch has it now.
// A branch that a person made, has moved or has checked out stays as it is.
func (d *Dir) share(ctx context.Context, start, commit string) (bool, error) {
	if err := d.repo.HandBack(); err != nil {
		return false, err
	}
	branch, err := d.cloneBranch(ctx)
	if err != nil {
		return false, err
	}
	inUse, err := d.clone.IsCheckedOutAnywhere(ctx, d.Branch)
	if err != nil {
		return false, err
	}
	updates := []git.RefUpdate{{Ref: startPrefix + d.name, New: start}}
	moves := !inUse && (branch.tip == "" || branch.tip == branch.placed)
	if moves {
		updates = append(updates,
			git.RefUpdate{Ref: "refs/heads/" + d.Branch, New: commit, Old: branch.tip},
			git.RefUpdate{Ref: branchPrefix + d.name, New: commit})
	}
	return moves || branch.tip == commit, d.clone.UpdateRefs(ctx, updates...)
}

// keep puts a commit where no clean-up removes it, and says so once.
func (d *Dir) keep(ctx context.Context, commit, what string) error {
	if slices.Contains(d.state.Kept, commit) {
		return nil
	}
	if err := d.repo.HandBack(); err != nil {
		return err
	}
	ref := keptRef(d.name, commit)
	if err := d.clone.UpdateRefs(ctx, git.RefUpdate{Ref: ref, New: commit}); err != nil {
		return err
	}
	d.state.Kept = append(d.state.Kept, commit)
	d.warn("%s held %s; it is kept at %s", d.Path, what, ref)
	return nil
}

// strays returns the work on the directory's other branches and in its stash, which none of the known commits leads to.
// It also looks at the commits in more.
func (d *Dir) strays(ctx context.Context, more []string, known ...string) ([]string, error) {
	stashes, err := d.repo.Stashes()
	if err != nil {
		return nil, err
	}
	isEmpty := func(commit string) bool { return commit == "" }
	stashes = slices.DeleteFunc(append(stashes, more...), isEmpty)
	known = slices.DeleteFunc(slices.Concat(known, d.state.Seen, []string{d.state.Start}), isEmpty)
	tips, err := d.repo.WithoutFiles().TipsBeyond(ctx, stashes, known)
	if err == nil || git.Aborted(err) {
		return tips, err
	}
	if err := d.repo.DropBrokenRefs(ctx); err != nil {
		return nil, err
	}
	return d.repo.WithoutFiles().TipsBeyond(ctx, stashes, known)
}

func (d *Dir) keepStrays(ctx context.Context, strays []string) error {
	for _, commit := range strays {
		if err := d.keep(
			ctx,
			commit,
			"work on another branch or in a stash, which is no part of the change",
		); err != nil {
			return err
		}
	}
	return nil
}

// keepRepository moves the git directory of a repository inside this one to where no clean-up removes it.
func (d *Dir) keepRepository(path string) error {
	kept := filepath.Join(d.clone.CommonDir, "acop-kept")
	if err := os.MkdirAll(kept, 0o777); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(kept, d.name+"-")
	if err != nil {
		return err
	}
	from := filepath.Join(d.Path, path)
	if err := os.Rename(filepath.Join(from, ".git"), filepath.Join(dir, ".git")); err != nil {
		return err
	}
	d.warn("%s was a repository of its own; its files are part of the work, and its history is kept in %s",
		strings.TrimPrefix(from, home(d.clone)+string(filepath.Separator)), dir)
	return nil
}

func keptRef(name, commit string) string { return keptPrefix + name + "/" + commit[:12] }
