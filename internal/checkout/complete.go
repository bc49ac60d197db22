package checkout

import (
	"cmp"
	"context"
	"slices"
	"time"

	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/service"
	"acop/internal/settings"
	"acop/lease"
	"acop/verbs"
)

// Workspace is a checkout from which work is completed: a directory of acop's, or a person's own.
type Workspace struct {
	// Board makes the completion. Keeper renews the lease meanwhile, and must
	// not carry the completion's idempotency key.
	Board, Keeper engine.Service
	// Repo is nil outside a repository; then no commit is recorded.
	Repo *git.Repo
	// Dir is found from Repo, unless the caller has it already.
	Dir *Dir
	// Commit defaults to HEAD, and Base to where the work left its branch.
	Commit, Base string
	// Push publishes the commit with the completion, whatever the settings say.
	Push bool
	// ToBranch publishes to a branch, for a host that takes nothing else.
	ToBranch bool
	// Retrying says that Board has an idempotency key, so the claim may have ended already.
	Retrying bool
	// Uncommitted lets a check run that only the working tree's settings have. It is for callers who have a shell
	// anyway.
	Uncommitted bool
	// Unattended refuses a rework that leaves the rejected code as it was.
	Unattended bool
	// Kept says that the caller renews the lease meanwhile.
	Kept bool
	// TimeLimit bounds the checks, unless it is zero.
	TimeLimit time.Duration
	// Setup replaces the settings' set-up command, for a check that needs a temporary directory.
	Setup string
	// Supervise runs set-up in Dir. It may be nil.
	Supervise Supervisor
	Progress  func(line string)
}

// adopt finds out whether the workspace is acop's directory for a claim's item, and takes on the terms of its runner.
func (w *Workspace) adopt(ctx context.Context, held *verbs.HeldResult) (err error) {
	if w.Dir == nil {
		if w.Dir, err = DirOf(ctx, w.Repo); w.Dir == nil || err != nil {
			return err
		}
	}
	d := w.Dir
	if err := d.repo.HandBack(); err != nil {
		return err
	}
	isWork := d.Branch == "work/"+d.name && d.state.Start != ""
	if !isWork || (d.state.Item != held.Item.ID() && d.state.Item != held.Item.Supersedes) {
		w.Dir = nil
		return nil
	}
	run := d.state.Run
	if run == nil {
		return nil
	}
	if run.ClaimID != held.Grant.Claim.ID {
		d.state.Run = nil
		return d.save()
	}
	w.Push, w.Unattended, w.Setup, w.TimeLimit = w.Push || run.Push, true, run.Setup, run.TimeLimit
	return nil
}

// run returns the terms of the runner that has the workspace, which are empty if there is none.
func (w Workspace) run() *Run {
	if w.Dir == nil || w.Dir.state.Run == nil {
		return &Run{}
	}
	return w.Dir.state.Run
}

// dirOfItem returns the directory that this clone has for a claim's item, or nil.
func (w Workspace) dirOfItem(ctx context.Context, held *verbs.HeldResult) (*Dir, error) {
	clone, err := w.Repo.Clone(ctx)
	if err != nil {
		return nil, err
	}
	names, err := clone.Borrowers()
	for _, name := range names {
		d := workDir(clone, name)
		if err := d.load(); err != nil {
			return nil, err
		}
		if d.state.Item == held.Item.ID() && d.state.Branch == d.Branch && d.state.Start != "" {
			return d, nil
		}
	}
	return nil, err
}

