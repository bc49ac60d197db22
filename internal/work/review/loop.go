package review

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/lease"
)

const (
	shortestIdle = 200 * time.Millisecond
	longestIdle  = 3 * time.Second
	// unclaimedFor is how long a loop waits for somebody to start on ready work. A fleet looks more often than this.
	unclaimedFor     = 8 * time.Second
	toleratedOutages = 20
)

// Result is what some reviews came to.
type Result struct {
	engine.Reply
	// WorkItem and Verdict are those of the last review.
	WorkItem *lease.WorkItem `json:"work_item"`
	Verdict  string          `json:"verdict"`
	Reviews  []Outcome       `json:"reviews"`
}

// Batch says which reviews to run.
type Batch struct {
	// ID is one item, or "" for the next ones.
	ID   string
	Loop bool `flag:"loop" help:"keep reviewing until no review waits and no work is under way"`
	Jobs int  `flag:"jobs,positive" help:"run up to <N> reviews at once (default: 1, or with --loop fleet.jobs)"`
}

// Run does the reviews. When ctx ends it takes no more, and waits for the commands, which have been sent the signal.
func (r *Reviewer) Run(ctx context.Context, batch Batch) (*Result, error) {
	result := &Result{Reply: engine.Reply{ProtocolVersion: lease.Version}, Reviews: []Outcome{}}
	batch.Jobs = max(batch.Jobs, 1)
	l := &loop{Reviewer: r, Batch: batch, result: result, finished: make(chan Outcome)}
	err := l.takeAll(ctx)
	for l.running > 0 {
		l.collect(<-l.finished)
	}
	switch givenUp := r.GivenUp(); {
	case ctx.Err() != nil:
		return result, lease.Errorf(lease.CodeCommandFailed, "interrupted").Hint("acop status")
	case err != nil:
		return result, err
	case !batch.Loop:
		return result, l.failure
	case len(givenUp) > 0:
		return result, lease.Errorf(lease.CodeCommandFailed, "could not review %s, and set nothing aside for that: %v",
			strings.Join(givenUp, ", "), l.failure).Hint("repair the cause, and run acop review again")
	}
	return result, nil
}

type loop struct {
	*Reviewer
	Batch
	result   *Result
	running  int
	finished chan Outcome
	// failure is the last one, and active when a review or work was last seen under way.
	failure error
	active  time.Time
}

func (l *loop) takeAll(ctx context.Context) error {
	started, outages := 0, 0
	l.active = l.Patience.Now()
	for idle := shortestIdle; ctx.Err() == nil && (l.Loop || started < l.Jobs); {
		if l.running == l.Jobs {
			l.collect(<-l.finished)
		}
		if err := l.Stalled(); err != nil {
			return err
		}
		job, err := l.Take(ctx, l.ID)
		switch none := lease.HasCode(err, lease.CodeNoWork); {
		case err == nil:
			started, outages, idle = started+1, 0, shortestIdle
			l.running++
			l.say(job.ID(), "reviewing")
			go func() { l.finished <- job.Run(ctx) }()
			continue
		case none && !l.Loop && started > 0:
			return nil
		case none && l.Loop:
			if more, err := l.moreIsComing(ctx); !more {
				return err
			}
			outages = 0
		case l.Loop && service.IsUnanswered(err) && outages < toleratedOutages:
			outages++
		default:
			return err
		}
		if l.running == 0 {
			_ = l.Patience.Sleep(ctx, idle) // The loop's condition sees an interruption.
		} else {
			select {
			case outcome := <-l.finished:
				l.collect(outcome)
			case <-time.After(idle):
			}
		}
		idle = min(2*idle, longestIdle)
	}
	return nil
}

func (l *loop) say(id, news string) {
	if l.Stdout == nil {
		l.Line(id, "acop: "+news)
	}
}

func (l *loop) collect(outcome Outcome) {
	l.running, l.active = l.running-1, l.Patience.Now()
	r := l.result
	r.WorkItem, r.Verdict = &outcome.WorkItem, outcome.Verdict
	r.Reviews, r.Warnings = append(r.Reviews, outcome), append(r.Warnings, outcome.Warnings...)
	if outcome.Failure != nil {
		l.failure = outcome.Failure
	}
	l.say(outcome.WorkItem.ID, cmp.Or(outcome.Verdict, "no verdict: "+outcome.Reason))
}

// moreIsComing looks at the state that the refusal has just fetched. Another's review counts, since its lease may lapse.
func (l *loop) moreIsComing(ctx context.Context) (bool, error) {
	if l.running > 0 {
		return true, nil
	}
	board, err := engine.Reviews.Call(ctx, l.Board, engine.ReviewsRequest{Cached: true})
	if err != nil {
		return service.IsOutage(err), err
	}
	if board.Working > 0 || len(board.Held) > 0 {
		l.active = l.Patience.Now()
		return true, nil
	}
	givenUp := l.GivenUp()
	waiting := slices.ContainsFunc(board.Waiting, func(card engine.Card) bool { return !slices.Contains(givenUp, card.WorkItem.ID) })
	return (waiting || board.Ready > 0) && l.Patience.Now().Sub(l.active) < unclaimedFor, nil
}
