package run

import (
	"slices"

	"acop/internal/run/survey"
	"acop/internal/set"
)

// needs follows which items wait for a person.
type needs struct {
	// peopleReview says that every review needs a person.
	peopleReview bool
	current      []survey.Left
}

// update returns the items that have come to need a person since the last snapshot.
func (n *needs) update(board *survey.Snapshot) (added []survey.Left) {
	known := set.Of(n.current)
	n.current = nil
	for _, left := range board.Left {
		if !left.NeedsPerson && (!n.peopleReview || !slices.Contains(board.Reviewable, left.ID)) {
			continue
		}
		n.current = append(n.current, left)
		if !known[left] {
			added = append(added, left)
		}
	}
	return added
}
