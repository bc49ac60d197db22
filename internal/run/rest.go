package run

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"acop/internal/ui"
	"acop/lease"
)

const (
	// Without a known reset, an agent is tried again ever less often.
	firstRest, longestRest = 5 * time.Second, 5 * time.Minute
	// farthestReset bounds a rest, in case its end was misread.
	farthestReset = 24 * time.Hour
	// longestModelOutage is how long a run that is not to last for ever waits for a model that fails.
	longestModelOutage = 2 * time.Hour
)

// unavailable says that an agent cannot work just now, whatever the item.
type unavailable struct {
	error
	command Command
	// until is the end of a limit, if that is known.
	until time.Time
	// outage says that the model fails. Otherwise the agent is at a limit.
	outage bool
}

func (u *unavailable) Unwrap() error { return u.error }

func asUnavailable(err error) *unavailable {
	found, _ := errors.AsType[*unavailable](err)
	return found
}

// rests knows which commands of a run are not to be started now. It is safe for concurrent use.
type rests struct {
	mu sync.Mutex
	// byCommand has a rest for each command whose last run was unavailable.
	byCommand map[string]*rest
}

type rest struct {
	until time.Time
	// times counts the rests in a row, and failing is since when the model has failed in all of them.
	times   int
	failing time.Time
}

// begin rests a command. It returns a zero time if another job has done so already. failedFor is the outage's length.
func (r *rests) begin(cause *unavailable, now time.Time) (until time.Time, failedFor time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byCommand == nil {
		r.byCommand = map[string]*rest{}
	}
	last := r.byCommand[cause.command.key()]
	if last == nil {
		last = &rest{}
		r.byCommand[cause.command.key()] = last
	}
	if now.Before(last.until) && cause.until.Sub(last.until) < firstRest {
		return time.Time{}, 0
	}
	switch {
	case cause.until.Sub(now) > farthestReset:
		last.until = now.Add(farthestReset)
	case cause.until.After(now):
		last.until = cause.until
	default:
		last.until = now.Add(min(backOff(firstRest, last.times), longestRest))
		last.times++
	}
	if !cause.outage {
		last.failing = time.Time{}
		return last.until, 0
	}
	if last.failing.IsZero() {
		last.failing = now
	}
	return last.until, now.Sub(last.failing)
}

// served records that a command has reached its model. A rest that another job has begun since still holds.
func (r *rests) served(command Command, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := r.byCommand[command.key()]; last != nil && !now.Before(last.until) {
		delete(r.byCommand, command.key())
	}
}

// awake returns the first of some commands that is set and is not resting.
func (r *rests) awake(now time.Time, commands ...Command) (Command, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, command := range commands {
		if last := r.byCommand[command.key()]; command.Args != nil && (last == nil || !now.Before(last.until)) {
			return command, true
		}
	}
	return Command{}, false
}

// after returns the rest that a failure has led to, for the record of its attempt, or nil.
func (r *rests) after(failure error) *lease.Rest {
	cause := asUnavailable(failure)
	if cause == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	last := r.byCommand[cause.command.key()]
	if last == nil {
		return nil
	}
	return &lease.Rest{Preset: cause.command.presetName(), Until: last.until, Outage: !last.failing.IsZero()}
}

// errResting is for a lease that was taken just as another job met the limit.
func errResting(command Command) error {
	return &unavailable{error: commandFailed("%s is resting", command.name()), command: command}
}

// rest puts a command aside, and says so. stopped is the stage's blame, which an endless outage stops.
func (s *shared) rest(cause *unavailable, fallback Command, stopped *blame) {
	now := time.Now()
	until, failedFor := s.rests.begin(cause, now)
	if until.IsZero() {
		return
	}
	if failedFor > longestModelOutage && !stopped.forever {
		stopped.stop(
			&suspected{commandFailed("%v, for %v now; no item is set aside", cause, failedFor.Round(time.Minute)).
				Hint("see to the agent's connection and its provider's status, and start again")},
		)
		return
	}
	when := until.UTC().Format(time.RFC3339)
	if standIn, awake := s.rests.awake(now, fallback); awake {
		s.view.Event(ui.ToneWarning, "", fmt.Sprintf("%v; %s stands in until %s", cause, standIn.name(), when))
		return
	}
	message := fmt.Sprintf("%v; resting until %s", cause, when)
	s.view.Event(ui.ToneWarning, "", message)
	if cause.until.After(now) || s.rests.isFirst(cause.command) {
		s.notifier.send(notice{Event: noticeRest, Message: message, Until: until.UTC()})
	}
}

// isFirst reports whether a command's rest is the first in a row.
func (r *rests) isFirst(command Command) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	last := r.byCommand[command.key()]
	return last != nil && last.times <= 1
}
