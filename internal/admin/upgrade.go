package admin

import (
	"context"

	"acop/internal/board"
	"acop/internal/engine"
)

// UpgradeRequest names what a board gets only when it is asked for.
type UpgradeRequest struct {
	Ahead bool `json:"ahead,omitempty" flag:"ahead" help:"also let work start ahead of reviews, as a signed board needs for ship --ahead"`
}

// UpgradeResult is the format that the board has now.
type UpgradeResult struct {
	engine.Reply
	FormatVersion int `json:"format_version"`
	// Changed is false if the board had that format already.
	Changed bool `json:"changed"`
}

var upgradeCommand = &engine.Command{
	Usage: "upgrade", Group: "Board",
	Help: `Move the board to the newest format, in one commit that keeps live claims. An open board does this at its
first write; a signed one takes no write until a lead has run this. Update every acop and receive hook first.`,
	Example: `  acop upgrade`,
}

// upgrade gives the board the newest format, in one commit that changes no record.
func upgrade(ctx context.Context, b *engine.Board, req UpgradeRequest) (*UpgradeResult, error) {
	return engine.Write(ctx, b, board.UpgradeVerb, req, func(tx *engine.Tx) (*UpgradeResult, error) {
		result := &UpgradeResult{FormatVersion: board.NewestFormat, Changed: tx.Format() < board.NewestFormat}
		// An open board lists the feature at its first use.
		if tx.Members != nil && !tx.ListsAttempts() {
			result.Changed = true
			if err := tx.ListAttempts(); err != nil {
				return nil, err
			}
		}
		if tx.Members != nil && !tx.ListsUndo() {
			result.Changed = true
			if err := tx.ListUndo(); err != nil {
				return nil, err
			}
		}
		if req.Ahead && !tx.ListsAhead() {
			result.Changed = true
			if err := tx.ListAhead(); err != nil {
				return nil, err
			}
		}
		if !result.Changed {
			return result, nil
		}
		return result, tx.UpgradeFormat()
	})
}
