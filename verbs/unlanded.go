package verbs

import (
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
)

// resumeAfter offers the items again that waited for this one to land. One that still cannot start is blocked anew.
func resumeAfter(tx *engine.Tx, id string, seen set.Set[string]) error {
	landed, err := tx.Get(id)
	if err != nil {
		return err
	}
	// A claim may have taken on an earlier round.
	rounds, err := board.Rounds(tx.Peek, landed)
	if err != nil {
		return err
	}
	var dependents []string
	for _, round := range rounds {
		more, err := tx.Dependents(round.ID())
		if err != nil {
			return err
		}
		dependents = append(dependents, more...)
	}
	// What waits for an epic waits for the code of its children.
	if epic, err := board.EpicOf(tx.Find, landed); err != nil {
		return err
	} else if epic != nil && epic.FinishedAsEpic() {
		dependents = append(dependents, epic.ID())
	}
	for ; len(dependents) > 0; dependents = dependents[1:] {
		id := dependents[0]
		if !seen.Add(id) {
			continue
		}
		item, err := tx.Get(id)
		if err != nil {
			return err
		}
		if item.SupersededBy != "" {
			dependents = append(dependents, item.SupersededBy)
		} else if item.Status().Open() {
			dependents = append(dependents, item.Children...)
		}
		if item.Status().Delivered() {
			if err := resumeAfter(tx, id, seen); err != nil {
				return err
			}
		} else if item.Status().Open() && slices.ContainsFunc(item.Blockers, board.IsUnlanded) {
			item.Blockers = slices.DeleteFunc(slices.Clone(item.Blockers), board.IsUnlanded)
			item.UpdateStatus()
			tx.Save(item)
		}
	}
	return nil
}
