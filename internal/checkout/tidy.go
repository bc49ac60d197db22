package checkout

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/git"
	"acop/internal/set"
	"acop/lease"
	"acop/verbs"
)

// Leave removes a completed item's files if its branch has all that is in them. The branch stays.
// Files with build output among them stay for the next round, until [Clone.Tidy].
func (d *Dir) Leave(ctx context.Context) error {
	if err := d.load(); err != nil || !d.repo.HasFiles() {
		return err
	}
	status, err := d.repo.Status(ctx, git.Ignored)
	if err != nil {
		return err
	}
	if err := d.checkSaved(ctx, status); err != nil {
		return err
	}
	if len(status.Ignored)+len(status.Changed) > 0 || status.Head != d.state.Head {
		return nil
	}
	// After a kill, the files that are gone must not look like work.
	d.state.Filling, d.state.Partial = &layout{Start: d.state.Start, Head: d.state.Head}, true
	if err := d.save(); err != nil {
		return err
	}
	if err := d.dropFiles(); err != nil {
		return err
	}
	d.state.Filling, d.state.Partial = nil, false
	return d.save()
}

// checkSaved refuses files with anything among them that is not committed, ignored or generated.
func (d *Dir) checkSaved(ctx context.Context, status *git.Status) error {
	kept := fmt.Errorf("%s is kept: it holds something that is not committed on its branch", d.Path)
	untouched, _, err := d.sortGenerated()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(d.state.Precious, func(path string) bool { return exists(d.path(path)) }) {
		return fmt.Errorf(
			"%s is kept: its item had no code, and git ignores %s there",
			d.Path,
			listed(d.state.Precious),
		)
	}
	isGenerated := set.Of(untouched)
	if slices.ContainsFunc(status.Paths(), func(path string) bool { return !isGenerated[path] }) {
		return kept
	}
	// A submodule's repository goes with the directory's.
	submodules, err := d.repo.SubmodulePaths(ctx)
	if err != nil {
		return err
	}
	for _, path := range submodules {
		unpushed, err := git.HasUnpushedCommits(ctx, d.path(path), false)
		if err != nil {
			return err
		}
		if unpushed {
			return kept
		}
	}
	return nil
}

// Tidy removes the directories, branches and local refs of landed and cancelled work, with those of its earlier rounds.
// It goes by the last state of the board that this clone saw. Work that the board does not record is never removed:
// the warnings name it.
func (c Clone) Tidy(ctx context.Context) (warnings []string) {
	if c.Repo == nil {
		return nil
	}
	warnings, err := c.tidy(ctx)
	if err != nil {
		warnings = append(warnings, "the worktrees of finished work were not removed: "+err.Error())
	}
	return warnings
}

func (c Clone) tidy(ctx context.Context) (warnings []string, err error) {
	if c.Repo, err = c.Repo.Clone(ctx); err != nil {
		return nil, err
	}
	expireSpares(c.Repo)
	if err := sweepLinkedScratch(ctx, c.Repo); err != nil {
		return nil, err
	}
	refs, err := c.Repo.Refs(ctx, startPrefix, branchPrefix, linkedCheckpointPrefix, linkedMovingPrefix,
		"refs/heads/work/", "refs/heads/review/")
	if err != nil {
		return nil, err
	}
	ids, err := c.itemsHere(refs)
	if len(ids) == 0 || err != nil {
		return nil, err
	}
	traced, err := verbs.Trace.Call(ctx, c.Board, verbs.TraceRequest{IDs: ids, Cached: true})
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(traced.Items)) {
		status := traced.Items[id].Item.Status()
		if status != lease.Consumed && status != lease.Cancelled {
			continue
		}
		more, err := c.retire(ctx, id, status, refs)
		if warnings = append(warnings, more...); err != nil {
			warnings = append(warnings, err.Error())
		}
	}
	return warnings, nil
}

// itemsHere lists the items of which this clone has a directory or a ref.
func (c Clone) itemsHere(refs map[string]string) ([]string, error) {
	ids := set.Set[string]{}
	for ref := range refs {
		if !strings.HasPrefix(ref, "refs/heads/work/") {
			ids.Add(path.Base(ref))
		}
	}
	names, err := c.Repo.Borrowers()
	for _, name := range names {
		d := newDir(c.Repo, name, "", "")
		if err := d.load(); err != nil {
			return nil, err
		}
		if d.state.Item != "" {
			ids.Add(d.state.Item)
		}
	}
	return slices.Sorted(maps.Keys(ids)), err
}

