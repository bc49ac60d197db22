package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"acop/internal/deliver"
	"acop/internal/run/survey"
	"acop/internal/service"
	"acop/internal/ui"
)

// Land is the stage that takes accepted work to its branch.
type Land struct {
	Lander  deliver.Lander
	Request deliver.Request
	View    View
	// Patience has the clock of a loop's pauses.
	Patience service.Patience

	// narrowed lands only what the survey lists. carriesOn lets a red or protected branch stop nothing but the landing.
	narrowed, carriesOn bool

	mu     sync.Mutex
	result *deliver.Result
	// refusal is why the last pass could land nothing, if that was not about one item.
	refusal string
}

// Name is part of [Stage].
func (l *Land) Name() string { return landing }

// Jobs is part of [Stage].
func (l *Land) Jobs() int { return 1 }

func (l *Land) prepare() {
	l.result = deliver.NewResult()
	l.Lander.Memory = &deliver.Memory{}
	l.Lander.Progress = func(line string) { l.View.Progress(l.Name(), "land", line) }
	l.Lander.OnLanded = func(id string) { l.View.Event(ui.ToneGood, id, "landed") }
	l.Lander.OnReturned = func(back deliver.Setback) {
		l.View.Event(ui.ToneWarning, back.ID, "returned, as "+back.Successor+": "+back.Reason)
	}
}

// Loop is acop land --loop. It lands until ctx ends or a pass fails for good. With IDs it ends once none of them waits.
func (l *Land) Loop(ctx context.Context) (*deliver.Result, error) {
	l.prepare()
	// The first pass refuses what can never work, also with nothing to land.
	err := landTask{l, l.Request}.Run(ctx)
	if err == nil || errors.Is(err, ErrNothingDone) || service.IsUnanswered(err) {
		l.Lander.Informed = true
		runner := Runner{
			Source: boardSource{board: l.Lander.Board}, Stages: []Stage{l}, Forever: true, View: l.View,
			Now: l.Patience.Now, Sleep: l.Patience.Sleep,
		}
		err = runner.Run(ctx)
	}
	if errors.Is(err, ErrFinished) || ctx.Err() != nil {
		err = nil
	}
	return l.result, err
}

// Offers is part of [Stage]. A pass runs checks, so a mere renewal on the board is no reason for another.
func (l *Land) Offers(board *survey.Snapshot) Offers {
	offers := Offers{IDs: board.Accepted, Version: fmt.Sprint(board.Counts.Landed, board.Pauses)}
	if len(l.Request.IDs) > 0 && len(offers.IDs) == 0 {
		offers.More = 1 // Somebody else has landed them, or sent them back.
	}
	return offers
}

// Take is part of [Stage]. A landing needs no lease: the push decides.
func (l *Land) Take(_ context.Context, offers Offers) (Task, error) {
	request := l.Request
	if l.narrowed {
		request.Only = offers.IDs
	}
	return landTask{l, request}, nil
}

// landTask is one pass over the accepted work.
type landTask struct {
	stage   *Land
	request deliver.Request
}

func (t landTask) ID() string { return "land" }

func (t landTask) Run(ctx context.Context) error {
	l := t.stage
	result, err := l.Lander.Pass(ctx, t.request)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.add(result)
	switch {
	case ctx.Err() != nil:
		return nil
	case service.IsUnanswered(err) || (err != nil && !l.carriesOn):
		return err
	case err == nil && len(t.request.IDs) > 0 && (len(result.Waiting) == 0 || len(result.Returned) > 0):
		return ErrFinished
	case err == nil:
		l.refusal = ""
	case err.Error() != l.refusal:
		l.refusal = err.Error()
		l.View.Event(ui.ToneBad, "", l.refusal)
	}
	if len(result.Landed)+len(result.Returned) == 0 {
		return ErrNothingDone
	}
	return nil
}

// add takes in a later result, and shows its new warnings. The caller holds the lock.
func (l *Land) add(result *deliver.Result) {
	for _, warning := range result.Warnings {
		if !slices.Contains(l.result.Warnings, warning) {
			l.View.Warning("land", warning)
		}
	}
	l.result.Add(result)
}

// whyLeft says why the last pass left an accepted item where it is, or returns "".
func (l *Land) whyLeft(id string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, waiting := range l.result.Waiting {
		if waiting.ID == id {
			return waiting.Reason
		}
	}
	return l.refusal
}
