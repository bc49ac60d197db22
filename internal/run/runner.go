// Package run is the one loop behind acop run, review, land and ship, which differ only in their stages.
//
// A [Runner] surveys the board, asks each [Stage] what is on offer, and runs the tasks that it takes. The board is the
// only state, so any number of runners share the work, and a new one carries on for a dead one. Read runner.go, then
// work.go. keeper.go renews every lease, and blame.go decides whose fault a failure was.
package run

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"acop/internal/run/survey"
	"acop/internal/service"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

// Stage is one kind of task. The runner calls Take from several goroutines, and the rest from one.
type Stage interface {
	// Name is what the stage does, such as "working". Jobs is how many of its tasks may run at once.
	Name() string
	Jobs() int
	// Offers says what the stage could take from a snapshot. It does no input or output.
	Offers(*survey.Snapshot) Offers
	// Take gets a lease. With nothing to take, the error has [lease.CodeNoWork].
	Take(context.Context, Offers) (Task, error)
}

// Offers is what a board has for a stage.
type Offers struct {
	IDs []string
	// More counts offers beyond those in IDs.
	More int
	// Version changes when an offer that came to nothing could end differently.
	Version string
	// Patience is how long after the last activity the run is to go on waiting for more. It may be [Indefinitely].
	Patience time.Duration
}

// postponed is the offers of a stage that will take them later.
func (o Offers) postponed() Offers {
	if len(o.IDs)+o.More > 0 {
		return Offers{Patience: Indefinitely}
	}
	return o
}

// Indefinitely is the patience of a stage for which somebody is at work.
const Indefinitely = time.Duration(math.MaxInt64)

// Task is a lease that has been taken. Run ends it in every case, also after ctx has ended.
type Task interface {
	// ID is "" for a task that is too frequent to show.
	ID() string
	// Run returns an error only if that ends the run, or the owner did not answer. It may be [ErrNothingDone].
	Run(ctx context.Context) error
}

// Settler is a stage with decisions that wait until it has nothing left to do.
type Settler interface {
	// Settle reports whether the stage may have offers again.
	Settle(context.Context, *survey.Snapshot) (bool, error)
}

var (
	// ErrNothingDone is from a task that left the board as it was, and need not be repeated soon.
	ErrNothingDone = errors.New("nothing was done")
	// ErrFinished is from a task that has done all that the run is for.
	ErrFinished = errors.New("the run is finished")
)

// Source is the board, as a runner reads it.
type Source interface {
	// Survey asks the owner if fresh is set, and reads every item if whole is.
	Survey(ctx context.Context, fresh, whole bool) (*survey.Snapshot, error)
	// Seen returns the newest commit that this clone knows, and when it last heard from the owner. It is cheap.
	Seen() (tip string, heard time.Time)
}

// The one policy for waiting.
const (
	// glance is how often a runner looks for a write by another process of its clone.
	glance = 100 * time.Millisecond
	// An idle runner asks the owner ever less often, down to four times a minute.
	shortestPoll, longestPoll = 500 * time.Millisecond, 15 * time.Second
	// retryOffers is when offers that came to nothing are tried unprompted, as a branch can be mended off the board.
	retryOffers = time.Minute
	// longestOutage is how long a run that is not to last for ever waits for the owner.
	longestOutage = 10 * time.Minute
)

// Runner runs stages until none has anything to do or to wait for.
type Runner struct {
	Source Source
	Stages []Stage
	// Forever keeps waiting for new work, and for an owner that does not answer.
	Forever bool
	View    View
	// Now and Sleep are the clock while no task runs. They default to the system's.
	Now   func() time.Time
	Sleep func(context.Context, time.Duration) error

	// board is the last snapshot read.
	board *survey.Snapshot
}

// slots is the state of one stage.
type slots struct {
	stage Stage
	// taking counts the tasks whose lease is not on the board yet, and running all of them.
	taking, running int
	// tried is the last offers that came to nothing, and retry when they may be tried again.
	tried string
	retry time.Time
	// paused is until when the stage leaves an owner alone that did not answer.
	paused time.Time
}

// event says that a task has its lease, or has ended.
type event struct {
	slots  *slots
	offers string
	// taken and ended are both set if taking failed.
	taken, ended bool
	err          error
	// reservation, if set, is all that the event is for.
	reservation *reservation
}

