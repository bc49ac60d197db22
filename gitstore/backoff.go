package gitstore

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// trouble marks a host's failure that waiting may cure.
type trouble struct {
	Pushing bool
	// Took is how long the failed connection lasted.
	Took time.Duration
}

// backoff spaces out the tries while a host keeps failing. The processes of a repository
// share it, so that they retry together, and all can report the host's message. Nil means that the host is well.
type backoff struct {
	trouble
	Cause *Error
	// Round is the last transfer that failed, and FailedAt its end.
	Round                  int64
	Began, FailedAt, Until time.Time
	Step                   time.Duration
}

const (
	firstStep = 250 * time.Millisecond
	// A caller without a deadline gets this long.
	longestTrouble = 2 * time.Minute
	// The backoff starts afresh when no try has failed for this long.
	backoffReset = time.Minute
)

// after returns the backoff that follows a failure, or nil if that is not one that may pass.
func (b *backoff) after(err error) *backoff {
	cause := asFailure(err)
	if cause.trouble == nil {
		return nil
	}
	now := time.Now()
	next := &backoff{trouble: *cause.trouble, Cause: cause, Began: now, FailedAt: now, Step: firstStep}
	if b != nil && now.Sub(b.FailedAt).Abs() < backoffReset {
		next.Began, next.Step = b.Began, min(2*b.Step, longestPause)
	}
	next.Until = now.Add(jitter(next.Step))
	return next
}

// nextTry returns when a caller may try again, if it has time to. Its last try begins
// early enough to finish: a push that the deadline cuts off has an unknown outcome.
func (b *backoff) nextTry(ctx context.Context) (at time.Time, ok bool) {
	end, hasDeadline := ctx.Deadline()
	if !hasDeadline {
		end = b.Began.Add(longestTrouble)
	}
	last := end.Add(-2*b.Took - 2*firstStep)
	if at = b.Until; at.After(last) {
		at = last
	}
	return at, b.FailedAt.Before(last) && time.Since(last) < firstStep
}

// troubled reports whether the host has failed r. A new request gets a try of its own,
// and trouble with a push holds up no read.
func (r *request) troubled(st *state) bool {
	return st.Backoff != nil && st.Backoff.Round > r.round && (r.decide != nil || !st.Backoff.Pushing)
}

// nextTry is like the backoff's, but lets r find out what has become of its push.
func (r *request) nextTry(st *state) (at time.Time, ok bool) {
	if !r.troubled(st) || (st.Backoff.Pushing && st.Behind) || slices.Contains(st.Sending, r.latest) {
		return time.Time{}, true
	}
	return st.Backoff.nextTry(r.ctx)
}

func (r *request) pausing(st *state) bool {
	at, _ := r.nextTry(st)
	return time.Now().Before(at)
}

func (r *request) outOfTries(st *state) bool {
	_, ok := r.nextTry(st)
	return !ok || (r.troubled(st) && r.ctx.Err() != nil)
}

// nextRetry is the turn of a driver whose open requests, if it has any, are all pausing.
func (d *driver) nextRetry(st *state) (next turn) {
	for _, r := range d.active {
		if at, _ := r.nextTry(st); !r.finished && !at.IsZero() && (next.cause == nil || at.Before(next.until)) {
			next = turn{until: at, cause: st.Backoff.Cause}
		}
	}
	return next
}

// pause waits until a time, or for ctx or wake. A cause is shown meanwhile.
func (s *Store) pause(ctx context.Context, until time.Time, cause error, wake <-chan struct{}) {
	if cause != nil {
		s.options.Progress(fmt.Sprintf("trying again in %.0fs: %v", max(1, time.Until(until).Seconds()), cause))
		defer s.options.Progress("")
	}
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(time.Until(until)):
	}
}

// retry runs work that has the remote to itself, and again after passing trouble.
func (s *Store) retry(ctx context.Context, work func() (Hash, error)) (Hash, error) {
	defer s.followTransfers(ctx)()
	var b *backoff
	for {
		tip, err := work()
		if b = b.after(err); b == nil {
			return tip, err
		}
		at, ok := b.nextTry(ctx)
		if !ok {
			return tip, err
		}
		s.pause(ctx, at, err, nil)
		if ctx.Err() != nil {
			return tip, err
		}
	}
}
