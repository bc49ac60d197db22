package code

import (
	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
)

// Extension checks what the board records about code against the clone's commits.
var Extension = engine.Extension{MayMove: checkRecordedChange}

// checkRecordedChange makes sure that the files which a gate will honour are those
// of the commit that the reviewer was shown, where this clone has that commit.
func checkRecordedChange(v *engine.View, item *lease.Item, from, to lease.Status) error {
	if from != lease.Completed || to != lease.Accepted || item.Completion == nil || len(item.Completion.Change.Paths()) == 0 {
		return nil
	}
	change := item.Completion.Change
	if (Repo{Repo: v.Repo()}).Contradicts(v.Context, change) {
		return lease.Errorf(lease.CodeNotActionable, "the files recorded for %s are not what commit %.12s changes", item.ID(), change.Commit).
			Hint("acop reject %s --reason 'The record does not match the commit'", text.ShellWord(item.ID())).About(item.ID())
	}
	return nil
}
