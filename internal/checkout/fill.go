package checkout

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"acop/internal/git"
)

// layout is what a directory holds, or is to hold. The clone has all of its commits.
type layout struct {
	// Start is where the item's own change begins, and Head is the commit on the branch.
	Start string `json:"start"`
	Head  string `json:"head"`
	// Saved is a child of Head with what is not committed. A second parent is a change that stopped at a conflict.
	Saved string `json:"saved,omitempty"`
	// Busy says that a rebase or the like is open, which only this directory can carry on.
	Busy bool `json:"-"`
}

func (l *layout) hasWork() bool { return l.Head != l.Start || l.Saved != "" || l.Busy }

// fill brings the files to a layout, whatever they held. The layout is recorded first, so that the next call can begin
// again after a kill. Set-up runs before the work is there: that shows what it writes whatever the work is.
func (d *Dir) fill(ctx context.Context, next *layout, supervise Supervisor) error {
	d.state.Filling = next
	if err := d.save(); err != nil {
		return err
	}
	if err := d.clear(ctx, next.Start); err != nil {
		return err
	}
	if err := d.setUp(ctx, supervise); err != nil {
		return err
	}
	if err := d.bringWork(ctx, next); err != nil {
		return err
	}
	if d.Branch == "work/"+d.name {
		if _, err := d.share(ctx, next.Start, next.Head); err != nil {
			return err
		}
	}
	d.state.Filling, d.state.Start, d.state.Head = nil, next.Start, next.Head
	if err := d.save(); err != nil {
		return err
	}
	if !next.hasWork() {
		return nil
	}
	return d.resume(ctx, supervise)
}

// clear leaves the files of a commit, and what git ignores.
func (d *Dir) clear(ctx context.Context, commit string) error {
	if d.state.Partial {
		if err := removeAll(d.Path); err != nil {
			return err
		}
	}
	fresh := !d.repo.HasFiles()
	if fresh {
		d.state.Generated = nil
	}
	d.state.Setup, d.state.SetupInputs, d.state.Conflicts, d.state.SetupEdits = "", "", nil, nil
	if err := errors.Join(d.attach(), d.repo.AbandonOperation(), d.excludeGenerated()); err != nil {
		return err
	}
	var err error
	if fresh {
		err = d.checkOutFirst(ctx, commit)
	} else {
		err = d.repo.CheckOut(ctx, d.Branch, commit, false)
	}
	if err != nil {
		return err
	}
	err = d.repo.PostCheckout(ctx, commit)
	if refusal, ok := errors.AsType[*git.HookRefusal](err); ok {
		d.warn("the post-checkout hook failed in %s: %s", d.Path, refusal.Output)
	} else if err != nil {
		return err
	}
	if !fresh {
		if err := d.repo.RemoveUntracked(ctx); err != nil {
			return err
		}
	}
	d.updateSubmodules(ctx)
	return nil
}

// attach has the directory lead to its repository, also if a command has put another one in its place.
func (d *Dir) attach() error {
	if isDir(d.path(".git")) {
		if err := d.keepRepository("."); err != nil {
			return err
		}
	}
	return d.repo.Attach()
}

func (d *Dir) updateSubmodules(ctx context.Context) {
	if !d.repo.HasSubmodules() {
		return
	}
	if err := d.repo.UpdateSubmodules(ctx); err != nil {
		d.warn("the submodules of %s are not all checked out: %v", d.Path, err)
	}
}

// bringWork takes the files from a layout's start to the whole of it.
func (d *Dir) bringWork(ctx context.Context, next *layout) error {
	if !next.hasWork() {
		return nil
	}
	if err := d.repo.CheckOut(ctx, d.Branch, next.Head, false); err != nil {
		return err
	}
	if next.Saved != "" {
		conflicting, err := d.clone.Resolve(ctx, next.Saved+"^2")
		if err != nil {
			return err
		}
		if conflicting != "" {
			if err := d.repo.PickUncommitted(ctx, conflicting); err != nil {
				return err
			}
		}
		if err := d.repo.PutFiles(ctx, next.Saved); err != nil {
			return err
		}
	}
	d.updateSubmodules(ctx)
	if d.setupCommand() == "" {
		return nil
	}
	// The work may have brought another manifest, and has undone what set-up wrote to tracked files.
	files, err := d.clone.Diff(ctx, next.Start, cmp.Or(next.Saved, next.Head), true)
	d.state.SetupInputs = setupInputs(d.setupCommand(), files)
	for _, file := range d.state.Generated {
		if !file.Untracked {
			d.state.Setup = ""
		}
	}
	if d.state.SetupInputs != "" {
		d.state.Setup = ""
	}
	return err
}

