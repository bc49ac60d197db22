package worktree

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
)

// The refs that a clone keeps for an item are under these prefixes, by the item's file name.
const (
	startPrefix      = "refs/acop/start/"
	checkpointPrefix = "refs/acop/checkpoint/"
	keptPrefix       = "refs/acop/kept/"
	movingPrefix     = "refs/acop/moving/"
	reviewPrefix     = "refs/heads/review/"
)

// Leave removes a completed item's worktree if acop made it and its branch has all that is in it. The branch stays.
// One with build output stays for the next round, until [Trees.Tidy].
func (t *Tree) Leave(ctx context.Context) error {
	if !t.IsOwn() {
		return nil
	}
	// The work may have landed meanwhile, and been tidied away.
	if err := t.leave(ctx); t.has("") {
		return err
	}
	return nil
}

func (t *Tree) leave(ctx context.Context) error {
	if err := t.checkSaved(ctx); err != nil {
		return err
	}
	if output, err := t.git(ctx, "ls-files", "--others", "--directory", "--no-empty-directory"); err != nil || output != "" {
		return err
	}
	return t.remove(ctx)
}

func (t *Tree) remove(ctx context.Context) error {
	return exclusively(ctx, t.repo, func() error { return t.manage(ctx, "remove", "--force", t.Path) })
}

// checkSaved refuses a worktree with anything that is not committed on a branch, ignored, or made by set-up.
func (t *Tree) checkSaved(ctx context.Context) error {
	kept := fmt.Errorf("%s is kept: it holds something that is not committed on its branch", t.Path)
	found, err := t.git(ctx, "rev-parse", "--absolute-git-dir", "--symbolic-full-name", "HEAD")
	dir, head, _ := strings.Cut(found, "\n")
	if err != nil || head == "HEAD" {
		return kept
	}
	if changed, err := t.changed(ctx); changed || err != nil {
		return kept
	}
	if added, err := t.untracked(ctx, dir); len(added) > 0 || err != nil {
		return kept
	}
	if !t.has(".gitmodules") {
		return nil
	}
	// A submodule's repository goes with the worktree.
	own, err := t.git(ctx, "submodule", "--quiet", "foreach", "--recursive", "git rev-list -1 HEAD --branches --not --remotes --tags")
	if own != "" || err != nil {
		return kept
	}
	return nil
}

// Tidy removes the worktrees, branches and local refs of landed and cancelled work, with those of its earlier rounds.
// It looks at the given items and at those that this clone's refs name, in the last state of the board that it saw.
// Work that the board does not record is never removed: the warnings name it.
func (ts Trees) Tidy(ctx context.Context, ids ...string) (warnings []string) {
	if ts.Repo.Repo == nil {
		return nil
	}
	listed, err := ts.Repo.Git(ctx, "for-each-ref", "--format=%(refname) %(objectname)",
		startPrefix, checkpointPrefix, keptPrefix, movingPrefix, reviewPrefix, "refs/heads/work/")
	refs, names := map[string]string{}, set.Of(slices.Clone(ids))
	for line := range strings.Lines(listed) {
		ref, tip, _ := strings.Cut(strings.TrimSpace(line), " ")
		if refs[ref] = tip; strings.HasPrefix(ref, startPrefix) || strings.HasPrefix(ref, reviewPrefix) {
			names[filepath.Base(ref)] = true
		}
	}
	if err != nil || len(refs) == 0 {
		return nil
	}
	traced, err := engine.Trace.Call(ctx, ts.Board, engine.TraceRequest{IDs: slices.Sorted(maps.Keys(names)), Cached: true})
	if err != nil {
		return []string{"the worktrees of finished work were not removed: " + err.Error()}
	}
	for _, id := range slices.Sorted(maps.Keys(traced.Items)) {
		if status := traced.Items[id].Item.Status(); status == lease.Consumed || status == lease.Cancelled {
			if err := ts.retire(ctx, id, refs); err != nil {
				warnings = append(warnings, err.Error())
			}
		}
	}
	return warnings
}

// retire removes what this clone has of one finished item. Its start refs go last, so that the next Tidy finds what is left.
func (ts Trees) retire(ctx context.Context, id string, refs map[string]string) error {
	var names, recorded, doomed []string
	for id != "" && !slices.Contains(names, board.FileName(id)) {
		round, err := engine.ShowSeen(ctx, ts.Board, id)
		if err != nil {
			return err
		}
		if round.Completion != nil && round.Completion.Change != nil {
			recorded = append(recorded, round.Completion.Change.Commit)
		}
		if round.Checkpoint != nil {
			recorded = append(recorded, round.Checkpoint.Commit)
		}
		names = append(names, board.FileName(id))
		for ref, tip := range refs {
			switch name := board.FileName(id); {
			case ref == startRef(id), ref == checkpointRef(id), ref == movingPrefix+name:
				recorded, doomed = append(recorded, tip), append(doomed, ref)
			case strings.HasPrefix(ref, keptPrefix+name+"/"):
				doomed = append(doomed, ref)
			}
		}
		id = round.Supersedes
	}
	var trees []*Tree
	for _, name := range names {
		trees = append(trees, &Tree{Path: filepath.Join(home(ts.Repo), name+".review"), Branch: "review/" + name, repo: ts.Repo})
	}
	first := names[len(names)-1]
	trees = append(trees, &Tree{Path: filepath.Join(home(ts.Repo), first), Branch: "work/" + first, repo: ts.Repo})
	for _, t := range trees {
		if tip := refs["refs/heads/"+t.Branch]; tip != "" {
			if gone, err := t.removeWithBranch(ctx, tip, recorded); !gone {
				return err
			}
		}
	}
	var script strings.Builder
	for _, ref := range doomed {
		script.WriteString("delete " + ref + "\n")
	}
	_, err := ts.Repo.Pipe(ctx, strings.NewReader(script.String()), "update-ref", "--stdin")
	return err
}

// removeWithBranch leaves alone a branch that a person has checked out, and the worktree that the caller is in.
func (t *Tree) removeWithBranch(ctx context.Context, tip string, recorded []string) (gone bool, err error) {
	holdsTip := func(commit string) bool { return t.repo.IsAncestor(ctx, tip, commit) }
	if !slices.Contains(recorded, tip) && !slices.ContainsFunc(recorded, holdsTip) {
		return false, fmt.Errorf("the branch %s is kept: it has commits that the board does not record", t.Branch)
	}
	err = exclusively(ctx, t.repo, func() error {
		found, err := t.find(ctx)
		if err != nil || (found && (!t.IsOwn() || t.Path == filepath.Clean(t.repo.Root))) {
			return err
		}
		if found {
			if err := t.checkSaved(ctx); err != nil {
				return err
			}
		}
		// With no directory there may still be git's record of one.
		if found || !t.has("") {
			if err := t.manage(ctx, "remove", "--force", t.Path); err != nil && found {
				return err
			}
		}
		_, err = t.repo.Git(ctx, "update-ref", "-d", "refs/heads/"+t.Branch, tip)
		gone = err == nil
		return err
	})
	return gone, err
}