// loop is the state of one [Runner.Run].
type loop struct {
	*Runner
	slots  []*slots
	events chan event
	// whole ends with the run. A task's own context may end with the task.
	whole context.Context
	// stale says that this run may have written since board was read. confirmed says that the owner has just sent it.
	stale, confirmed bool
	// ending says that no further task may start.
	ending bool
	// saidPaused says that the run has told of the board's pause.
	saidPaused bool
	// toldBudget says that the view has heard of the spent budget.
	toldBudget bool
	// done counts the tasks that did something.
	done int
	// active is when anything was last under way, asked when the owner was, and outage when it stopped answering.
	active, asked, outage time.Time
	poll                  time.Duration
}

// Run returns once every task has ended. An interruption is no error; the caller has the context.
func (r *Runner) Run(ctx context.Context) error {
	if r.Now == nil {
		r.Now, r.Sleep = time.Now, service.Sleep
	}
	l := &loop{Runner: r, events: make(chan event), stale: true, poll: shortestPoll, active: r.Now(), asked: r.Now()}
	l.whole = ctx
	for _, stage := range r.Stages {
		l.slots = append(l.slots, &slots{stage: stage})
	}
	err := l.run(ctx)
	l.ending = true
	if ctx.Err() != nil {
		r.View.Event(ui.ToneWarning, "", "stopping, and saving the work under way")
	}
	for l.running() > 0 {
		if failure := l.collect(<-l.events); err == nil {
			err = failure
		}
	}
	if ctx.Err() != nil || errors.Is(err, ErrFinished) {
		return nil
	}
	return err
}