// resume gets a directory that holds work ready for a command.
func (d *Dir) resume(ctx context.Context, supervise Supervisor) error {
	if err := d.attach(); err != nil {
		return err
	}
	operation, err := d.repo.OpenOperation()
	if err != nil {
		return err
	}
	if err := d.Include(ctx); err != nil {
		return err
	}
	if d.state.Run != nil {
		if err := d.takeSlot(); err != nil {
			return err
		}
	}
	if operation == "" {
		if d.state.Setup == d.setupCommand() {
			return nil
		}
		// Set-up then runs once the work is finished.
		if marked, err := d.markedFiles(ctx); len(marked) > 0 || err != nil {
			return err
		}
		err := d.setUpAfterWork(ctx, supervise)
		if _, failed := errors.AsType[*SetupError](err); !failed {
			return err
		}
		// It passed before the work came, and only the command can mend the work.
		d.note("The work that is here breaks the set-up command `%s`. Mend that too.", d.setupCommand())
		d.state.Setup = ""
		return d.save()
	}
	// Set-up would fail on the markers.
	if !operation.EndsWithCommit() {
		d.note("A %s is open here. Finish it or abort it.", operation)
	}
	status, err := d.repo.Status(ctx, git.Tracked)
	if err != nil {
		return err
	}
	var conflicts []string
	for _, changed := range status.Changed {
		if changed.Conflict != "" {
			conflicts = append(conflicts, changed.Path)
		}
	}
	if len(conflicts) == 0 {
		return nil
	}
	d.note("The work conflicts with what the branch has now. Resolve the conflicts and commit: %s", listed(conflicts))
	d.state.Conflicts = conflicts
	return d.save()
}

// carry returns the layout that has the same work above another start, as one commit. A conflict is left in the files.
func (d *Dir) carry(ctx context.Context, work *layout, start string) (*layout, error) {
	next := &layout{Start: start, Head: start}
	if !work.hasWork() {
		return next, nil
	}
	end := work.Head
	if work.Saved != "" {
		end = work.Saved
	}
	merger := d.clone.Merger()
	defer merger.Close()
	trees, err := merger.Trees(ctx, end)
	if err != nil {
		return nil, err
	}
	merged, err := merger.Apply(ctx, work.Start, end, start)
	if err != nil {
		return nil, err
	}
	commits, err := d.clone.Log(ctx, work.Head, work.Start)
	if err != nil {
		return nil, err
	}
	whole := d.summary(commits, "")
	// What no hook has seen stays uncommitted.
	saved := git.NewCommit{Tree: merged.Tree, Parents: []string{start}, Message: savedMessage}
	switch {
	case len(merged.Conflicts) > 0:
		whole.Tree, whole.Parents = trees[0], []string{work.Start}
		conflicting, err := d.clone.CommitTree(ctx, whole)
		if err != nil {
			return nil, err
		}
		saved.Parents = append(saved.Parents, conflicting)
	case work.Saved == "":
		whole.Tree, whole.Parents = merged.Tree, []string{start}
		next.Head, err = d.clone.CommitTree(ctx, whole)
		return next, err
	}
	next.Saved, err = d.clone.CommitTree(ctx, saved)
	return next, err
}

// summary words one commit that stands for several, given newest first. The first author stays the author.
func (d *Dir) summary(commits []git.Commit, subject string) git.NewCommit {
	whole := git.NewCommit{Sign: true}
	var messages, trailers []string
	for _, commit := range slices.Backward(commits) {
		if len(commit.Parents) > 1 {
			continue
		}
		if whole.Author == "" {
			whole.Author, whole.Date, subject = commit.Author, commit.Date, firstLine(commit.Message)
		}
		if commit.Author != whole.Author {
			trailers = append(trailers, "Co-authored-by: "+commit.Author)
		}
		messages = append(messages, commit.Message)
	}
	if subject == "" {
		subject = "Carry the work of " + d.name
	}
	if d.state.Item != "" {
		trailers = append(trailers, TrailerFor(d.state.Item))
	}
	whole.Message = JoinMessages(subject, messages, trailers...)
	return whole
}

// CatchUp carries the work onto a newer start, and reports whether it did. A conflict is left in the files.
func (d *Dir) CatchUp(ctx context.Context, start string, supervise Supervisor) (bool, error) {
	work, err := d.snapshot(ctx, false)
	if err != nil || work.Busy {
		return false, err
	}
	next, err := d.carry(ctx, work, start)
	if err != nil {
		return false, err
	}
	return true, d.fill(ctx, next, supervise)
}
