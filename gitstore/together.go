package gitstore

import (
	"context"
	"slices"
	"sync"
	"time"
)

// longestHold is how long a write waits for the others that should share its push.
const longestHold = time.Second

// Together runs the functions concurrently, and returns when all have. The first update that each makes with the
// context that it is given is held until every function has made one or returned, so that they share a push.
// Each update still succeeds or fails by itself.
func Together(ctx context.Context, writes ...func(context.Context)) {
	share(ctx, writes, false)
}

// InOrder is like [Together], but starts each function only when the one before has made an update or returned.
// An update is therefore decided on top of the earlier ones, though a read does not see them yet.
func InOrder(ctx context.Context, writes ...func(context.Context)) {
	share(ctx, writes, true)
}

func share(ctx context.Context, writes []func(context.Context), ordered bool) {
	push := &sharedPush{missing: len(writes)}
	var running sync.WaitGroup
	for _, write := range writes {
		w := &sharer{push: push, arrived: make(chan struct{})}
		running.Go(func() {
			defer w.arrive(nil, nil)
			write(context.WithValue(ctx, sharerKey{}, w))
		})
		if ordered {
			<-w.arrived
		}
	}
	running.Wait()
}

// sharedPush holds updates back, and then hands them to their stores at once.
type sharedPush struct {
	mu       sync.Mutex
	missing  int
	held     []heldUpdate
	timer    *time.Timer
	released bool
}

type heldUpdate struct {
	store   *Store
	request *request
}

// sharer is one of the functions that share a push.
type sharer struct {
	push    *sharedPush
	arrived chan struct{}
	counted bool
}

type sharerKey struct{}

// arrive counts the function as ready, with its update or with none. It reports whether it took the update.
func (w *sharer) arrive(store *Store, update *request) bool {
	p := w.push
	p.mu.Lock()
	defer p.mu.Unlock()
	holds := update != nil && !p.released
	if holds {
		p.held = append(p.held, heldUpdate{store, update})
	}
	if !w.counted {
		w.counted = true
		p.missing--
		close(w.arrived)
	}
	if p.missing == 0 {
		p.release()
	} else if holds && p.timer == nil {
		p.timer = time.AfterFunc(longestHold, p.stopWaiting)
	}
	return holds
}

func (p *sharedPush) stopWaiting() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.release()
}

func (p *sharedPush) release() {
	if p.timer != nil {
		p.timer.Stop()
	}
	byStore := map[*Store][]*request{}
	for _, update := range p.held {
		byStore[update.store] = append(byStore[update.store], update.request)
	}
	p.held = nil
	p.released = true
	for store, requests := range byStore {
		store.enqueue(requests...)
	}
}

// withdraw takes an update back, and reports whether it was still held.
func (p *sharedPush) withdraw(update *request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := len(p.held)
	p.held = slices.DeleteFunc(p.held, func(h heldUpdate) bool { return h.request == update })
	return len(p.held) < before
}
