package ship

import (
	"context"
	"slices"
	"time"

	"acop/internal/deliver"
	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/ui"
)

const (
	shortestPoll = 500 * time.Millisecond
	longestPoll  = 5 * time.Second
	// longestOutage is how long a run that is not to last for ever waits for the owner.
	longestOutage = 10 * time.Minute
	// reviewerPause is how often a run that lasts for ever gives a failing review command another try.
	reviewerPause = 5 * time.Minute
)

// run is the state of one [Ship.Run]. Only the loop changes it.
type run struct {
	*Ship
	crew
	record *record
	view   *view
	result *Result
	turns  planner
	// unlandable has the reasons why the last landing left accepted items where they are.
	unlandable map[string]deliver.Setback
	// refusals says why each stage last took nothing.
	refusals [stages]string
	// outage is when the owner stopped answering.
	outage time.Time
	// resumed is when the reviewer last forgot its failures.
	resumed time.Time
}

// outcome is how a turn ended.
type outcome struct {
	turn turn
	// idle says that the turn found nothing that it could do, and refusal why.
	idle    bool
	refusal string
	// stalled says that the refusal is a fault, which a person should hear of.
	stalled       bool
	landed, notes []string
	unlandable    map[string]deliver.Setback
	// err ends the run, unless it is an outage.
	err error
}

// loop starts whatever turns the board allows, whenever one ends. It plans from the last state seen, which the run's own
// writes keep current, and asks the owner only after a silence and before it ends.
func (r *run) loop(ctx context.Context) (failure error) {
	ended, poll, confirmed := make(chan outcome), shortestPoll, false
	defer func() {
		for len(r.turns.running) > 0 {
			if err := r.collect(<-ended); failure == nil && ctx.Err() == nil {
				failure = err
			}
		}
	}()
	for tip := ""; ctx.Err() == nil; {
		board, err := r.survey(ctx, false)
		if err != nil {
			return unlessStopped(ctx, err)
		}
		if r.view.show(board); board.tip != tip {
			tip, poll = board.tip, shortestPoll
		}
		for _, t := range r.turns.plan(board, r.Jobs, time.Now()) {
			go func() { ended <- r.take(ctx, t) }()
		}
		pause := poll
		if len(r.turns.running) == 0 && !board.underWay && !r.turns.paused(time.Now()) && !r.Forever && r.outage.IsZero() {
			if confirmed {
				return nil
			}
			pause = 0
		}
		select {
		case o := <-ended:
			confirmed, err = false, r.collect(o)
		case <-r.changed:
			confirmed = false
		case <-time.After(pause):
			poll = min(poll*3/2, longestPoll)
			confirmed, err = r.refresh(ctx, pause)
		case <-ctx.Done():
		}
		if err != nil {
			return unlessStopped(ctx, err)
		}
	}
	r.view.event(ui.ToneWarning, "ship", "stopping, and saving the work under way")
	return nil
}

func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// refresh fetches the board, unless this clone has heard from the owner lately. With every job busy, news is of less use.
func (r *run) refresh(ctx context.Context, within time.Duration) (fetched bool, err error) {
	_, seen, err := r.Worker.Store().LastSeen()
	if within > 0 && r.turns.count(working) == r.Jobs {
		within = longestPoll
	}
	if err == nil && r.outage.IsZero() && within > 0 && time.Since(seen) < within {
		return false, nil
	}
	_, err = engine.ReadFresh(ctx, r.Worker, func(*engine.View) (*engine.Reply, error) { return &engine.Reply{}, nil })
	if err == nil {
		r.outage = time.Time{}
	}
	return err == nil, r.endure(err)
}

func (r *run) collect(o outcome) error {
	r.turns.end(o.turn, o.idle, o.err != nil, time.Now())
	r.result.Landed = append(r.result.Landed, o.landed...)
	for _, note := range o.notes {
		if !slices.Contains(r.result.Notes, note) {
			r.result.Notes = append(r.result.Notes, note)
			r.view.note("land", "acop: "+note)
		}
	}
	if o.stalled && o.refusal != r.refusals[o.turn.stage] {
		r.view.event(ui.ToneBad, "ship", o.refusal)
	}
	if r.Forever && o.turn.stage == reviewing && o.idle && time.Since(r.resumed) > reviewerPause {
		r.reviewer.Resume()
		r.resumed = time.Now()
	}
	if r.refusals[o.turn.stage] = o.refusal; o.turn.stage == landing {
		r.unlandable = o.unlandable
	}
	return r.endure(o.err)
}

// endure returns the errors that waiting will not mend.
func (r *run) endure(err error) error {
	switch {
	case !service.IsUnanswered(err):
		return err
	case r.outage.IsZero():
		r.outage = time.Now()
		r.view.event(ui.ToneWarning, "ship", "trying again: "+err.Error())
	case !r.Forever && time.Since(r.outage) > longestOutage:
		return err
	}
	return nil
}
