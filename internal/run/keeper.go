package run

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/lease"
)

// keeper renews all the leases of a run together, so that they share a push however many there are.
// The zero value is ready for use, and does nothing while it has no lease.
type keeper struct {
	mu     sync.Mutex
	leases map[*heldLease]bool
	// changed tells the goroutine that runs while there are leases.
	changed chan struct{}
	// took is how long a write has lately taken.
	took time.Duration
}

// heldLease is a claim or a review that the keeper renews.
type heldLease struct {
	itemID string
	// renew returns how long the lease lasts now, of which TTL. With no error and no time, it is no longer needed.
	renew func(context.Context) (left, ttl time.Duration, err error)
	// afterRenewal, if set, publishes a checkpoint. It is apart from the renewal, so that it cannot cost the lease.
	afterRenewal func(context.Context)

	// ctx ends, with the refusal as its cause, when the lease is lost or stopped.
	ctx  context.Context
	lose context.CancelCauseFunc
	// busy counts the keeper's calls for this lease that are under way.
	busy sync.WaitGroup

	mu sync.Mutex
	// expires is by this machine's clock, and is zero once the lease is no longer needed.
	expires, due time.Time
	ttl          time.Duration
	saving       bool
}

// keep renews a lease until stop is called. That goes on after ctx has ended, since the lease has to be given back.
func (k *keeper) keep(ctx context.Context, l *heldLease, left, ttl, took time.Duration) (stop func()) {
	l.ctx, l.lose = context.WithCancelCause(context.WithoutCancel(ctx))
	k.mu.Lock()
	defer k.mu.Unlock()
	k.took = max(took, k.took/2)
	l.extend(left, ttl, k.took)
	if k.leases == nil {
		k.leases, k.changed = map[*heldLease]bool{}, make(chan struct{}, 1)
		go k.run(k.changed)
	}
	k.leases[l] = true
	k.signal()
	return sync.OnceFunc(func() {
		k.mu.Lock()
		delete(k.leases, l)
		k.signal()
		k.mu.Unlock()
		l.lose(nil)
		l.busy.Wait()
	})
}

func (k *keeper) signal() {
	select {
	case k.changed <- struct{}{}:
	default:
	}
}

func (l *heldLease) extend(left, ttl, took time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, reserve := time.Now(), service.Lease{TTL: ttl, Took: took}.Reserve()
	l.expires, l.due, l.ttl = now.Add(left), now.Add(max(left-reserve, ttl/20)), ttl
}

func (k *keeper) run(changed <-chan struct{}) {
	for {
		due, found := k.nextDue()
		if !found {
			return
		}
		select {
		case <-changed:
		case <-time.After(time.Until(due)):
			k.renewAll()
		}
	}
}

// nextDue returns when the first lease has to be renewed. With no leases it retires the goroutine.
func (k *keeper) nextDue() (first time.Time, found bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.leases) == 0 {
		k.leases = nil
		return first, false
	}
	first = time.Now().Add(time.Hour)
	for l := range k.leases {
		l.mu.Lock()
		if !l.expires.IsZero() && l.ctx.Err() == nil && l.due.Before(first) {
			first = l.due
		}
		l.mu.Unlock()
	}
	return first, true
}

func (k *keeper) renewAll() {
	k.mu.Lock()
	leases := slices.DeleteFunc(slices.Collect(maps.Keys(k.leases)), func(l *heldLease) bool {
		_, needed := l.timeLeft()
		return !needed || l.ctx.Err() != nil
	})
	for _, l := range leases {
		l.busy.Add(1)
	}
	earlier := k.took
	k.mu.Unlock()

	began := time.Now()
	together(leases, func(ctx context.Context, l *heldLease) { l.renewOnce(ctx, earlier) })
	k.mu.Lock()
	k.took = max(time.Since(began), k.took/2) // One quick write does not make a quick link.
	k.mu.Unlock()

	go together(leases, func(ctx context.Context, l *heldLease) {
		defer l.busy.Done()
		l.save(ctx)
	})
}

// together makes a write for each lease, in one push. Each stops with its own lease.
func together(leases []*heldLease, write func(context.Context, *heldLease)) {
	var writes []func(context.Context)
	for _, l := range leases {
		writes = append(writes, func(ctx context.Context) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(l.ctx, cancel)()
			write(ctx, l)
		})
	}
	engine.Together(context.Background(), writes...)
}

func (l *heldLease) renewOnce(ctx context.Context, took time.Duration) {
	began := time.Now()
	left, ttl, err := l.renew(ctx)
	if err == nil && ttl > 0 {
		l.extend(left, ttl, max(time.Since(began), took/2))
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case err == nil:
		l.expires = time.Time{}
	case service.IsLeaseGone(err):
		l.lose(err)
	default:
		l.due = time.Now().Add(min(l.ttl/20, 4*time.Second))
	}
}

// save runs afterRenewal, unless the renewal failed or the last one is still at it.
func (l *heldLease) save(ctx context.Context) {
	l.mu.Lock()
	skip := l.saving || l.afterRenewal == nil || time.Until(l.expires) < l.ttl/2 || ctx.Err() != nil
	l.saving = l.saving || !skip
	l.mu.Unlock()
	if skip {
		return
	}
	l.afterRenewal(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.saving = false
}

// margin is both the time between SIGTERM and SIGKILL, and that between SIGKILL and the lease's end.
func (l *heldLease) margin() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return min(l.ttl/10, 5*time.Second)
}

// timeLeft also reads the wall clock, since the other stands still while the machine is suspended.
func (l *heldLease) timeLeft() (left time.Duration, needed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return min(time.Until(l.expires), time.Until(l.expires.Round(0))), !l.expires.IsZero()
}

func (l *heldLease) lapsing() error {
	return lease.Errorf(lease.CodeLeaseExpired,
		"the lease on %s could not be renewed in time, so the command was stopped", l.itemID).
		Hint("acop doctor").About(l.itemID)
}

// within returns a context that ends with ctx, and with the lease.
func (l *heldLease) within(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(l.ctx, func() { cancel(context.Cause(l.ctx)) })
	return ctx, func() {
		detach()
		cancel(nil)
	}
}
