package fleet

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/settings"
)

// Prepare is called once, before [Fleet.Take]. It heeds the settings of the fleet's own checkout, which a worktree may lack.
// It refuses a board that cannot take published work before any command has run.
func (f *Fleet) Prepare(ctx context.Context) error {
	if f.Repo == nil {
		return nil
	}
	// Settings that cannot be read are the completion's to report: the work may be to repair them.
	if file, err := settings.Load(ctx, f.Repo); err == nil {
		f.Push, f.checks, f.commitMessage = file.Publishes(f.Push) != "", file.Checks, file.Fleet.CommitMessage
		f.Setup, f.TimeLimit = cmp.Or(f.Setup, file.Fleet.Setup), cmp.Or(f.TimeLimit, file.Fleet.Limit())
	}
	direct := engine.Direct(f.Board)
	if !f.Push || direct == nil {
		return nil
	}
	_, err := engine.Read(ctx, direct, func(v *engine.View) (*Result, error) { return &Result{}, v.CheckUpgraded() })
	return err
}

// checkpoint publishes the job's work, if publishing is on. It is apart from the renewals, so that it cannot cost the lease.
func (j *Job) checkpoint(ctx context.Context, save bool) {
	if j.checkout == nil || (j.Worktree && j.tree == nil) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, j.lease.TTL)
	defer cancel()
	workspace := checkout.Workspace{Board: j.Board, Keeper: j.Board, Repo: j.checkout, Push: j.Push}
	err := workspace.Checkpoint(ctx, engine.RenewRequest{ClaimRef: j.ref()}, save)
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) && !service.IsLeaseGone(err) {
		j.Line(j.ID(), "acop: no checkpoint was published: "+err.Error())
	}
}

// saveWork keeps the lease for as long as the last checkpoint takes.
func (j *Job) saveWork(ctx context.Context) {
	if service.IsLeaseGone(j.failure) {
		return
	}
	defer j.watchLease(ctx, nil).Stop()
	j.checkpoint(ctx, true)
}

// checkpointWith publishes a checkpoint after each renewal, until stop is called.
func (j *Job) checkpointWith(ctx context.Context, renewals <-chan struct{}) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var publishing sync.WaitGroup
	publishing.Go(func() {
		for {
			select {
			case <-renewals:
				j.checkpoint(ctx, false)
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		publishing.Wait()
	}
}
