package verbs

import (
	"context"
	"fmt"
	"reflect"

	"acop/gitstore"
	"acop/internal/engine"
	"acop/lease"
)

// TrackRequest records where some items' pull requests stand.
type TrackRequest struct {
	Items []Tracked
}

// Tracked is one item's new record, with what must happen in the same write or not at all.
type Tracked struct {
	ID string
	// Was is the record on which the caller decided.
	Was, Is *lease.PullRequest
	// Moves takes the request's branch from the commit From, or "" if it is new, to the new record's head.
	Moves bool
	From  string
	// Reject, if set, starts the next round, which inherits the new record.
	Reject *RejectRequest
}

// TrackResult names the round that a rejection started.
type TrackResult struct {
	engine.Reply
	Successor string `json:"successor,omitempty"`
}

// track is all or nothing, so a branch never moves, and no feedback is used up, without the record saying so.
func track(ctx context.Context, b *engine.Board, req TrackRequest) (*TrackResult, error) {
	return engine.Write(ctx, b, "track", req, func(tx *engine.Tx) (*TrackResult, error) {
		if err := needPulls(tx); err != nil {
			return nil, err
		}
		result := &TrackResult{}
		for _, tracked := range req.Items {
			item, err := tx.Get(tracked.ID)
			if err != nil {
				return nil, err
			}
			if item.Status().Terminal() {
				return nil, item.Refuse("tracked")
			}
			if !reflect.DeepEqual(item.PullRequest, tracked.Was) {
				return nil, lease.Errorf(lease.CodeNotActionable, "the pull request of %s has moved on", item.ID())
			}
			item.PullRequest = tracked.Is
			tx.Save(item)
			tx.Describe(item, describeRequest(tracked.Is))
			if tracked.Moves {
				tx.MoveRef(gitstore.RefUpdate{
					Ref: "refs/heads/" + tracked.Is.Branch,
					Old: gitstore.Hash(tracked.From), New: gitstore.Hash(tracked.Is.Head), Rewrites: true,
				})
			}
			if tracked.Reject != nil {
				rejected, err := returnTracked(tx, item, *tracked.Reject)
				if err != nil {
					return nil, err
				}
				result.Successor = rejected.Successor.ID
			}
		}
		if len(req.Items) > 1 {
			tx.Record.Subject = fmt.Sprintf("track: %d items", len(req.Items))
		}
		return result, nil
	})
}

// returnTracked starts the next round. If a person's push is the cause, that round is the one to take it.
func returnTracked(tx *engine.Tx, item *lease.Item, req RejectRequest) (*SupersedeResult, error) {
	if req.Attempt != nil && req.Attempt.Cause == lease.CausePush {
		successor, err := freshSuccessor(tx, item)
		if err != nil {
			return nil, err
		}
		item.PullRequest = new(*item.PullRequest)
		item.PullRequest.Round = successor.ID()
	}
	return rejectItem(tx, item, lease.StageLand, req)
}

func describeRequest(request *lease.PullRequest) string {
	if request.WaitsFor == "" {
		return "its pull request"
	}
	return "its pull request waits for " + request.WaitsFor
}
