package run

import (
	"context"
	"errors"

	"acop/internal/engine"
	"acop/internal/run/survey"
	"acop/internal/service"
	"acop/internal/ui"
	"acop/verbs"
)

// recovery is the stage that gives back the leases of this clone that nobody uses any more, as after a kill.
// The work stays in its worktree, where the next task finds it.
type recovery struct {
	worker, reviewer *engine.Board
	source           Source
	marks            *record
	view             View
}

func (r *recovery) Name() string { return resuming }
func (r *recovery) Jobs() int    { return 1 }
func (r *recovery) ID() string   { return "ship" }

func (r *recovery) abandoned(leases []survey.Lease) (found []survey.Lease) {
	for _, held := range leases {
		if r.marks.isAbandoned(held.Intent) {
			found = append(found, held)
		}
	}
	return found
}

func (r *recovery) Offers(board *survey.Snapshot) Offers {
	offers := Offers{Version: board.Tip}
	for _, held := range append(r.abandoned(board.Claims), r.abandoned(board.Reviews)...) {
		offers.IDs = append(offers.IDs, held.ID)
	}
	return offers
}

// Take looks again, since a task of this run may have ended its lease since the snapshot.
func (r *recovery) Take(ctx context.Context, _ Offers) (Task, error) {
	board, err := r.source.Survey(ctx, false, false)
	if err != nil {
		return nil, err
	}
	task := &recoveryTask{r, r.abandoned(board.Claims), r.abandoned(board.Reviews), board.Budget.Any()}
	if len(task.claims)+len(task.reviews) == 0 {
		return nil, ErrNothingDone
	}
	return task, nil
}

type recoveryTask struct {
	*recovery
	claims, reviews []survey.Lease
	budgeted        bool
}

func (t *recoveryTask) Run(ctx context.Context) error {
	t.payTabs(ctx)
	errs := make([]error, len(t.claims)+len(t.reviews))
	var writes []func(context.Context)
	for i, held := range append(t.claims, t.reviews...) {
		writes = append(writes, func(ctx context.Context) { errs[i] = t.release(ctx, held, i >= len(t.claims)) })
	}
	engine.Together(ctx, writes...)
	for _, err := range errs {
		if service.IsUnanswered(err) {
			return err
		}
	}
	if errors.Join(errs...) != nil {
		return ErrNothingDone // It has ended, or is held under another key and will lapse.
	}
	return nil
}

// holder is the board under a lease's own name, which an open board lets anybody use.
func (r *recovery) holder(name string, isReview bool) *engine.Board {
	if isReview {
		return r.reviewer.As(engine.Caller{Agent: name})
	}
	return r.worker.As(engine.Caller{Agent: name})
}

func (t *recoveryTask) release(ctx context.Context, held survey.Lease, isReview bool) (err error) {
	holder := t.holder(held.Holder, isReview)
	if t.budgeted {
		if err := forfeit(ctx, holder, held); err != nil {
			return err
		}
	}
	if isReview {
		req := verbs.ReviewRequest{ID: held.ItemID, ReviewID: held.ID, Release: true}
		_, err = verbs.Review.Call(ctx, holder, req)
	} else {
		req := verbs.ReleaseRequest{ClaimRef: engine.ClaimRef{Ref: held.ID}, Reason: "the run that held it has ended"}
		_, err = verbs.Release.Call(ctx, holder, req)
	}
	if err == nil {
		t.view.Event(ui.ToneFaint, held.ItemID, "taken back from a run that has ended")
	}
	return err
}
