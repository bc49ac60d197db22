package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"acop/gitstore"
	"acop/internal/deadline"
	"acop/internal/rescue"
	"acop/lease"
)

// DefaultPatience is how long a server's readers wait for an owner that is usually quick.
const DefaultPatience = 2 * time.Second

// A fetch that makes no progress for this long is given up, so that a dead connection does not outlast an outage.
const longestFetch = 20 * time.Second

// Patience bounds how long the readers of one board wait for its owner. A fetch goes on after its reader has given up,
// so a slow owner still brings its state, and the end of an outage is noticed. Writes never use it.
type Patience struct {
	limit time.Duration
	// life ends the work that no reader waits for any more.
	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	mu        sync.Mutex
	fetching  int
	lastBegan time.Time
	// overdue is set from when a reader gives up until a fetch succeeds, or none is left.
	overdue bool
	// took is how long the last two fetches took that did not overlap. The second ended at measuredAt.
	took       [2]time.Duration
	measuredAt time.Time
}

// NewPatience returns a Patience that waits for limit, or longer for an owner that has proved slow. Close it after use.
func NewPatience(limit time.Duration) *Patience {
	p := &Patience{limit: limit}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// Close stops the fetches that are under way.
func (p *Patience) Close() {
	p.end()
	p.work.Wait()
}

type patienceKey struct{}

// Bound returns a context in which reads wait no longer than p allows. With a nil p they wait until their timeout.
func (p *Patience) Bound(ctx context.Context) context.Context {
	return context.WithValue(ctx, patienceKey{}, p)
}

func patienceOf(ctx context.Context) *Patience {
	p, _ := ctx.Value(patienceKey{}).(*Patience)
	return p
}

// unbounded undoes [Patience.Bound].
func unbounded(ctx context.Context) context.Context {
	if patienceOf(ctx) == nil {
		return ctx
	}
	return (*Patience)(nil).Bound(ctx)
}

// overdueError is the failure of a reader that has given up on an owner which may yet answer.
type overdueError struct{ cause *lease.Error }

func (e overdueError) Error() string { return e.cause.Error() }

func (e overdueError) Unwrap() error { return e.cause }

func overdue() error {
	return overdueError{lease.Errorf(lease.CodeUnavailable, "the remote has not answered yet").
		Hint("try again in a moment")}
}

func isOverdue(err error) bool {
	_, is := errors.AsType[overdueError](err)
	return is
}

// Overdue reports whether the readers that share this context's [Patience] have given up on the owner for now.
func Overdue(ctx context.Context) bool {
	p := patienceOf(ctx)
	if p == nil {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.overdue
}

// Promptly runs work that may talk to a remote. Under a [Patience] it fails when that runs out, and the work goes on
// for a later reader, so the work must share no variable with its caller.
func Promptly(ctx context.Context, work func(context.Context) error) error {
	p := patienceOf(ctx)
	if p == nil {
		return work(ctx)
	}
	done := make(chan error, 1)
	p.work.Go(func() { done <- rescue.Run(ctx, func() error { return work(p.Bound(p.life)) }) })
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return Explain(ctx.Err())
	case <-time.After(p.allowance()):
		return overdue()
	}
}

// allowance has room for a fetch that is under way and for the reader's own. One slow fetch does not raise it, since
// the fetch that ends an outage is slow too.
func (p *Patience) allowance() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return min(max(p.limit, 3*min(p.took[0], p.took[1])), longestFetch)
}

type fetched struct {
	tree *gitstore.Tree
	err  error
}

// fetch returns the owner's files. A reader that can do without them does not wait while the owner is overdue.
func (p *Patience) fetch(ctx context.Context, store *gitstore.Store, canDoWithout bool) (*gitstore.Tree, error) {
	p.mu.Lock()
	if p.overdue && canDoWithout {
		if time.Since(p.lastBegan) >= p.limit {
			p.begin(store)
		}
		p.mu.Unlock()
		return nil, overdue()
	}
	done := p.begin(store)
	p.mu.Unlock()
	select {
	case got := <-done:
		return got.tree, got.err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(p.allowance()):
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.overdue = p.fetching > 0
	return nil, overdue()
}

// begin starts a fetch. The store lets those that wait together share one transfer. The caller holds the lock.
func (p *Patience) begin(store *gitstore.Store) <-chan fetched {
	began, done := time.Now(), make(chan fetched, 1)
	p.fetching++
	p.lastBegan = began
	p.work.Go(func() {
		ctx, cancel := deadline.After(p.life, longestFetch)
		defer cancel()
		tree, err := store.Read(ctx)
		p.noteEnd(began, err == nil)
		if failure, ok := errors.AsType[*gitstore.Error](err); ok && failure.Kind == gitstore.TimedOut {
			err = overdue()
		}
		done <- fetched{tree, err}
	})
	return done
}

func (p *Patience) noteEnd(began time.Time, succeeded bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fetching--
	if succeeded || p.fetching == 0 {
		p.overdue = false
	}
	if succeeded && began.After(p.measuredAt) {
		p.took = [2]time.Duration{p.took[1], time.Since(began)}
		p.measuredAt = time.Now()
	}
}

// ownersFiles fetches, within the context's [Patience] if it has one.
func (b *Board) ownersFiles(ctx context.Context, canDoWithout bool) (*gitstore.Tree, error) {
	if p := patienceOf(ctx); p != nil {
		return p.fetch(ctx, b.store, canDoWithout)
	}
	return b.store.Read(ctx)
}
