package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"acop/internal/board"
	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/settings"
	"acop/internal/work/code"
	"acop/lease"
)

// checkpointRef is the last checkpoint of an item that this clone published or took up.
func checkpointRef(id string) string { return checkpointPrefix + board.FileName(id) }

// Checkpoint publishes the commits of the checkout in ts.Repo, if publishing is on, and it is that of the claim's item
// and has anything new. With save it adds what is uncommitted, but only in a worktree that acop made. The lease is renewed too.
func (ts Trees) Checkpoint(ctx context.Context, renewal engine.RenewRequest, save bool) error {
	if file, err := settings.Load(ctx, ts.Repo.Repo); err != nil || file.Publishes(ts.Push) == "" {
		return err
	}
	held, err := engine.Held.Call(ctx, ts.Board, engine.HeldRequest{ClaimRef: renewal.ClaimRef, Cached: true})
	if err != nil {
		return err
	}
	id, last := held.Item.ID(), held.Item.Checkpoint
	next := &lease.Checkpoint{Commit: ts.Repo.Resolve(ctx, "HEAD")}
	assigned := settings.AssignmentOf(ts.Repo.Repo).Item
	if next.Commit == "" || (assigned != id && (assigned != "" || !ts.worksOn(ctx, held, next.Commit))) {
		return nil
	}
	if next.Base = StartOf(ctx, ts.Repo, id, next.Commit); save && assigned == id {
		if next.Saved, err = snapshot(ctx, ts.Repo); err != nil {
			return err
		}
	}
	switch {
	case last == nil && next.Tip() == next.Base:
		return nil
	case last != nil && last.Commit == next.Commit && (!save || assigned != id || last.Saved == next.Saved):
		return nil
	case last != nil && ts.Repo.Resolve(ctx, checkpointRef(id)) != last.Tip() && !ts.Repo.IsAncestor(ctx, last.Commit, next.Commit):
		return errors.New("this checkout lacks the checkpoint of " + last.Worker + ", which acop checkout brings")
	}
	renewal.Ref, renewal.Progress, renewal.Checkpoint = held.Grant.Claim.ID, "", next
	if err := publish.Offer(ctx, ts.Board, ts.Repo.Repo, held.Grant, next.Tip()); err != nil {
		return err
	}
	if _, err := engine.Renew.Call(ctx, ts.Board, renewal); err != nil {
		return err
	}
	_, err = ts.Repo.Git(ctx, "update-ref", checkpointRef(id), next.Tip())
	return err
}

// worksOn reports whether a person's checkout has commits that can only be for this claim.
func (ts Trees) worksOn(ctx context.Context, held *engine.HeldResult, head string) bool {
	start := held.Grant.StartCommit
	if start == "" || start == head || ts.Repo.Resolve(ctx, startRef(held.Item.ID())) != "" || !ts.Repo.IsAncestor(ctx, start, head) {
		return false
	}
	holdings, err := engine.Holdings.Call(ctx, ts.Board, engine.HoldingsRequest{})
	return err == nil && !slices.ContainsFunc(holdings.Live, func(other *lease.Grant) bool {
		return other.Claim.Worker == holdings.Agent && other.Claim.ID != held.Grant.Claim.ID
	})
}

// snapshot returns a commit on top of HEAD with all that is neither committed nor ignored, or "" if there is nothing.
// A change that stopped at a conflict is its second parent. No branch leads to it, and the index stays as it was.
func snapshot(ctx context.Context, here code.Repo) (string, error) {
	var tree string
	err := withAllStaged(ctx, here, func() (err error) {
		tree, err = here.Git(ctx, "write-tree")
		return err
	})
	if err != nil {
		return "", err
	}
	conflicting := here.Resolve(ctx, "CHERRY_PICK_HEAD")
	if committed, err := here.Git(ctx, "rev-parse", "HEAD^{tree}"); err != nil || (committed == tree && conflicting == "") {
		return "", err
	}
	return commitTree(ctx, here, tree, "Save uncommitted changes", "HEAD", conflicting)
}

// withAllStaged calls do while the index has every file that is not ignored, and then puts the index back.
func withAllStaged(ctx context.Context, here code.Repo, do func() error) (err error) {
	index := filepath.Join(here.GitDir, "index")
	staged, err := os.ReadFile(index)
	if err != nil {
		return err
	}
	info, err := os.Stat(index)
	if err != nil {
		return err
	}
	// git tells by the index's age which files it has to read again.
	defer func() {
		err = errors.Join(err, os.WriteFile(index, staged, info.Mode()), os.Chtimes(index, info.ModTime(), info.ModTime()))
	}()
	if _, err := here.Git(ctx, "add", "--all"); err != nil {
		return err
	}
	return do()
}

// restore brings a snapshot's files into a clean checkout of its first parent, and opens its conflict again if it had one.
func restore(ctx context.Context, here code.Repo, saved string) error {
	if conflicting := here.Resolve(ctx, saved+"^2"); conflicting != "" {
		_, err := here.Git(ctx, plainly(here, "cherry-pick", "--no-commit", "--mainline=1", conflicting)...)
		if err != nil && conflicts(ctx, here) == "" {
			return err
		}
		if _, err := here.Git(ctx, plainly(here, "update-ref", "CHERRY_PICK_HEAD", conflicting)...); err != nil {
			return err
		}
	}
	return withAllStaged(ctx, here, func() error {
		_, err := here.Git(ctx, plainly(here, "read-tree", "--reset", "-u", saved)...)
		return err
	})
}

// reset puts the worktree at a commit. What it held beyond that is kept under a ref.
func (t *Tree) reset(ctx context.Context, here code.Repo, id, commit, what string) error {
	left, err := snapshot(ctx, here)
	if err != nil {
		return err
	}
	if head := here.Resolve(ctx, "HEAD"); left == "" && !here.IsAncestor(ctx, head, commit) {
		left = head
	}
	var steps [][]string
	if left != "" {
		kept := keptPrefix + board.FileName(id) + "/" + left[:12]
		t.warn("%s held other work than %s; it is kept at %s", t.Path, what, kept)
		steps = [][]string{{"update-ref", kept, left}, {"add", "--all"}}
	}
	steps = append(steps, []string{"checkout", "--quiet", "--force", "-B", t.Branch, commit})
	for _, step := range steps {
		if _, err := here.Git(ctx, plainly(here, step...)...); err != nil {
			return err
		}
	}
	return nil
}

// resume puts the worktree at a checkpoint.
func (t *Tree) resume(ctx context.Context, here code.Repo, id string, saved *lease.Checkpoint) error {
	if err := t.reset(ctx, here, id, saved.Commit, "the checkpoint"); err != nil {
		return err
	}
	if saved.Saved != "" {
		if err := restore(ctx, here, saved.Saved); err != nil {
			return err
		}
	}
	_, err := here.Git(ctx, plainly(here, "update-ref", checkpointRef(id), saved.Tip())...)
	return err
}
