// Package deadline gives a context a time limit that can be put back, so that
// time spent on work which is visibly advancing need not count against it.
package deadline

import (
	"context"
	"errors"
	"sync"
	"time"
)

type limit struct {
	context.Context
	// outer is the nearest limit around this one, if any.
	outer *limit

	mu    sync.Mutex
	end   time.Time
	timer *time.Timer
}

type limitKey struct{}

// After is context.WithTimeout, but [Extend] can move its deadline.
func After(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	l := &limit{Context: ctx, end: time.Now().Add(timeout)}
	l.outer, _ = parent.Value(limitKey{}).(*limit)
	l.timer = time.AfterFunc(timeout, func() { cancel(context.DeadlineExceeded) })
	return l, func() {
		l.timer.Stop()
		cancel(nil)
	}
}

// Extend puts back every deadline that [After] has set on ctx, unless it has passed.
// Deadlines of other origin stay as they are.
func Extend(ctx context.Context, by time.Duration) {
	for l, _ := ctx.Value(limitKey{}).(*limit); l != nil; l = l.outer {
		l.mu.Lock()
		if l.timer.Stop() {
			l.end = l.end.Add(by)
			l.timer.Reset(time.Until(l.end))
		}
		l.mu.Unlock()
	}
}

func (l *limit) Deadline() (time.Time, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if outer, ok := l.Context.Deadline(); ok && outer.Before(l.end) {
		return outer, true
	}
	return l.end, true
}

func (l *limit) Err() error {
	if errors.Is(context.Cause(l.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return l.Context.Err()
}

func (l *limit) Value(key any) any {
	if key == (limitKey{}) {
		return l
	}
	return l.Context.Value(key)
}