func (l *loop) run(ctx context.Context) error {
	for ctx.Err() == nil {
		if err := l.read(ctx); err != nil {
			return err
		}
		waiting, err := l.plan(ctx)
		switch {
		case err != nil:
			return err
		case l.stale:
		case waiting || l.running() > 0 || l.Forever || !l.outage.IsZero():
			err = l.wait(ctx)
		case l.confirmed:
			return nil
		default:
			err = l.fetch(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) running() (count int) {
	for _, s := range l.slots {
		count += s.running
	}
	return count
}

// read brings the snapshot up to what this clone has seen, which the run's own writes keep current.
func (l *loop) read(ctx context.Context) error {
	tip, _ := l.Source.Seen()
	if !l.stale && (tip == "" || tip == l.board.Tip) {
		return nil
	}
	board, err := l.Source.Survey(ctx, false, false)
	if err != nil && l.board == nil {
		return err
	}
	l.stale, l.confirmed = false, false
	if err != nil {
		return l.unlessOutage(err)
	}
	l.use(board)
	return nil
}

// fetch asks the owner. With no task running, the answer decides whether the run ends, so it is a whole one.
func (l *loop) fetch(ctx context.Context) error {
	l.asked, l.poll = l.Now(), min(2*l.poll, longestPoll)
	whole := l.running() == 0 && !l.Forever
	board, err := l.Source.Survey(ctx, true, whole)
	if err != nil {
		return l.unlessOutage(err)
	}
	l.outage, l.confirmed = time.Time{}, whole
	l.use(board)
	return nil
}

func (l *loop) use(board *survey.Snapshot) {
	l.board = board
	l.View.Board(board)
	l.tellBudget(board)
}

// plan starts what the snapshot allows, and reports whether any stage is waiting for more.
func (l *loop) plan(ctx context.Context) (waiting bool, err error) {
	now := l.Now()
	waiting = l.awaitsResume()
	for _, s := range l.slots {
		offers := s.stage.Offers(l.board)
		l.start(ctx, s, offers, now)
		if s.running > 0 || offers.Patience == Indefinitely {
			l.active = now
		}
		waiting = waiting || now.Sub(l.active) < offers.Patience || now.Before(s.paused)
		if settler, ok := s.stage.(Settler); ok && s.running == 0 && !now.Before(s.paused) {
			again, err := settler.Settle(ctx, l.board)
			if err := l.pauseOnOutage(s, err); err != nil {
				return false, err
			}
			if again {
				l.stale = true
				l.done++
			}
		}
	}
	return waiting, nil
}

// awaitsResume reports whether the board is paused with work left, and says so once for each pause.
func (l *loop) awaitsResume() bool {
	waits := l.board.Paused && len(l.board.Left) > 0
	if waits && !l.saidPaused {
		l.View.Event(ui.ToneWarning, "", "the board is paused, so nothing starts or lands until: acop resume")
	}
	if l.saidPaused && !waits {
		l.done++ // What came to nothing because of the pause is worth another try.
	}
	l.saidPaused = waits
	return waits
}

func (l *loop) start(ctx context.Context, s *slots, offers Offers, now time.Time) {
	key := fmt.Sprintln(strings.Join(offers.IDs, "\n"), offers.Version, l.done)
	if now.Before(s.paused) || (key == s.tried && now.Before(s.retry)) {
		return
	}
	for range min(len(offers.IDs)+offers.More-s.taking, s.stage.Jobs()-s.running) {
		s.taking++
		s.running++
		go l.take(ctx, s, offers, key)
	}
}

// take runs beside the loop.
func (l *loop) take(ctx context.Context, s *slots, offers Offers, key string) {
	task, err := s.stage.Take(ctx, offers)
	l.perform(ctx, s, key, task, err)
}

// perform reports what taking came to, and runs the task if there is one.
func (l *loop) perform(ctx context.Context, s *slots, key string, task Task, err error) {
	if lease.HasCode(err, lease.CodeNoWork) || verbs.IsBudgetSpent(err) {
		err = ErrNothingDone
	}
	if err != nil {
		l.events <- event{slots: s, offers: key, taken: true, ended: true, err: err}
		return
	}
	l.events <- event{slots: s, taken: true}
	end := func() {}
	if task.ID() != "" {
		end = l.View.Begin(s.stage.Name(), task.ID())
	}
	err = task.Run(context.WithValue(ctx, handOverKey{}, handOver{loop: l, from: s.stage, run: l.whole}))
	end()
	l.events <- event{slots: s, offers: key, ended: true, err: err}
}

func (l *loop) collect(e event) error {
	if e.reservation != nil {
		e.reservation.answer <- l.reserve(e.reservation.of, e.reservation.after)
		return nil
	}
	s := e.slots
	l.stale = true
	if e.taken {
		s.taking--
	}
	if !e.ended {
		return nil
	}
	s.running--
	if errors.Is(e.err, ErrNothingDone) {
		s.tried, s.retry = e.offers, l.Now().Add(retryOffers)
		return nil
	}
	l.done++
	if e.err == nil {
		l.poll = shortestPoll // What this run has done may set others off.
	}
	return l.pauseOnOutage(s, e.err)
}

func (l *loop) pauseOnOutage(s *slots, err error) error {
	if service.IsUnanswered(err) {
		s.paused = l.Now().Add(max(l.poll, 4*shortestPoll))
	}
	return l.unlessOutage(err)
}

// unlessOutage returns the errors that waiting will not mend.
func (l *loop) unlessOutage(err error) error {
	switch {
	case !service.IsUnanswered(err):
		return err
	case l.outage.IsZero():
		l.outage = l.Now()
		l.View.Event(ui.ToneWarning, "", "trying again: "+err.Error())
	case !l.Forever && l.Now().Sub(l.outage) > longestOutage:
		return err
	}
	return nil
}

// wait returns after an event or a glance, and asks the owner if this clone has not heard from it for a while.
func (l *loop) wait(ctx context.Context) error {
	if l.running() == 0 {
		if l.Sleep(ctx, glance) != nil {
			return nil
		}
	} else {
		select {
		case e := <-l.events:
			return l.collect(e)
		case <-time.After(glance):
		case <-ctx.Done():
			return nil
		}
	}
	poll := l.poll
	if l.running() > 0 && l.slots[0].running == l.slots[0].stage.Jobs() {
		poll = longestPoll // With every job busy, news is of less use.
	}
	_, heard := l.Source.Seen()
	if l.Now().Sub(l.asked) < poll || (l.outage.IsZero() && time.Since(heard) < poll && l.running() > 0) {
		return nil
	}
	return l.fetch(ctx)
}

// Once takes up to a stage's number of jobs, runs them, and returns the first error.
// It fails if it can take nothing at all.
func Once(ctx context.Context, stage Stage, view View) error {
	ended := make(chan error)
	var first error
	running := 0
	for range stage.Jobs() {
		task, err := stage.Take(ctx, Offers{})
		if err != nil {
			if running == 0 || (!lease.HasCode(err, lease.CodeNoWork) && !verbs.IsBudgetSpent(err)) {
				first = err
			}
			break
		}
		running++
		go func() {
			end := view.Begin(stage.Name(), task.ID())
			err := task.Run(ctx)
			end()
			ended <- err
		}()
	}
	for range running {
		if err := <-ended; first == nil {
			first = err
		}
	}
	return first
}
