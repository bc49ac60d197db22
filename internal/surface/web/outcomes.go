package web

import (
	"context"
	"slices"
	"sync"
	"time"

	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
	"acop/verbs"
)

const (
	outcomesKeptFor = time.Minute
	// Only an item's file says when it was accepted. This many are read, besides those accepted since yesterday.
	acceptedRead = 200
)

// outcomes is what became of completed work. Every list is newest first.
type outcomes struct {
	// Queue is accepted and has not landed, however long ago that was.
	Queue []verbs.Outcome
	// Landed and Returned go back to the start of yesterday. Returned leaves out work whose next round is over.
	Landed, Returned               []verbs.Outcome
	LandedLeftOut, ReturnedLeftOut int
	From                           time.Time
	reply                          engine.Reply
}

// recentOutcomes spares most refreshes a walk through two days of commits.
// Every role may read all of it, so callers share it.
type recentOutcomes struct {
	mu     sync.Mutex
	kept   outcomes
	keptAt time.Time
	// counts changes with every acceptance, landing and return, and with no claim, heartbeat or note.
	counts [4]int
}

// read returns the outcomes that go with a status, which the caller has just been allowed to see.
func (r *recentOutcomes) read(ctx context.Context, board *engine.Board, status *verbs.StatusResult) (outcomes, error) {
	all := status.Counts
	counts := [4]int{all[lease.Accepted], all[lease.Consumed], all[lease.Superseded], all[lease.Cancelled]}
	r.mu.Lock()
	kept, current := r.kept, r.counts == counts && status.Now.Sub(r.keptAt).Abs() < outcomesKeptFor
	r.mu.Unlock()
	if current {
		return kept, nil
	}
	fresh, err := readOutcomes(ctx, board)
	if err == nil && !fresh.reply.Stale && len(fresh.reply.Warnings) == 0 {
		r.mu.Lock()
		r.kept, r.keptAt, r.counts = fresh, status.Now, counts
		r.mu.Unlock()
	}
	return fresh, err
}

func readOutcomes(ctx context.Context, board *engine.Board) (outcomes, error) {
	status, err := verbs.Status.Call(ctx, board, verbs.StatusRequest{Limit: rowsPerSection, Since: "yesterday"})
	if err != nil {
		return outcomes{}, err
	}
	period := status.Since
	found := outcomes{
		Landed: period.Landed, LandedLeftOut: period.Omitted["landed"], ReturnedLeftOut: period.Omitted["returned"],
		From: period.From,
	}
	reply, err := engine.Read(ctx, board, func(v *engine.View) (_ *engine.Reply, err error) {
		found.Queue, err = landingQueue(v, period.Accepted)
		if err != nil {
			return nil, err
		}
		found.Returned, err = stillReturned(v, period.Returned)
		return &engine.Reply{}, err
	})
	if err != nil {
		return outcomes{}, err
	}
	found.reply = combined(status.Reply, *reply)
	return found, nil
}

// landingQueue continues the recently accepted items with the older ones.
func landingQueue(v *engine.View, recent []verbs.Outcome) ([]verbs.Outcome, error) {
	if len(recent) >= rowsPerSection {
		return recent, nil
	}
	items, _, err := v.List(engine.ListRequest{Statuses: []lease.Status{lease.Accepted}, Limit: acceptedRead})
	listed := set.Set[string]{}
	for _, outcome := range recent {
		listed.Add(outcome.ID)
	}
	queue := slices.Clone(recent)
	for _, item := range slices.Backward(items) {
		if accepted := item.Acceptance; accepted != nil && !listed[item.ID()] {
			queue = append(queue, verbs.Outcome{
				ID: item.ID(), Title: item.WorkItem.Title, At: accepted.At, Agent: accepted.Agent,
			})
		}
	}
	slices.SortStableFunc(queue, func(a, b verbs.Outcome) int { return b.At.Compare(a.At) })
	return queue[:min(len(queue), rowsPerSection)], err
}

func stillReturned(v *engine.View, returned []verbs.Outcome) (open []verbs.Outcome, err error) {
	for _, outcome := range returned {
		next, err := v.Find(outcome.Successor)
		if err != nil && !lease.HasCode(err, lease.CodeDamaged) {
			return nil, err
		}
		if next == nil ||
			!next.Status().Delivered() && next.Status() != lease.Cancelled && next.Status() != lease.Superseded {
			open = append(open, outcome)
		}
	}
	return open, nil
}
