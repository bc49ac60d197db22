package verbs

import (
	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// ReviewQueue is the work that waits for a person's review, as status orders it: each item after what it is built on.
type ReviewQueue struct {
	engine.Reply
	Items []QueuedReview
	// More says that the queue goes on beyond Items.
	More bool
}

// QueuedReview is one item of a [ReviewQueue].
type QueuedReview struct {
	ID, Title string
	// Mine says that the caller may accept the item once all below it is accepted, and Due that all of that is.
	Mine, Due bool
}

// ReadReviewQueue returns the head of the queue.
func ReadReviewQueue(v *engine.View) (*ReviewQueue, error) {
	var completed []string
	err := v.ScanNow(lease.Completed, func(row *board.Row) bool {
		completed = append(completed, row.ID)
		return len(completed) <= reviewsSearched
	})
	if err != nil {
		return nil, err
	}
	queue := &ReviewQueue{More: len(completed) > reviewsSearched}
	ordered, err := bottomFirst(v, completed[:min(len(completed), reviewsSearched)], 0)
	if err != nil {
		return nil, err
	}
	for _, id := range ordered {
		item, err := v.Get(id)
		if err != nil {
			return nil, err
		}
		need, err := stackNeed(v, item, needOf(v, item))
		if err != nil {
			return nil, err
		}
		if need.Kind != NeedReview {
			continue
		}
		below, err := board.Awaiting(v.Find, item)
		if err != nil {
			return nil, err
		}
		queue.Items = append(queue.Items, QueuedReview{
			ID: id, Title: need.Title, Mine: v.CheckAcceptor(v.Agent, item) == nil, Due: below.IsEmpty(),
		})
	}
	return queue, nil
}

// Next returns the first item that the caller can accept now, or "".
func (q *ReviewQueue) Next() string {
	for _, item := range q.Items {
		if item.Mine && item.Due {
			return item.ID
		}
	}
	return ""
}

// AcceptedFirst returns the work that must be accepted before an item can be, lowest first.
func AcceptedFirst(v *engine.View, id string) ([]*lease.Item, error) {
	item, err := v.Get(id)
	if err != nil || item.Status() != lease.Completed {
		return nil, err
	}
	below, err := board.Awaiting(v.Find, item)
	if err != nil {
		return nil, err
	}
	return below.Items, nil
}
