package verbs

import (
	"context"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// ReviewsRequest asks where the reviews stand.
type ReviewsRequest struct {
	// Cached answers from the last state seen.
	Cached bool `json:"cached,omitempty"`
}

// ReviewsResult sorts the completed items, best first. It leaves out the caller's own work, unless that is held or set
// aside.
type ReviewsResult struct {
	engine.Reply
	// Waiting is what the caller can take.
	Waiting  []Card `json:"waiting"`
	Held     []Card `json:"held"`
	SetAside []Card `json:"set_aside"`
	// Working and Ready count the items from which more reviews may come.
	Working int `json:"working_total"`
	Ready   int `json:"ready_total"`
}

func listReviews(ctx context.Context, b *engine.Board, req ReviewsRequest) (*ReviewsResult, error) {
	return engine.ReadCachedIf(ctx, b, req.Cached, func(v *engine.View) (*ReviewsResult, error) {
		result := &ReviewsResult{Waiting: []Card{}, Held: []Card{}, SetAside: []Card{}}
		live, err := v.LiveGrants()
		if err != nil {
			return nil, err
		}
		result.Working = len(live)
		if result.Ready, err = v.CountNow(lease.Ready); err != nil {
			return nil, err
		}
		roles := v.Roles
		if v.Members != nil && roles == nil {
			if _, member, _ := b.Signer(v.Members, false); member != nil {
				roles = member.Roles
			}
		}
		reviews := lease.CheckStandsFor(v.Agent, roles, "reviewer") == nil
		return result, eachCompleted(v, func(item *lease.Item) (bool, error) {
			card, err := card(v, item)
			if err != nil {
				return false, err
			}
			waits, err := waitsForCaller(v, item, nil)
			switch {
			case item.Review.Live(v.Now):
				result.Held = append(result.Held, card)
			case item.Review.SetAside() || item.Hold != nil || card.Pause != nil:
				result.SetAside = append(result.SetAside, card)
			case waits && reviews:
				result.Waiting = append(result.Waiting, card)
			}
			return true, err
		})
	})
}

// eachCompleted visits the items that await review, best first.
func eachCompleted(v *engine.View, visit func(*lease.Item) (more bool, err error)) error {
	var ids []string
	err := v.ScanNow(lease.Completed, func(row *board.Row) bool {
		ids = append(ids, row.ID)
		return true
	})
	if err != nil {
		return err
	}
	for _, id := range ids {
		item, err := v.Get(id)
		if err != nil {
			return err
		}
		if more, err := visit(item); !more || err != nil {
			return err
		}
	}
	return nil
}

// waitsForReview reports whether a run could take the review of a completed item now.
func waitsForReview(v *engine.View, item *lease.Item) (bool, error) {
	if item.Review.Live(v.Now) || item.Review.SetAside() || item.Hold != nil || item.ReviewedElsewhere() {
		return false, nil
	}
	if paused, err := v.AnyPause(v.Peek, item); paused != nil || err != nil {
		return false, err
	}
	refusal, _, err := StackRefusal(v, item)
	return refusal == nil && err == nil, err
}

func waitsForCaller(v *engine.View, item *lease.Item, inspection *engine.Inspection) (bool, error) {
	if waits, err := waitsForReview(v, item); !waits {
		return false, err
	}
	err := checkReviewer(v, item, inspection)
	if lease.HasCode(err, lease.CodeForbidden) {
		return false, nil
	}
	return err == nil, err
}
