package run

import (
	"context"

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
// For a run that goes ahead, a completion frees them too.
func (w *Work) Follows(stage Stage) bool {
	_, isReview := stage.(*Review)
	_, isWork := stage.(*Work)
	return (isReview || (isWork && w.Claim.Ahead > 0)) && !w.blame.isStalled() && !w.isResting()
}

// handOver is what a task's context knows of the loop that runs it.
type handOver struct {
	loop *loop
	from Stage
	// run is the context of the whole run, which a task of the next stage gets.
	run context.Context
}

type handOverKey struct{}

// reservation asks the loop for a job of a stage, along with the last write of another's task or of its own.
type reservation struct {
	of     *slots
	after  Stage
	answer chan bool
}

// withNextLease makes a task's last write. Each [Follower] that has a job free takes its lease in the same push.
// write may run for long first, as through checks: the jobs are asked for only once the write is queued.
func withNextLease(ctx context.Context, write func(context.Context) error) (err error) {
	h, ok := ctx.Value(handOverKey{}).(handOver)
	if !ok || len(h.loop.Stages) == 1 {
		return write(ctx)
	}
	written := make(chan struct{})
	succeeds := func() bool {
		<-written
		return err == nil
	}
	writes := []func(context.Context){func(ctx context.Context) {
		defer close(written)
		err = write(ctx)
	}}
	for _, s := range h.loop.slots {
		if _, follows := s.stage.(Follower); !follows {
			continue
		}
		writes = append(writes, func(ctx context.Context) {
			select {
			case <-written: // There is no push to share.
			default:
				h.takeNext(ctx, s, succeeds)
			}
		})
	}
	engine.InOrder(ctx, writes...)
	return err
}

func (h handOver) takeNext(sharing context.Context, s *slots, succeeds func() bool) {
	if h.run.Err() != nil {
		return
	}
	asked := &reservation{of: s, after: h.from, answer: make(chan bool)}
	h.loop.events <- event{reservation: asked}
	if !<-asked.answer {
		return
	}
	// Like the write that it joins, this outlasts a signal: only a task can give its lease back.
	ctx := context.WithoutCancel(sharing)
	task, err := s.stage.Take(ctx, Offers{})
	if err != nil && !service.IsUnanswered(err) {
		// Nothing was on offer yet. A refusal that matters comes again when a survey shows an offer.
		err = ErrNothingDone
	}
	go func() {
		run, cancel := context.WithCancel(h.run)
		defer cancel()
		if s.stage == h.from && !succeeds() {
			cancel() // The task whose job this was to inherit still needs it.
		}
		h.loop.perform(run, s, "", task, err)
	}()
}

// reserve reports whether a stage follows another, and then counts one of its jobs as taken.
// A stage that follows itself gets the job of the task that is ending.
func (l *loop) reserve(s *slots, after Stage) bool {
	busy := s.running
	if s.stage == after {
		busy--
	}
	follower, ok := s.stage.(Follower)
	if !ok || l.ending || busy >= s.stage.Jobs() || l.Now().Before(s.paused) || !follower.Follows(after) {
		return false
	}
	s.taking++
	s.running++
	return true
}
