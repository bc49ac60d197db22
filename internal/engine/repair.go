package engine

import (
	"context"
	"maps"
	"slices"

	"acop/gitstore"
	"acop/internal/audit"
	"acop/internal/board"
	"acop/internal/deadline"
	"acop/lease"
)

// repairFiles undoes bad commits with a new one, so that no clone sees a rewind.
func (b *Board) repairFiles(ctx context.Context, result *RecoverResult) error {
	if err := b.Deepen(ctx); err != nil {
		return err
	}
	checked, err := b.store.Read(ctx)
	if err != nil {
		return err
	}
	if err := b.files.Unchecked(checked).CheckFormat(); lease.HasCode(err, lease.CodeNewerFormat) {
		return err
	}
	result.Tip = string(checked.Commit())
	if signed, err := checked.Lookup(board.RosterFile); signed != "" || err != nil {
		return err // Reading it has proved every commit.
	}
	report, err := audit.History(ctx, b.store, b.files, "", checked.Commit(), b.options.Progress)
	if err != nil || len(report.Restore) == 0 {
		return err
	}
	result.Repaired = slices.Sorted(maps.Keys(report.Restore))
	record := board.Record{
		Verb: "recover", Subject: "recover: put back " + result.Repaired[0], Agent: b.Agent(), Operation: NewOperationID(), At: b.Now(),
	}
	ctx, cancel := deadline.After(ctx, b.options.Timeout)
	defer cancel()
	_, err = b.store.Update(ctx, func(tree *gitstore.Tree) (*gitstore.Commit, error) {
		for _, path := range result.Repaired {
			if err := putBack(tree, checked, path, report.Restore[path]); err != nil {
				return nil, err
			}
		}
		return record.Commit(), nil
	})
	if err != nil {
		return err
	}
	repaired, _, err := b.store.LastSeen()
	if err == nil {
		result.Tip = string(repaired.Commit())
	}
	return err
}

func putBack(tree, checked *gitstore.Tree, path string, good gitstore.Hash) error {
	was, _ := checked.Lookup(path)
	if is, _ := tree.Lookup(path); is != was {
		return lease.Errorf(lease.CodeRateLimited, "%s changed while the history was being checked", path).Hint("acop recover")
	}
	if good == "" {
		return tree.Delete(path)
	}
	data, err := tree.Blob(good)
	if err != nil {
		return err
	}
	return tree.Put(path, data)
}
