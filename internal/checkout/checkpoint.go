package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acop/internal/checkout/publish"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/lease"
	"acop/verbs"
)

const (
	savedMessage = "Save uncommitted changes\n"
	// checkpointsFile lists the checkpoints that a directory has published or taken up. Lines are only added,
	// since a runner and its command may both publish.
	checkpointsFile = "acop-checkpoints"
)

func (d *Dir) rememberCheckpoint(tip string) error {
	file, err := os.OpenFile(filepath.Join(d.repo.GitDir, checkpointsFile), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(tip + "\n")
	return errors.Join(err, file.Close())
}

func (d *Dir) knowsCheckpoint(tip string) (bool, error) {
	known, err := os.ReadFile(filepath.Join(d.repo.GitDir, checkpointsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return slices.Contains(strings.Fields(string(known)), tip), err
}

// snapshot describes all the work in the directory, and changes neither its files nor its index.
// For publishing, what is uncommitted has to pass the pre-commit hook, or is left out.
func (d *Dir) snapshot(ctx context.Context, publishing bool) (*layout, error) {
	work, err := d.wholeWork(ctx, publishing)
	if isEntangled(err) && d.repo.HasFiles() {
		d.warn("some work stays in %s alone, since %v", d.Path, err)
		return &layout{Start: d.state.Start, Head: d.state.Head, Busy: true}, nil
	}
	return work, err
}

func (d *Dir) wholeWork(ctx context.Context, publishing bool) (*layout, error) {
	if err := d.recoverWriting(ctx); err != nil {
		return nil, err
	}
	if !d.repo.HasFiles() {
		return d.committedWork(ctx)
	}
	operation, err := d.repo.OpenOperation()
	if err != nil {
		return nil, err
	}
	status, err := d.repo.Status(ctx, git.Untracked)
	if err != nil {
		return nil, err
	}
	busy := operation != "" && operation != git.CherryPick
	if busy || status.Head == "" {
		// Until that ends, the work is what it was when acop last saw it whole.
		return &layout{Start: d.state.Start, Head: d.state.Head, Busy: true}, nil
	}
	tree, err := d.uncommittedTree(ctx, status, publishing)
	if err != nil {
		return nil, err
	}
	m, err := d.measure(ctx, status.Head, "")
	if err != nil {
		return nil, err
	}
	work := &layout{Start: m.start, Head: m.commit}
	if tree == "" {
		return work, nil
	}
	if tree, _, err = d.withoutGenerated(ctx, tree, m.start, nil); err != nil {
		return nil, err
	}
	saved := git.NewCommit{Tree: tree, Parents: []string{m.commit}, Message: savedMessage}
	if operation == git.CherryPick {
		conflicting, err := d.repo.Resolve(ctx, "CHERRY_PICK_HEAD")
		if err != nil {
			return nil, err
		}
		saved.Parents = append(saved.Parents, conflicting)
	}
	work.Saved, err = d.clone.CommitTree(ctx, saved)
	return work, err
}

// committedWork is snapshot without what is uncommitted. It is safe while a command is at work.
func (d *Dir) committedWork(ctx context.Context) (*layout, error) {
	operation, err := d.repo.OpenOperation()
	if err != nil {
		return nil, err
	}
	head, err := d.repo.WithoutFiles().Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	if operation != "" && !operation.EndsWithCommit() {
		if head, err = d.repo.WithoutFiles().Resolve(ctx, "refs/heads/"+d.Branch); err != nil {
			return nil, err
		}
	}
	if head == "" {
		return &layout{Start: d.state.Start, Head: d.state.Head}, nil
	}
	if d.repo.HasFiles() {
		if _, _, err := d.sortGenerated(); err != nil {
			return nil, err
		}
	}
	m, err := d.measure(ctx, head, "")
	if err != nil {
		return nil, err
	}
	return &layout{Start: m.start, Head: m.commit}, nil
}

// uncommittedTree returns the tree of all the files that are work, or "" if HEAD has them.
func (d *Dir) uncommittedTree(ctx context.Context, status *git.Status, publishing bool) (tree string, err error) {
	err = d.repo.WithIndexCopy(func(copied *git.Repo) error {
		staged, err := d.stageWork(ctx, copied, status)
		if !staged || err != nil {
			return err
		}
		if tree, err = copied.WriteTree(ctx); err != nil || !publishing {
			return err
		}
		return copied.CheckStaged(ctx)
	})
	if refusal, ok := errors.AsType[*git.HookRefusal](err); ok {
		d.warn("what is uncommitted stays in %s alone, since %v", d.Path, refusal)
		return "", nil
	}
	return tree, errors.Join(err, d.repo.HandBack())
}

// Checkpoint returns the directory's work, ready to be published, or nil if the board has all of it.
// It also brings the commits to work/NAME in the clone. With uncommitted it adds what is not committed.
func (d *Dir) Checkpoint(ctx context.Context, last *lease.Checkpoint, uncommitted bool) (*lease.Checkpoint, error) {
	if err := d.load(); err != nil || d.state.Filling != nil {
		return nil, err
	}
	var work *layout
	var err error
	if uncommitted {
		work, err = d.snapshot(ctx, true)
	} else {
		work, err = d.committedWork(ctx)
	}
	if err == nil && work.Busy {
		work, err = d.committedWork(ctx)
	}
	if err != nil || (last == nil && !work.hasWork()) {
		return nil, err
	}
	if _, err := d.share(ctx, work.Start, work.Head); err != nil {
		return nil, err
	}
	if last != nil && last.Commit == work.Head && (!uncommitted || last.Saved == work.Saved) {
		return nil, nil
	}
	if last != nil {
		further, err := d.wentFurther(ctx, work, last)
		if err != nil {
			return nil, err
		}
		if !further {
			return nil, lacksCheckpoint(last)
		}
	}
	next := &lease.Checkpoint{Base: work.Start, Commit: work.Head, Saved: work.Saved}
	return next, d.rememberCheckpoint(next.Tip())
}

func lacksCheckpoint(last *lease.Checkpoint) error {
	return errors.New("this checkout lacks the checkpoint of " + last.Worker + ", which acop checkout brings")
}

// Checkpoint publishes the work in the workspace, if publishing is on, and it is that of the claim's item and has
// anything new. With uncommitted it adds what is not committed, but only in a directory that acop made.
// The lease is renewed too.
func (w Workspace) Checkpoint(
	ctx context.Context, renewal verbs.RenewRequest, uncommitted bool,
) (warnings []string, err error) {
	err = w.checkpoint(ctx, renewal, uncommitted)
	if w.Dir != nil {
		warnings = w.Dir.Warnings
	}
	return warnings, err
}

func (w *Workspace) checkpoint(ctx context.Context, renewal verbs.RenewRequest, uncommitted bool) error {
	if w.Repo == nil {
		return nil
	}
	held, err := verbs.Held.Call(ctx, w.Keeper, verbs.HeldRequest{ClaimRef: renewal.ClaimRef, Cached: true})
	if err != nil {
		return err
	}
	if err := w.adopt(ctx, held); err != nil {
		return err
	}
	file, err := settings.Load(ctx, w.Repo)
	if err != nil {
		return err
	}
	publishes := file.Publishes(w.Push) != ""
	var next *lease.Checkpoint
	if w.Dir != nil {
		next, err = w.Dir.Checkpoint(ctx, held.Item.Checkpoint, uncommitted && publishes)
	} else if publishes {
		next, err = w.checkpointByHand(ctx, held)
	}
	if next == nil || !publishes || err != nil {
		return err
	}
	if err := publish.Offer(ctx, w.Keeper, w.Repo, held.Grant, next.Tip()); err != nil {
		return err
	}
	renewal.Ref, renewal.Progress, renewal.Checkpoint = held.Grant.Claim.ID, "", next
	_, err = verbs.Renew.Call(ctx, w.Keeper, renewal)
	return err
}

// checkpointByHand returns the commits of a person's own checkout, if they can only be for this claim.
func (w Workspace) checkpointByHand(ctx context.Context, held *verbs.HeldResult) (*lease.Checkpoint, error) {
	start, last := held.Grant.StartCommit, held.Item.Checkpoint
	head, err := w.Repo.Resolve(ctx, "HEAD")
	if err != nil || start == "" || head == "" || head == start || (last != nil && last.Commit == head) {
		return nil, err
	}
	if w.Repo.IsBorrower() {
		return nil, nil
	}
	if elsewhere, err := w.dirOfItem(ctx, held); elsewhere != nil || err != nil {
		return nil, err
	}
	if descends, err := w.Repo.IsAncestor(ctx, start, head); !descends || err != nil {
		return nil, err
	}
	holdings, err := verbs.Holdings.Call(ctx, w.Keeper, verbs.HoldingsRequest{})
	if err != nil {
		return nil, err
	}
	for _, other := range holdings.Live {
		if other.Claim.Worker == holdings.Agent && other.Claim.ID != held.Grant.Claim.ID {
			return nil, nil
		}
	}
	if last != nil && last.Worker != holdings.Agent {
		if further, err := w.Repo.IsAncestor(ctx, last.Commit, head); err != nil {
			return nil, err
		} else if !further {
			return nil, lacksCheckpoint(last)
		}
	}
	return &lease.Checkpoint{Commit: head}, nil
}
