package engine

import (
	"context"
	"sync"

	"acop/gitstore"
	"acop/lease"
)

// Together runs the functions concurrently, and returns when all have. The writes that they make with the context
// that they are given share one push, which is held for at most a second until each has queued a write or returned.
// Through a server they are only concurrent.
func Together(ctx context.Context, writes ...func(context.Context)) {
	gitstore.Together(ctx, writes...)
}

// InOrder is like [Together], but starts each function when the one before has queued a write or returned. A write
// is decided on top of the earlier ones, and must check for itself that they did what it needs. A read does not see
// them yet. Through a server the functions run one after another.
func InOrder(ctx context.Context, writes ...func(context.Context)) {
	gitstore.InOrder(context.WithValue(ctx, forecastKey{}, &forecast{}), writes...)
}

// forecast is the item that the first write of an [InOrder] is likely to complete. A later verb that has to ask git
// about an item before it writes can then do so while the push is held.
type forecast struct {
	mu        sync.Mutex
	made      bool
	completed *lease.Item
}

type forecastKey struct{}

// ComingCompletion returns the item that the first write of an [InOrder] is likely to complete, or nil.
// That write may yet fail, so the answer is only good for preparing.
func ComingCompletion(ctx context.Context) *lease.Item {
	f, ok := ctx.Value(forecastKey{}).(*forecast)
	if !ok {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.completed
}

// makeForecast decides a write on the last state seen, and throws the changes away. The write reports any failure.
func (op *operation[R, P]) makeForecast(ctx context.Context) {
	f, wanted := ctx.Value(forecastKey{}).(*forecast)
	if !wanted {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.made {
		return
	}
	f.made = true
	tree, _, err := op.board.store.LastSeen()
	if err != nil {
		return
	}
	tx, err := op.begin(ctx, tree, op.board.Now())
	if err != nil {
		return
	}
	defer tx.Close()
	if err := op.board.IdentifyWriter(tx); err != nil {
		return
	}
	if _, err := op.decide(tx); err != nil {
		return
	}
	if len(tx.saved) > 0 && tx.saved[0].Status() == lease.Completed {
		f.completed = tx.saved[0]
	}
}
