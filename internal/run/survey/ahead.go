package survey

import (
	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
)

// startableAhead returns the run's blocked items that a claim may get, with so many levels allowed.
func (s *surveyor) startableAhead(levels int) (items []*lease.Item, err error) {
	rows, err := s.v.StartableAhead(levels)
	if len(rows) == 0 || err != nil {
		return nil, err
	}
	filter := engine.Narrowed(s.req.Label, s.req.Parent)
	filter.Branch, filter.Repo = s.req.Branch, s.req.Repo
	selected, err := s.v.Selector(filter)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		item, err := s.v.Get(row.ID)
		if err != nil {
			return nil, err
		}
		if selected(row) && s.isForCaller(item) {
			items = append(items, item)
		}
	}
	return items, nil
}

// withAhead adds the items that may start ahead to the ready ones.
func (s *surveyor) withAhead(ready []*lease.Item) ([]*lease.Item, error) {
	items, err := s.startableAhead(s.req.Ahead)
	s.ahead = set.By(items, (*lease.Item).ID)
	return append(ready, items...), err
}

// behindReviews looks for work that only reviews hold up, for a run that has nothing else to take.
func (s *surveyor) behindReviews() error {
	if s.req.Ahead > 0 || len(s.Claimable) > 0 || s.Counts.Blocked == 0 {
		return nil
	}
	items, err := s.startableAhead(1)
	s.BehindReviews = len(items) > 0
	return err
}
