package engine

import (
	"context"

	"acop/internal/text"
	"acop/lease"
)

// AcceptRequest accepts completed work.
type AcceptRequest struct {
	ID    string `json:"work_item_id" arg:"ID"`
	Notes string `json:"acceptance_notes,omitempty" flag:"notes" help:"<TEXT> to keep with the acceptance"`
	// ClaimID, if set, is the claim under which the work must have been completed.
	ClaimID string `json:"implementation_claim_id,omitempty"`
}

// AcceptResult is the accepted item and what that released.
type AcceptResult struct {
	Reply
	WorkItem lease.WorkItem `json:"work_item"`
	// Released lists the items that became ready.
	Released []string `json:"released"`
}

var acceptCommand = &Command{
	Usage: "accept ID", Group: "Review", Items: ItemsIn(lease.Completed),
	Short:   "Accept somebody else's completed work, and release what waits for it",
	Example: `  acop accept api --notes "Read the diff and ran the tests"`,
}

// accept accepts somebody else's completed work, and releases what waited for it in the same commit.
func accept(ctx context.Context, b *Board, req AcceptRequest) (*AcceptResult, error) {
	return Write(ctx, b, "accept", req, func(tx *Tx) (*AcceptResult, error) {
		item, err := tx.Get(req.ID)
		if err != nil {
			return nil, err
		}
		if done := item.Completion; done != nil && req.ClaimID != "" && req.ClaimID != done.ClaimID {
			return nil, lease.Errorf(lease.CodeNotActionable, "%s was completed under claim %s, not %s", item.ID(), done.ClaimID, req.ClaimID).
				Hint("acop show %s", text.ShellWord(item.ID())).About(item.ID())
		}
		policy, err := tx.PolicyInForce()
		if err != nil {
			return nil, err
		}
		if err := tx.CheckAcceptor(tx.Agent, item); err != nil {
			return nil, err
		}
		if err := item.Accept(&lease.Acceptance{Agent: tx.Agent, At: tx.Now, Notes: req.Notes}, policy); err != nil {
			return nil, err
		}
		if err := tx.mayMove(item, lease.Completed, item.Status()); err != nil {
			return nil, err
		}
		tx.Save(item)
		tx.Describe(item, "")
		released, err := tx.relinkDependents(item.ID())
		if err != nil {
			return nil, err
		}
		inLanes, err := tx.followLanes()
		return &AcceptResult{WorkItem: item.WorkItem, Released: append(released, inLanes...)}, err
	})
}
