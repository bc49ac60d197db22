// Package fleet runs commands under leases: it claims, renews, and completes or releases for them.
//
// Start with [Fleet.Run]. To schedule jobs yourself, set Loop, and call [Fleet.Prepare], then [Fleet.Take] and [Job.Run].
// [Lease.Watch] supervises any other command.
package fleet

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"time"

	"acop/internal/agent"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/service"
	"acop/lease"
)

// Fleet is a command, and the work that it is to do.
type Fleet struct {
	Board engine.Service
	// Repo is nil outside a repository.
	Repo    *git.Repo
	Dir     string
	Command []string
	// Preset, if there is one, completes Command and gives it a prompt.
	Preset *agent.Preset
	Claim  engine.ClaimRequest
	// Patience is for claims without Loop. Its clock is the one that ends leases.
	Patience service.Patience
	// Evidence lists the requirements that exit status 0 asserts.
	Evidence []string `flag:"evidence" help:"exit status 0 asserts requirement <REQ>, where it has no check; repeatable"`

	Worktree bool `flag:"worktree" help:"give each item its own worktree and branch"`
	Push     bool `flag:"push" help:"publish the work: checkpoints while it runs, and the commit with the completion"`
	Loop     bool `flag:"loop" help:"keep claiming until nothing more can become ready"`
	Jobs     int  `flag:"jobs,positive" default:"1" help:"run up to <N> items at once"`
	// MaxAttempts is the number of failed runs after which an item is set aside.
	MaxAttempts int `flag:"max-attempts,positive" default:"3" help:"set an item aside after <N> failed runs"`
	// MaxRounds of zero is DefaultRounds.
	MaxRounds int `flag:"max-rounds,positive" default:"5" help:"with --next, set an item aside once it was sent back <N> times"`
	// Setup and TimeLimit default to the settings.
	Setup     string        `flag:"setup" help:"run the shell <COMMAND> once in each new worktree (default: fleet.setup)"`
	TimeLimit time.Duration `flag:"time-limit,positive" help:"stop a run after <DURATION>, as a failure (default: fleet.time-limit)"`
	// Into is the branch from which worktrees start, if not the main one.
	Into string

	// A single job has these streams. Several report their output line by line.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Line           func(itemID, line string)
	Progress       func(line string)
	Brief          func(io.Writer, *engine.ShowResult) error

	doubts doubts
	// checks has the command for each requirement, for a preset's prompt.
	checks        map[string]string
	commitMessage string
	// shield is the environment that hides a person's files from the command's git.
	shield []string
}

// Result is what the runs came to.
type Result struct {
	engine.Reply
	// Claim, Status and FencingToken are set after a single run.
	Claim        *lease.Claim `json:"claim,omitempty"`
	Status       lease.Status `json:"work_item_status,omitempty"`
	FencingToken int64        `json:"fencing_token,omitempty"`
	Completed    []string     `json:"completed"`
	FailedRuns   int          `json:"failed_runs"`
	SetAside     []string     `json:"set_aside"`
	// Waiting lists the items that cannot start before their upstream work has landed.
	Waiting []string `json:"waiting,omitempty"`
	// Asked lists the items whose runs ended with a question for a person.
	Asked []string `json:"asked,omitempty"`
}

func (f *Fleet) single() bool { return !f.Loop && f.Jobs == 1 }

// Run works until there is nothing left to do. When ctx ends it claims no more,
// and waits for the commands, which have been sent the signal.
func (f *Fleet) Run(ctx context.Context) (*Result, error) {
	defer f.Progress("")
	result := &Result{Reply: engine.Reply{ProtocolVersion: lease.Version}, Completed: []string{}, SetAside: []string{}}
	if err := f.Prepare(ctx); err != nil {
		return nil, err
	}
	if !f.single() {
		unshield, err := f.protectCheckout(ctx)
		if err != nil {
			return nil, err
		}
		defer unshield()
		return result, f.dispatch(ctx, result)
	}
	j, err := f.Take(ctx)
	if err != nil {
		return nil, err
	}
	j.Run(ctx)
	result.add(j)
	result.Claim, result.Status, result.FencingToken = &j.claim.Claim, j.claim.Status, j.claim.FencingToken
	return result, cmp.Or(j.failure, j.bypass)
}

