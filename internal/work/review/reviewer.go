package review

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"acop/internal/agent"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/service"
	"acop/lease"
)

const (
	// A command that fails sooner than this may never have looked at the item.
	atOnce = 20 * time.Second
	// mostQuickFailures limits both such failures on one item, and the items in a row that have one.
	mostQuickFailures = 3
)

// Reviewer runs a command on reviews. [Reviewer.Take] and [Job.Run] do one, and are safe for concurrent use.
type Reviewer struct {
	Board engine.Service
	Repo  *git.Repo
	// Command is a program and its arguments. Setup is a shell command that runs before it.
	Command []string
	Setup   string
	// Preset, if there is one, completes Command and gives it a prompt.
	Preset *agent.Preset
	// TimeLimit of zero is none, and TTLSeconds of zero the board's.
	TimeLimit  time.Duration
	TTLSeconds int64
	// Patience has the clock that ends leases, and that of a loop's pauses.
	Patience service.Patience
	// Line gets each line of a command's output, unless Stdout is set.
	Line           func(itemID, line string)
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	mu sync.Mutex
	// failures counts, by item, the failed runs that the board was not told of.
	failures map[string]int
	// streak lists the items that have failed at once since a command last did better, and cause is the last such failure.
	streak []string
	cause  error
}

// Take leases the review of an item, or with "" the next one. It then prefers
// items on which the command has not failed, and passes over [Reviewer.GivenUp].
func (r *Reviewer) Take(ctx context.Context, id string) (*Job, error) {
	req := engine.ReviewRequest{ID: id, Next: id == "", TTLSeconds: r.TTLSeconds}
	r.mu.Lock()
	req.Except = slices.Sorted(maps.Keys(r.failures))
	r.mu.Unlock()
	asked := time.Now()
	taken, err := engine.Review.Call(ctx, r.Board, req)
	if givenUp := r.GivenUp(); lease.HasCode(err, lease.CodeNoWork) && len(givenUp) < len(req.Except) {
		req.Except = givenUp
		taken, err = engine.Review.Call(ctx, r.Board, req)
	}
	if err != nil {
		return nil, err
	}
	return &Job{Reviewer: r, Taken: taken, asked: asked, took: time.Since(asked)}, nil
}

// GivenUp lists the items that this reviewer cannot run its command on. They stay on offer to others.
func (r *Reviewer) GivenUp() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.failures)), func(id string) bool { return r.failures[id] < mostQuickFailures })
}

// Stalled returns an error once the command has failed at once on item after item, as with a spent quota.
func (r *Reviewer) Stalled() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.streak) < mostQuickFailures {
		return nil
	}
	return lease.Errorf(lease.CodeCommandFailed,
		"the review failed at once on %d items in a row, and none was set aside: %v", len(r.streak), r.cause).
		Hint("repair the review command, and run acop again")
}

// Resume forgets the failures, for another try after a pause.
func (r *Reviewer) Resume() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failures, r.streak = nil, nil
}

// unfetched is a failure to get the code, which says nothing about the command.
type unfetched struct{ error }

func (u unfetched) Unwrap() error { return u.error }

// record keeps a failure that is not to count against the item. nil says that the command works.
func (r *Reviewer) record(id string, failure error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if failure == nil {
		r.streak = nil
		return
	}
	if r.failures == nil {
		r.failures = map[string]int{}
	}
	r.failures[id]++
	if _, noCode := errors.AsType[unfetched](failure); !noCode && !slices.Contains(r.streak, id) {
		r.streak, r.cause = append(r.streak, id), failure
	}
}
