package admin

import (
	"context"
	"maps"
	"slices"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/deadline"
	"acop/internal/engine"
	"acop/lease"
)

// repairFiles undoes bad commits with a new one, so that no clone sees a rewind.
func repairFiles(ctx context.Context, b *engine.Board, result *RecoverResult) error {
	if err := b.Deepen(ctx); err != nil {
		return err
	}
	checked, err := b.Store().Read(ctx)
	if err != nil {
		return err
	}
	if err := b.Files().Unchecked(checked).CheckFormat(); lease.HasCode(err, lease.CodeNewerFormat) {
		return err
	}
	if err := b.Files().Unchecked(checked).CheckWritable(); err != nil {
		return err // What looks like damage may be the unknown feature's work.
	}
	result.Tip = string(checked.Commit())
	if signed, err := checked.Lookup(board.RosterFile); signed != "" || err != nil {
		return err // Reading it has proved every commit.
	}
	report, err := b.Trust().History(ctx, b.Store(), "", checked.Commit())
	if err != nil || len(report.Restore) == 0 {
		return err
	}
	result.Repaired = slices.Sorted(maps.Keys(report.Restore))
	record := board.Record{
		Verb: "recover", Subject: "recover: put back " + result.Repaired[0], Agent: b.Agent(),
		Operation: engine.NewOperationID(), At: b.Now(),
	}
	ctx, cancel := deadline.After(ctx, b.Options().Timeout)
	defer cancel()
	_, err = b.Store().Update(ctx, func(tree *gitstore.Tree) (*gitstore.Commit, error) {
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
	repaired, _, err := b.Store().LastSeen()
	if err == nil {
		result.Tip = string(repaired.Commit())
	}
	return err
}

func putBack(tree, checked *gitstore.Tree, path string, good gitstore.Hash) error {
	was, _ := checked.Lookup(path)
	if is, _ := tree.Lookup(path); is != was {
		return lease.Errorf(lease.CodeRateLimited, "%s changed while the history was being checked", path).
			Hint("acop recover")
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
