package survey

import (
	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
)

// anyOpening reports whether one of the blocked items needs no more than the work under way, and its reviews.
func (s *surveyor) anyOpening(blocked []*lease.Item) (bool, error) {
	underWay, err := s.underWay()
	if len(underWay) == 0 || err != nil {
		return false, err
	}
	for _, item := range blocked {
		if item.Status() != lease.Blocked || !s.isForCaller(item) {
			continue
		}
		if opens, err := s.opens(item, underWay, false); opens || err != nil {
			return opens, err
		}
	}
	return false, nil
}

// underWay returns the items that are held or in review, with the epics above them.
func (s *surveyor) underWay() (set.Set[string], error) {
	statuses := []lease.Status{lease.Claimed, lease.InProgress, lease.Completed}
	items, _, err := s.v.List(engine.ListRequest{Statuses: statuses})
	ids := set.Set[string]{}
	for _, item := range items {
		for item != nil && ids.Add(item.ID()) {
			if item, err = board.EpicOf(s.v.Find, item); err != nil {
				return nil, err
			}
		}
	}
	return ids, err
}

// opens reports whether the work under way resolves all that holds an item up. An epic's own children do not hold up
// the work below it.
func (s *surveyor) opens(item *lease.Item, underWay set.Set[string], isEpicAbove bool) (bool, error) {
	resolved := 0
	for _, blocker := range item.Blocking() {
		switch {
		case blocker.Code == lease.BlockerChildren && isEpicAbove:
			continue
		case blocker.Code == lease.BlockerEpic:
			epic, err := board.EpicOf(s.v.Find, item)
			if epic == nil || err != nil {
				return false, err
			}
			if opens, err := s.opens(epic, underWay, true); !opens || err != nil {
				return false, err
			}
		case !underWay[blocker.DependsOn] && !blocker.OfFlow():
			return false, nil
		}
		resolved++
	}
	return resolved > 0, nil
}
