package code

import (
	"context"
	"slices"

	"acop/lease"
)

// PartOf reports whether an item's change lies inside another change, so that merging that one brings both.
func PartOf(id string, part, whole *lease.Change, within func(ancestor, commit string) bool) bool {
	return slices.Contains(whole.Includes, id) || (within(part.Commit, whole.Commit) && !within(part.Commit, whole.Base))
}

// Holds reports whether a commit has a change: it is what merging the change into one of the earlier commits gives,
// or merging the change again adds nothing.
func (m *Merger) Holds(ctx context.Context, commit string, change *lease.Change, earlier ...string) (bool, error) {
	trees, err := m.Trees(ctx, commit)
	if err != nil {
		return false, err
	}
	for _, onto := range append(slices.Clip(earlier), commit) {
		merged, err := m.Apply(ctx, change.Base, change.Commit, onto)
		if err != nil || (len(merged.Conflicts) == 0 && merged.Tree == trees[0]) {
			return err == nil, err
		}
	}
	return false, nil
}
