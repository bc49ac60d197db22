package admin

import (
	"context"
	"fmt"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// UpgradeResult is the format that the board has now.
type UpgradeResult struct {
	engine.Reply
	FormatVersion int `json:"format_version"`
	// Changed is false if the board had that format already.
	Changed bool `json:"changed"`
}

var upgradeCommand = &engine.Command{
	Usage: "upgrade", Group: "Board",
	Help: `Move the board to the newest format, in one commit that keeps live claims. An older acop cannot use the board
afterwards, so update every acop and receive hook first. Running it again is harmless.`,
	Example: `  acop upgrade`,
}

// upgrade gives the board the newest format, in one commit that changes no record.
func upgrade(ctx context.Context, b *engine.Board, req struct{}) (*UpgradeResult, error) {
	result, err := engine.Write(ctx, b, board.UpgradeVerb, req, func(tx *engine.Tx) (*UpgradeResult, error) {
		result := &UpgradeResult{FormatVersion: board.NewestFormat, Changed: tx.Format() < board.NewestFormat}
		if !result.Changed {
			return result, nil
		}
		tx.Record.Subject = fmt.Sprintf("upgrade: format %d", board.NewestFormat)
		return result, tx.Upgrade()
	})
	return result, blameOldHook(err, "acop upgrade")
}

// blameOldHook gives the fix for a push that a receive hook refused because it does not read the format.
func blameOldHook(err error, next string) error {
	if lease.HasCode(err, lease.CodeForbidden) && strings.Contains(err.Error(), "this acop reads up to") {
		return lease.AsError(err).Hint("update the acop that the remote's pre-receive hook runs first, then: %s", next)
	}
	return err
}
