package engine

import (
	"context"

	"acop/lease"
)

// cancel abandons an item and revokes its claim. Its dependents stay blocked.
func cancel(ctx context.Context, b *Board, req ItemRequest) (*ItemResult, error) {
	return changeItem(ctx, b, "cancel", req, req, func(tx *Tx, item *lease.Item) error {
		if err := tx.evict(item, req.Reason); err != nil {
			return err
		}
		if err := item.Cancel(req.Reason); err != nil {
			return err
		}
		tx.Save(item)
		_, err := tx.settleLanes()
		return err
	})
}
