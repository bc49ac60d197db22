package verbs

import (
	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
)

// ReviewRoom is given by a run whose agents review too. Its work starts only while the day's budget also covers the
// reviews that are due: of that work, of work under way, and of finished work.
type ReviewRoom struct {
	// Label and Parent narrow the items that the run reviews.
	Label  string `json:"label,omitempty"`
	Parent string `json:"parent,omitempty"`
}

// ReadFundsFor is [ReadFunds] for a run that keeps room for reviews, unless room is nil.
func ReadFundsFor(v *engine.View, room *ReviewRoom) (Funds, error) {
	funds, err := ReadFunds(v)
	if err != nil || room == nil || funds.DailyBudget.IsZero() {
		return funds, err
	}
	due, err := room.due(v)
	if err != nil {
		return Funds{}, err
	}
	funds.keepsRoom = true
	dayLeft, _ := funds.DailyBudget.Left(funds.Used)
	for _, item := range due {
		itemLeft, err := funds.itemLeft(v, item)
		if IsItemBudgetSpent(err) {
			continue // Its review can have only what its work gives back.
		}
		if err != nil {
			return Funds{}, err
		}
		funds.forReviews = funds.forReviews.Plus(funds.ForRun(itemLeft, dayLeft))
	}
	return funds, nil
}

// due lists the items whose review has yet to reserve its budget.
func (r *ReviewRoom) due(v *engine.View) (items []*lease.Item, err error) {
	ledger, err := v.Ledger()
	if err != nil {
		return nil, err
	}
	working := set.Set[string]{}
	for _, reservation := range ledger.Reservations {
		if v.Now.Before(reservation.Until) {
			working.Add(reservation.ItemID)
		}
	}
	selected, err := v.Selector(engine.Narrowed(r.Label, r.Parent))
	if err != nil {
		return nil, err
	}
	for id := range working {
		item, err := v.Get(id)
		if err != nil {
			return nil, err
		}
		if item.Status().Held() && selected(board.RowOf(item)) {
			items = append(items, item)
		}
	}
	err = eachCompleted(v, func(item *lease.Item) (bool, error) {
		waits, err := waitsForReview(v, item)
		if waits && selected(board.RowOf(item)) {
			items = append(items, item)
		}
		return true, err
	})
	return items, err
}

// roomBeside returns what has to stay free for reviews if a run starts on an item.
func (f Funds) roomBeside(item *lease.Item, itemLeft, dayLeft lease.Budget) lease.Budget {
	if !f.keepsRoom || item.Status() == lease.Completed {
		return lease.Budget{}
	}
	workAndReview := func(day lease.Budget) (work, review lease.Budget) {
		work = f.ForRun(itemLeft, day)
		if afterWork, spent := itemLeft.Left(work); !spent {
			review = f.ForRun(afterWork, day)
		}
		return work, review
	}
	if work, review := workAndReview(f.DailyBudget); !f.DailyBudget.Covers(work.Plus(review)) {
		return f.forReviews // No day could cover both, so its own review takes what is left, or waits for the next.
	}
	_, review := workAndReview(dayLeft)
	return f.forReviews.Plus(review)
}
