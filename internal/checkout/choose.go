package checkout

import (
	"context"

	"acop/internal/git"
	"acop/lease"
	"acop/verbs"
)

// choose decides what a directory is to hold. nil says that it holds the right work already.
func (c Clone) choose(ctx context.Context, d *Dir, start *Start, id string, latest *verbs.ShowResult) (*layout, error) {
	here, err := d.current(ctx)
	if err != nil {
		return nil, err
	}
	work, err := c.newestWork(ctx, d, here, id, latest)
	if err != nil {
		return nil, err
	}
	if work == nil || here == nil || *work != *here {
		d.state.Finished = nil
	}
	if work == nil {
		return &layout{Start: start.Commit, Head: start.Commit}, nil
	}
	if work != here && here != nil && here.hasWork() && *here != *work {
		if err := d.keepUnless(ctx, here, work.Head, "other work than the item's newest"); err != nil {
			return nil, err
		}
	}
	if work.Start == "" {
		// A checkpoint from a person's own checkout does not say where it began.
		if work.Start, err = c.Repo.MergeBase(ctx, work.Head, start.Commit); err != nil {
			return nil, err
		}
	}
	moves, err := c.needsNewStart(ctx, d, work, start, id, latest)
	if err != nil {
		return nil, err
	}
	if moves {
		carried, err := d.carry(ctx, work, start.Commit)
		if err != nil || d.state.Item != id || d.state.Finished == nil || carried.Saved == "" {
			return carried, err
		}
		// Finished work meets its conflict at landing, where it gets a place. Resolved here, it could conflict again.
		conflicting, err := d.clone.Resolve(ctx, carried.Saved+"^2")
		if err != nil || conflicting == "" {
			return carried, err
		}
	}
	if here != nil && *here == *work && d.state.Filling == nil && d.repo.HasFiles() {
		return nil, nil
	}
	return work, nil
}

// newestWork chooses between what the directory holds, a checkpoint, the round before, and the clone's branch.
func (c Clone) newestWork(
	ctx context.Context,
	d *Dir,
	here *layout,
	id string,
	latest *verbs.ShowResult,
) (*layout, error) {
	here, err := d.withPersonsCommits(ctx, here)
	if err != nil {
		return nil, err
	}
	err = c.fetch(ctx, latest)
	if lease.HasCode(err, lease.CodeRecordNotFound) {
		d.note("The earlier work cannot be fetched, and is left out: %v.", err)
		return here, nil
	}
	if err != nil {
		return nil, err
	}
	if saved := latest.Checkpoint; saved != nil {
		d.note("%s", saved.Describe())
		further, err := d.wentFurther(ctx, here, saved)
		if further || err != nil {
			return here, err
		}
		work := &layout{Start: saved.Base, Head: saved.Commit, Saved: saved.Saved}
		return work, d.rememberCheckpoint(saved.Tip())
	}
	if !hasCode(latest.Completion) || (here != nil && d.state.Item == id) {
		return here, nil
	}
	d.note("This worktree carries on from the change of %s.", latest.WorkItem.ID)
	earlier := latest.Completion.Change
	if here != nil && here.Start == earlier.Base {
		same, err := c.Repo.IsAncestor(ctx, earlier.Commit, here.Head)
		if same || err != nil {
			return here, err
		}
	}
	return &layout{Start: earlier.Base, Head: earlier.Commit}, nil
}

// wentFurther reports whether the directory has carried on from a checkpoint, which is then no news to it.
func (d *Dir) wentFurther(ctx context.Context, here *layout, saved *lease.Checkpoint) (bool, error) {
	if here == nil {
		return false, nil
	}
	known, err := d.knowsCheckpoint(saved.Tip())
	if known || err != nil {
		return known, err
	}
	return d.clone.IsAncestor(ctx, saved.Tip(), here.Head)
}

// withPersonsCommits takes in what a person has added to acop's branch in the clone.
func (d *Dir) withPersonsCommits(ctx context.Context, here *layout) (*layout, error) {
	branch, err := d.cloneBranch(ctx)
	if err != nil || branch.tip == "" || branch.tip == branch.placed {
		return here, err
	}
	if branch.isPersons() {
		d.warn(
			"acop did not make the branch %s of this clone, so it leaves that alone and uses none of its commits",
			d.Branch,
		)
		return here, nil
	}
	if here == nil || here.Head != branch.placed || here.Saved != "" || here.Busy {
		d.warn("the branch %s was changed both in the clone and in %s; acop leaves the clone's alone", d.Branch, d.Path)
		return here, nil
	}
	err = d.clone.UpdateRefs(ctx, git.RefUpdate{Ref: branchPrefix + d.name, New: branch.tip})
	if err != nil {
		return nil, err
	}
	measured, err := d.measure(ctx, branch.tip, "")
	if err != nil {
		return nil, err
	}
	return &layout{Start: measured.start, Head: measured.commit}, nil
}

// needsNewStart says when work moves. Work that is merely resumed stays where it is, with its commits as they were.
func (c Clone) needsNewStart(
	ctx context.Context, d *Dir, work *layout, start *Start, id string, latest *verbs.ShowResult,
) (bool, error) {
	if work.Start == start.Commit || work.Busy {
		return false, nil
	}
	newRound := latest.Checkpoint == nil && hasCode(latest.Completion) && d.state.Item != id
	if newRound || !work.hasWork() {
		return true, nil
	}
	return c.holdsStaleUpstream(ctx, work.Start, start.Tip)
}

// current describes what the directory holds, or returns nil if it never held anything.
func (d *Dir) current(ctx context.Context) (*layout, error) {
	if d.state.Filling != nil || !d.exists() {
		return d.state.Filling, nil
	}
	return d.snapshot(ctx, false)
}

// keepUnless keeps what a directory held, unless a commit that stays has all of it.
func (d *Dir) keepUnless(ctx context.Context, held *layout, stays, what string) error {
	if held.Saved != "" {
		return d.keep(ctx, held.Saved, what)
	}
	contained, err := d.clone.IsAncestor(ctx, held.Head, stays)
	if contained || err != nil {
		return err
	}
	return d.keep(ctx, held.Head, what)
}
