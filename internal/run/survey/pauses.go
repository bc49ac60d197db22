package survey

import (
	"slices"

	"acop/internal/board"
	"acop/internal/set"
)

// heedPauses takes what is paused off the offers, and says so of what is left.
func (s *surveyor) heedPauses() error {
	held, unwanted := set.Set[string]{}, set.Set[string]{}
	for i := range s.Left {
		left := &s.Left[i]
		item, err := s.v.Get(left.ID)
		if err != nil {
			return err
		}
		paused, err := board.PauseOf(s.v.Peek, item)
		if err != nil {
			return err
		}
		if paused != nil {
			held.Add(left.ID)
			if paused.OfPlan() {
				unwanted.Add(left.ID)
			}
			left.NeedsPerson = true
			left.Reason = paused.Reason(left.ID) + ": " + paused.Remedy()
		}
	}
	// Work that has left its plan is no run's, and nobody waits for it.
	s.Left = slices.DeleteFunc(s.Left, func(left Left) bool { return unwanted[left.ID] })
	whole, err := s.v.BoardPause()
	s.Paused, s.Pauses = whole != nil, len(held)-len(unwanted)
	for _, offers := range []*[]string{&s.Claimable, &s.Reviewable, &s.Accepted} {
		*offers = slices.DeleteFunc(*offers, func(id string) bool { return s.Paused || held[id] })
	}
	if s.Paused {
		s.Unread = 0
	}
	return err
}
