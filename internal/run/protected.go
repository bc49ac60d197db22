package run

import (
	"context"
	"sync/atomic"

	"acop/internal/deliver"
	"acop/internal/run/survey"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
)

// refusalsThatStop is how many items a host must refuse without saying why, on a board that has landed nothing, before
// the branch is taken to be the cause.
const refusalsThatStop = 3

// closedBranch keeps new work from starting while the board says that its branch refuses pushes. Landing goes on
// trying, and its first success lifts that.
type closedBranch struct {
	name   string
	closed atomic.Bool
}

// isClosed is the last answer of heed. A nil closedBranch never is.
func (c *closedBranch) isClosed() bool { return c != nil && c.closed.Load() }

// heed reads the refusals of all runs, on any machine, from the holds that they left.
func (c *closedBranch) heed(board *survey.Snapshot) {
	if c == nil {
		return
	}
	refusals, closed := 0, false
	for _, left := range board.Left {
		if refused, protected := deliver.WasRefused(left.Reason, c.name); refused && left.Status == lease.Accepted {
			refusals++
			closed = closed || protected
		}
	}
	c.closed.Store(closed || refusals >= refusalsThatStop && board.Counts.Landed == 0)
}

// lookAtBranch refuses a run whose landings the host would refuse, before any work is paid for.
func (r *shipRun) lookAtBranch(ctx context.Context) error {
	if r.PR {
		return nil
	}
	outlook, err := deliver.LookAhead(ctx, r.Worker, r.Into)
	if err != nil {
		return err
	}
	if outlook.Refuses {
		return lease.Errorf(lease.CodeForbidden, "%s is protected, and takes no push from you, so no work was started",
			text.Line(outlook.Branch)).Hint(deliver.ProtectedHint)
	}
	if outlook.Protected {
		r.view.Event(ui.ToneWarning, "", outlook.Branch+" is protected; if it refuses your pushes, use --pr")
	}
	r.work.branch = &closedBranch{name: outlook.Branch}
	return nil
}
