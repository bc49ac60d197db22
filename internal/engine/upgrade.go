package engine

import (
	"context"
	"errors"
	"fmt"

	"acop/gitstore"
	"acop/internal/board"
	"acop/lease"
)

// errOldFormat discards a write that was decided on an open board of format 1. It is decided again after the upgrade.
var errOldFormat = errors.New("the board must be upgraded before it is written")

// CheckUpgraded refuses a signed board of format 1, which takes no write until a lead has upgraded it.
// Call it before work that is of no use unless the board can record it.
func (v *View) CheckUpgraded() error {
	if v.Members == nil || v.Format() >= board.NewestFormat {
		return nil
	}
	return lease.Errorf(lease.CodeUsage, "this signed board has format %d, which acop no longer writes", v.Format()).
		Hint("have a lead run: acop upgrade")
}

// UpgradeFormat makes the write one that gives the board the newest format.
func (tx *Tx) UpgradeFormat() error {
	tx.Record.Subject = fmt.Sprintf("upgrade: format %d", board.NewestFormat)
	return tx.Upgrade()
}

// checkNewestFormat keeps a write from being committed in an old format.
func (tx *Tx) checkNewestFormat() error {
	if tx.DryRun || tx.Format() >= board.NewestFormat {
		return nil
	}
	if err := tx.CheckUpgraded(); err != nil {
		return err
	}
	return errOldFormat
}

// upgradeOpenBoard raises the format in a commit of its own, since a commit is verified by the rules of its parent's
// format. It asks for no role: the caller has just been allowed the write that needs it.
func (b *Board) upgradeOpenBoard(ctx context.Context) error {
	operation := NewOperationID()
	_, err := b.store.Update(ctx, func(tree *gitstore.Tree) (*gitstore.Commit, error) {
		v, err := b.ViewAt(ctx, tree, b.Now())
		if err != nil {
			return nil, err
		}
		defer v.Close()
		if v.Format() >= board.NewestFormat {
			return nil, nil
		}
		if err := v.CheckUpgraded(); err != nil {
			return nil, err
		}
		tx := &Tx{View: v, Record: board.Record{Verb: board.UpgradeVerb, Operation: operation, At: v.Now}}
		if err := b.IdentifyWriter(tx); err != nil {
			return nil, err
		}
		tx.Record.Agent = tx.Agent
		if err := tx.UpgradeFormat(); err != nil {
			return nil, err
		}
		return tx.Record.Commit(), b.check(tx)
	})
	return err
}