// retire removes what this clone has of one finished item. Its refs go last, so that the next Tidy finds what is left.
func (c Clone) retire(
	ctx context.Context, id string, status lease.Status, refs map[string]string,
) (warnings []string, err error) {
	names, recorded, err := c.recordedRounds(ctx, id)
	if err != nil {
		return nil, err
	}
	if status == lease.Cancelled {
		if err := c.keepNewest(ctx, names[len(names)-1], recorded); err != nil {
			return nil, err
		}
	}
	var dirs []*Dir
	var doomed []git.RefUpdate
	for _, name := range names {
		dirs = append(dirs, reviewDir(c.Repo, name))
		for _, prefix := range []string{startPrefix, branchPrefix, linkedCheckpointPrefix, linkedMovingPrefix} {
			if tip := refs[prefix+name]; tip != "" {
				doomed = append(doomed, git.RefUpdate{Ref: prefix + name})
			}
		}
		if start := refs[startPrefix+name]; start != "" {
			recorded = append(recorded, start)
		}
	}
	work := workDir(c.Repo, names[len(names)-1])
	work.wasLinked = len(doomed) > 0 && !exists(work.repo.GitDir) && refs[branchPrefix+work.name] == ""
	for _, d := range append(dirs, work) {
		gone, err := d.remove(ctx, recorded)
		if warnings = append(warnings, d.Warnings...); !gone || err != nil {
			return warnings, err
		}
		tip := refs["refs/heads/"+d.Branch]
		ownsBranch := refs[branchPrefix+d.name] != "" || d.wasLinked
		if tip == "" || !ownsBranch {
			continue
		}
		if removable, err := d.mayDeleteBranch(ctx, tip, recorded); !removable || err != nil {
			return warnings, err
		}
		doomed = append(doomed, git.RefUpdate{Ref: "refs/heads/" + d.Branch, Old: tip})
	}
	return warnings, c.Repo.UpdateRefs(ctx, doomed...)
}

// keepNewest keeps the last completion of cancelled work. The board only names it, so this may be its only copy.
func (c Clone) keepNewest(ctx context.Context, name string, recorded []string) error {
	present, err := c.Repo.Present(ctx, recorded)
	if len(present) == 0 || err != nil {
		return err
	}
	return c.Repo.UpdateRefs(ctx, git.RefUpdate{Ref: keptRef(name, present[0]), New: present[0]})
}

// recordedRounds returns the file names of an item's rounds, newest first, and the commits that the board has of them.
func (c Clone) recordedRounds(ctx context.Context, id string) (names, commits []string, err error) {
	for id != "" && !slices.Contains(names, board.FileName(id)) {
		round, err := verbs.ShowSeen(ctx, c.Board, id)
		if err != nil {
			return nil, nil, err
		}
		if round.Completion != nil && round.Completion.Change != nil {
			commits = append(commits, round.Completion.Change.Commit)
		}
		names, id = append(names, board.FileName(id)), round.Supersedes
	}
	return names, commits, nil
}

// isRecorded reports whether one of the recorded commits leads to a commit.
func (d *Dir) isRecorded(ctx context.Context, commit string, recorded []string) (bool, error) {
	if slices.Contains(recorded, commit) {
		return true, nil
	}
	for _, tip := range recorded {
		if found, err := d.clone.IsAncestor(ctx, commit, tip); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

func (d *Dir) mayDeleteBranch(ctx context.Context, tip string, recorded []string) (bool, error) {
	if inUse, err := d.clone.IsCheckedOutAnywhere(ctx, d.Branch); inUse || err != nil {
		return false, err
	}
	known, err := d.isRecorded(ctx, tip, recorded)
	if !known && err == nil {
		err = fmt.Errorf("the branch %s is kept: it has commits that the board does not record", d.Branch)
	}
	return known, err
}

// remove deletes the directory and its repository, unless a process is in it or it holds something uncommitted.
func (d *Dir) remove(ctx context.Context, recorded []string) (gone bool, err error) {
	if here, err := os.Getwd(); err == nil &&
		strings.HasPrefix(here+string(os.PathSeparator), d.Path+string(os.PathSeparator)) {
		return false, nil
	}
	if !exists(d.repo.GitDir) {
		return d.removeLinkedWorktree(ctx)
	}
	defer d.Close()
	if free, err := d.tryAcquire(); !free || err != nil {
		return false, err
	}
	if d.state.Start != "" && d.state.Filling == nil {
		if err := d.keepUnrecorded(ctx, recorded); err != nil {
			return false, err
		}
	}
	if d.exists() {
		if err := removeAll(d.Path); err != nil {
			return false, err
		}
	}
	return true, removeAll(d.repo.GitDir)
}

// keepUnrecorded sees to it that removing the repository loses no work.
func (d *Dir) keepUnrecorded(ctx context.Context, recorded []string) error {
	if d.repo.HasFiles() {
		if err := d.recoverWriting(ctx); err != nil {
			return err
		}
		status, err := d.repo.Status(ctx, git.Untracked)
		if err != nil {
			return err
		}
		if err := d.checkSaved(ctx, status); err != nil {
			return err
		}
	} else if slices.Contains(recorded, d.state.Head) {
		return nil // Leave found nothing more there.
	}
	known, err := d.clone.Present(ctx, recorded)
	if err != nil {
		return err
	}
	head, err := d.repo.WithoutFiles().Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	strays, err := d.strays(ctx, []string{head}, known...)
	if err != nil {
		return err
	}
	for _, commit := range strays {
		if err := d.keep(ctx, commit, "commits that the board does not record"); err != nil {
			return err
		}
	}
	return nil
}
