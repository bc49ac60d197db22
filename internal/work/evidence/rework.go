package evidence

import (
	"context"

	"acop/internal/engine"
	"acop/internal/work/code"
	"acop/lease"
)

// checkReworked refuses the very change that was sent back. It compares with that change,
// not with where the run began, so a resumed run that finds its work done passes.
func (w Workspace) checkReworked(ctx context.Context, held *engine.HeldResult, change *lease.Change) error {
	earlier := held.Earlier
	if !w.Unattended || change == nil || earlier == nil || earlier.Base == earlier.Commit || !w.repeats(ctx, earlier, change) {
		return nil
	}
	return lease.Errorf(lease.CodeValidationRequired, "the code is still exactly that of %s, which was sent back", held.Item.Supersedes).
		Hint("change what the reason asks for, and commit").About(held.Item.ID())
}

func (w Workspace) repeats(ctx context.Context, earlier, change *lease.Change) bool {
	if change.Commit == earlier.Commit || (earlier.Omitted == 0 && code.Digest(earlier.Files) == code.Digest(change.Files)) {
		return true
	}
	if change.Base == change.Commit {
		return false
	}
	// The branch may have moved under the same change.
	merger := code.Repo{Repo: w.Repo}.Merger()
	defer merger.Close()
	carried, err := merger.Apply(ctx, earlier.Base, earlier.Commit, change.Base)
	if err != nil || len(carried.Conflicts) > 0 {
		return false
	}
	trees, err := merger.Trees(ctx, change.Commit)
	return err == nil && trees[0] == carried.Tree
}
