package gitstore

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// trouble marks a host's failure that waiting may cure.
type trouble struct {
	pushing bool
	// took is how long the failed connection lasted.
	took time.Duration
}

func troubleOf(err error) *trouble {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.trouble
	}
	return nil
}

// backoff spaces out the tries during one spell of trouble.
type backoff struct {
	began, until time.Time
	step         time.Duration
	cause        error
}

const (
	firstStep = 250 * time.Millisecond
	// A caller without a deadline gets this long.
	longestTrouble = 2 * time.Minute
	// A spell is over once a pause has been followed by this long without trouble.
	calm = time.Minute
)

// note counts one more failure.
func (b *backoff) note(cause error) {
	if time.Since(b.until) > calm {
		*b = backoff{began: time.Now(), until: time.Now()}
	}
	b.step, b.cause = min(max(firstStep, 2*b.step), longestPause), cause
}

// outOfTime keeps the host's words if the deadline has cut off a try after its trouble.
func (d *driver) outOfTime() error {
	if time.Since(d.backoff.until) < calm {
		return d.backoff.cause
	}
	return d.timedOut()
}

// lastStart is the latest time at which a try can begin. A push that the
// deadline cuts off has an unknown outcome, which is worse than a failure.
func (b *backoff) lastStart(ctx context.Context, t *trouble) time.Time {
	end, ok := ctx.Deadline()
	if !ok {
		end = b.began.Add(longestTrouble)
	}
	return end.Add(-2*t.took - 2*firstStep)
}

// schedule sets the time of the next try, no later than last, and reports whether there is to be one.
func (b *backoff) schedule(last time.Time) bool {
	if time.Until(last) < firstStep/2 {
		return false
	}
	if b.until = time.Now().Add(jitter(b.step)); b.until.After(last) {
		b.until = last
	}
	return true
}

func (s *Store) announcePause(until time.Time, cause error) {
	s.options.Progress(fmt.Sprintf("trying again in %.0fs: %v", max(1, time.Until(until).Seconds()), cause))
	time.AfterFunc(time.Until(until), func() { s.options.Progress("") })
}

// waitOut schedules another try after a host's passing trouble. Requests that
// have no time for it fail now, in the host's words. Trouble with a push holds up no read.
func (d *driver) waitOut(cause error) {
	t := troubleOf(cause)
	d.backoff.note(cause)
	var last time.Time
	lastStarts := map[*request]time.Time{}
	for _, r := range d.active {
		if r.decide != nil || !t.pushing {
			if lastStarts[r] = d.backoff.lastStart(r.ctx, t); lastStarts[r].After(last) {
				last = lastStarts[r]
			}
		}
	}
	again := d.backoff.schedule(last)
	for r, start := range lastStarts {
		if !again || start.Before(d.backoff.until) {
			r.failed = cause
		}
	}
	if again {
		d.announcePause(d.backoff.until, cause)
	}
	if again && !t.pushing {
		d.retryAt = d.backoff.until
	}
}

// persist runs work that has the remote to itself, and again after passing trouble.
func (s *Store) persist(ctx context.Context, work func() (Hash, error)) (Hash, error) {
	defer s.followTransfers(ctx)()
	var b backoff
	for {
		tip, err := work()
		t := troubleOf(err)
		if t == nil {
			return tip, err
		}
		if b.note(err); !b.schedule(b.lastStart(ctx, t)) {
			return tip, err
		}
		s.announcePause(b.until, err)
		select {
		case <-ctx.Done():
			return tip, err
		case <-time.After(time.Until(b.until)):
		}
	}
}
