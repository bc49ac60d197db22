package engine

import (
	"context"

	"acop/gitstore"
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
	gitstore.InOrder(ctx, writes...)
}