// Complete gathers the evidence and completes the claim. After a refusal the claim stays.
func (w Workspace) Complete(ctx context.Context, req verbs.CompleteRequest) (*verbs.ClaimResult, error) {
	if w.Push {
		req.Publish = settings.PublishRef
	}
	if w.Repo == nil {
		return verbs.Complete.Call(ctx, w.Board, req)
	}
	held, err := verbs.Held.Call(ctx, w.Keeper, verbs.HeldRequest{ClaimRef: req.ClaimRef, Cached: true})
	if w.Retrying && (service.IsLeaseGone(err) || service.IsNotFound(err)) {
		return verbs.Complete.Call(ctx, w.Board, req)
	}
	if err != nil {
		return nil, err
	}
	req.Inherited = held.Grant.Claim.ID
	if err := w.adopt(ctx, held); err != nil {
		return nil, err
	}
	for _, required := range held.Item.Requirements {
		if slices.Contains(w.run().Evidence, required.ID) && !slices.Contains(req.Evidence, required.ID) {
			req.Evidence = append(req.Evidence, required.ID)
		}
	}
	warnings, err := w.gather(ctx, held, &req)
	if err != nil {
		return nil, err
	}
	result, err := verbs.Complete.Call(ctx, w.Board, req)
	if err == nil {
		result.Warnings = append(result.Warnings, warnings...)
	}
	return result, err
}

// gather adds the change, its checks and its place of publication to a request.
func (w Workspace) gather(
	ctx context.Context,
	held *verbs.HeldResult,
	req *verbs.CompleteRequest,
) (warnings []string, err error) {
	file, err := settings.Load(ctx, w.Repo)
	if err != nil && w.Dir != nil && w.Dir.state.Run != nil {
		return nil, unfinished("the work leaves settings that cannot be read: %v", err)
	}
	if err != nil {
		return nil, err
	}
	if w.Uncommitted {
		w.Setup = cmp.Or(w.Setup, file.Fleet.Setup)
	}
	if req.Change, err = w.change(ctx, held); err != nil {
		return nil, err
	}
	req.Skipped = nil
	if req.Change, req.Checks, err = w.checked(ctx, held, file, req); err != nil {
		return nil, err
	}
	if err := w.checkReworked(ctx, held, req.Change); err != nil {
		return nil, err
	}
	if req.Change.HasCode() {
		if req.Change.Patch, err = patchDigest(ctx, w.Repo, req.Change.Base, req.Change.Commit); err != nil {
			return nil, err
		}
	}
	if len(req.Checks) == 0 && w.Commit == "" && w.run().ClaimID == "" {
		if warnings, err = w.leftOut(ctx, held, req.Change); err != nil {
			return nil, err
		}
	}
	if w.Dir != nil {
		warnings, w.Dir.Warnings = append(w.Dir.Warnings, warnings...), nil
	}
	req.Publish = file.Publishes(w.Push || req.Publish != "")
	if w.ToBranch && req.Publish != "" {
		req.Publish = settings.PublishBranch
	}
	if req.Change == nil {
		req.Publish = "" // Work without a commit goes nowhere.
	}
	if req.Publish == "" {
		return warnings, nil
	}
	return warnings, publish.Offer(ctx, w.Keeper, w.Repo, held.Grant, req.Change.Commit)
}

// change is the one definition of what a completion is about. It is nil where nothing is committed yet.
func (w *Workspace) change(ctx context.Context, held *verbs.HeldResult) (*lease.Change, error) {
	if w.Dir != nil && w.Commit+w.Base == "" {
		return w.Dir.Finish(ctx, &held.Item.WorkItem, w.Supervise)
	}
	elsewhere, err := w.dirOfItem(ctx, held)
	if err != nil {
		return nil, err
	}
	if elsewhere == nil {
		return w.changeByHand(ctx, held, "")
	}
	// That directory's commits may be what is meant.
	work, err := elsewhere.Checkpoint(ctx, nil, false)
	if err != nil {
		return nil, err
	}
	inside := w.Dir != nil
	w.Dir = nil
	change, err := w.changeByHand(ctx, held, elsewhere.state.Start)
	if err == nil && work != nil && !inside && w.Commit == "" && !change.HasCode() {
		return nil, unfinished("this checkout has no work for %s, and %s does", held.Item.ID(), elsewhere.Path).
			Hint("complete it there, or give --commit %s", elsewhere.Branch)
	}
	return change, err
}
