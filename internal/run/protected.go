package run

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"acop/internal/deliver"
	"acop/internal/run/survey"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
)

// refusalsThatStop is how many items may be refused, with no landing after them, before no more work is paid for.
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
	if c != nil {
		protected, refused := c.held(board, deliver.HoldProtected), c.held(board, deliver.HoldRefused)
		c.closed.Store(len(protected) > 0 || len(refused) >= refusalsThatStop)
	}
}

// held lists the items for the branch whose hold has a code.
func (c *closedBranch) held(board *survey.Snapshot, code string) (items []survey.Left) {
	for _, left := range board.Left {
		if c != nil && left.Hold == code && cmp.Or(left.Branch, c.name) == c.name {
			items = append(items, left)
		}
	}
	return items
}

// whyNotStarted is the reason of a ready item while the branch is closed.
func (c *closedBranch) whyNotStarted(board *survey.Snapshot) string {
	refused := c.held(board, deliver.HoldRefused)
	if len(refused) < refusalsThatStop {
		return "is not started, since " + c.name + " is protected; use --pr"
	}
	return fmt.Sprintf("is not started, since %d items cannot land on %s, such as %s: %s",
		len(refused), c.name, refused[0].ID, refused[0].Reason)
}

// wayOn is the hint of a run that has left work.
func (c *closedBranch) wayOn(board *survey.Snapshot) string {
	switch {
	case len(c.held(board, deliver.HoldProtected)) > 0:
		return deliver.ProtectedHint
	case len(c.held(board, deliver.HoldRefused)) > 0:
		return deliver.RefusedHint
	}
	return "acop status"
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
