package checkout

import (
	"context"

	"acop/internal/git"
	"acop/lease"
	"acop/verbs"
)

// checkReworked refuses the very change that was sent back. It compares with that change,
// not with where the run began, so a resumed run that finds its work done passes.
func (w Workspace) checkReworked(ctx context.Context, held *verbs.HeldResult, change *lease.Change) error {
	if !w.Unattended || !change.HasCode() || !held.Earlier.HasCode() {
		return nil
	}
	// The check may have failed for a cause outside the code, and landing runs it again.
	// A conflict may have gone with the work that caused it, or with a new attribute.
	if held.EarlierCause == lease.CauseCheck || held.EarlierCause == lease.CauseConflict {
		return nil
	}
	merger := w.Repo.Merger()
	defer merger.Close()
	same, err := isSameChange(ctx, w.Repo, merger, held.Earlier, change.Base, change.Commit)
	if !same || err != nil {
		return err
	}
	return unfinished("the code is still exactly that of %s, which was sent back", held.Item.Supersedes).
		Hint("change what the reason asks for, and commit").About(held.Item.ID())
}

// isSameChange reports whether base..commit is a recorded change, or a clean copy of it on another base.
func isSameChange(
	ctx context.Context, repo *git.Repo, merger *git.Merger, recorded *lease.Change, base, commit string,
) (bool, error) {
	files, err := repo.Diff(ctx, base, commit, false)
	if err != nil {
		return false, err
	}
	if recorded.Omitted == 0 && Digest(recorded.Files) == Digest(files) {
		return true, nil
	}
	trees, err := merger.Trees(ctx, commit, recorded.Base, recorded.Commit, base)
	if err != nil || trees[1] == "" || trees[2] == "" {
		return false, err
	}
	carried, err := merger.Apply(ctx, recorded.Base, recorded.Commit, base)
	return len(carried.Conflicts) == 0 && carried.Tree == trees[0], err
}
