package verbs

import (
	"context"

	"acop/internal/engine"
	"acop/lease"
)

var cancelCommand = &engine.Command{
	Usage: "cancel ID", Group: "Plan", Items: engine.ItemsIn(),
	Short:   "Abandon an item",
	Help:    "Abandon an item and revoke its claim. The items that wait for it stay blocked.",
	Example: `  acop cancel api --reason "No longer needed"`,
}

// cancel abandons an item and revokes its claim. Its dependents stay blocked.
func cancel(ctx context.Context, b *engine.Board, req ItemRequest) (*ItemResult, error) {
	var request *lease.PullRequest
	result, err := changeItem(ctx, b, "cancel", req, req, func(tx *engine.Tx, item *lease.Item) error {
		request = item.PullRequest
		if err := evict(tx, item, req.Reason); err != nil {
			return err
		}
		if err := item.Cancel(req.Reason); err != nil {
			return err
		}
		tx.Save(item)
		if err := releaseHeld(tx, item); err != nil {
			return err
		}
		_, err := tx.FollowLanes()
		return err
	})
	if err == nil && request != nil && request.Number != 0 {
		result.Warnings = append(result.Warnings,
			"its pull request "+request.URL+" can still be merged; close it, or run: acop land --pr")
	}
	return result, err
}
