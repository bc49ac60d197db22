package run

import (
	"context"
	"slices"

	"acop/internal/engine"
	"acop/internal/service"
)

// Follower is a stage for which the last write of another stage's task may make an offer.
type Follower interface {
	// Follows reports whether a lease is worth asking for along with that write, before any survey shows an offer.
	Follows(Stage) bool
}

// Follows is part of [Follower]: completed work wants a review.
func (r *Review) Follows(stage Stage) bool {
	_, isWork := stage.(*Work)
	return isWork && !r.blame.isStalled() && !r.isResting()
}

// Follows is part of [Follower]: an acceptance frees the items downstream, and a rejection makes a new round.
func (w *Work) Follows(stage Stage) bool {
	_, isReview := stage.(*Review)
	return isReview && !w.blame.isStalled() && !w.isResting()
}

// handOver is what a task's context knows of the loop that runs it.
type handOver struct {
	loop *loop
	from Stage
	// run is the context of the whole run, which a task of the next stage gets.
	run context.Context
}

type handOverKey struct{}

// reservation asks the loop for a job of the stage that follows another. The answer is nil if there is none.
type reservation struct {
	after  Stage
	answer chan *slots
}

// withNextLease makes a task's last write. If a [Follower] has a job free, it takes its lease in the same push.
// write may run for long first, as through checks: the job is asked for only once the write is queued.
func withNextLease(ctx context.Context, write func(context.Context)) {
	h, ok := ctx.Value(handOverKey{}).(handOver)
	if !ok || len(h.loop.Stages) == 1 {
		write(ctx)
		return
	}
	written := make(chan struct{})
	engine.InOrder(ctx,
		func(ctx context.Context) {
			defer close(written)
			write(ctx)
		},
		func(ctx context.Context) {
			select {
			case <-written: // There is no push to share.
			default:
				h.takeNext(ctx)
			}
		})
}

func (h handOver) takeNext(sharing context.Context) {
	if h.run.Err() != nil {
		return
	}
	asked := &reservation{after: h.from, answer: make(chan *slots)}
	h.loop.events <- event{reservation: asked}
	s := <-asked.answer
	if s == nil {
		return
	}
	// Like the write that it joins, this outlasts a signal: only a task can give its lease back.
	ctx := context.WithoutCancel(sharing)
	task, err := s.stage.Take(ctx, Offers{})
	if err != nil && !service.IsUnanswered(err) {
		// Nothing was on offer yet. A refusal that matters comes again when a survey shows an offer.
		err = ErrNothingDone
	}
	go h.loop.perform(h.run, s, "", task, err)
}

// reserve returns the stage that follows another, with one of its jobs counted as taken, or nil.
func (l *loop) reserve(after Stage) *slots {
	at := slices.IndexFunc(l.slots, func(s *slots) bool {
		follower, ok := s.stage.(Follower)
		return ok && s.running < s.stage.Jobs() && !l.Now().Before(s.paused) && follower.Follows(after)
	})
	if at < 0 || l.ending {
		return nil
	}
	s := l.slots[at]
	s.taking++
	s.running++
	return s
}