func (r *Result) add(j *Job) {
	switch {
	case j.failure == nil:
		r.Completed = append(r.Completed, j.ID())
	case j.asked:
		r.Asked = append(r.Asked, j.ID())
	case j.waits:
		r.Waiting = append(r.Waiting, j.ID())
	case !j.unrun:
		r.FailedRuns++
	}
	if j.setAside {
		r.SetAside = append(r.SetAside, j.ID())
	}
	r.Warnings = append(r.Warnings, j.warnings...)
}

// Take claims one item, and may be called from several goroutines. With nothing to claim the error has [lease.CodeNoWork].
// With Loop it is a [*Stalled] while runs fail through no fault of the items.
func (f *Fleet) Take(ctx context.Context) (*Job, error) {
	for {
		red, err := f.doubts.excused()
		if err != nil {
			return nil, err
		}
		j, err := f.takeExcept(ctx, slices.Sorted(maps.Keys(red)))
		if len(red) == 0 || !lease.HasCode(err, lease.CodeNoWork) {
			return j, err
		}
		if err := f.awaitRepair(ctx, red); err != nil {
			return nil, err
		}
	}
}

func (f *Fleet) takeExcept(ctx context.Context, except []string) (*Job, error) {
	doubted := f.doubts.items()
	if len(doubted) >= stallAfter {
		// A command that blocked its item, as with a question, did reach it.
		f.doubts.forget(f.offOffer(ctx, doubted))
		doubted = f.doubts.items()
	}
	if len(doubted) >= stallAfter {
		return nil, f.doubts.stalled()
	}
	j, err := f.claim(ctx, slices.Concat(except, doubted))
	if len(doubted) > 0 && lease.HasCode(err, lease.CodeNoWork) {
		f.doubts.forget(f.offOffer(ctx, doubted))
		if err := f.doubts.settle(err); err != nil {
			return nil, err
		}
		j, err = f.claim(ctx, slices.Concat(except, f.doubts.items()))
	}
	if err == nil {
		f.doubts.started(j)
	}
	return j, err
}

func (f *Fleet) claim(ctx context.Context, except []string) (*Job, error) {
	req, asked := f.Claim, time.Time{}
	if req.LongestChain = req.LongestChain || !f.single(); len(except) > 0 {
		req.Except = &except
	}
	board := engine.Override(f.Board, engine.Claim, func(ctx context.Context, req engine.ClaimRequest) (*engine.ClaimResult, error) {
		asked = time.Now()
		claim, err := engine.Claim.Call(ctx, f.Board, req)
		if f.Worktree && (lease.HasCode(err, lease.CodeNoWork) || lease.HasCode(err, lease.CodeNotActionable)) && f.resumeLanded(ctx) {
			return engine.Claim.Call(ctx, f.Board, req)
		}
		return claim, err
	})
	if f.Repo != nil {
		var err error
		if req.StartCommit, err = f.Repo.Resolve(ctx, "HEAD"); err != nil {
			return nil, err
		}
	}
	claim, err := service.WaitForClaim(ctx, board, req, f.Patience)
	if err != nil {
		return nil, err
	}
	j := &Job{Fleet: f, itemID: claim.Claim.WorkItemID, claim: claim, dir: f.Dir, checkout: f.Repo, taken: time.Now()}
	j.startCommit = req.StartCommit
	j.lease = service.Lease{Board: f.Board, ClaimID: claim.Claim.ID, TTL: time.Duration(claim.TTLSeconds) * time.Second, Now: f.Patience.Now}
	j.expires, j.lease.Took = time.Now().Add(j.lease.Left(claim.Claim, asked)), time.Since(asked)
	return j, nil
}
