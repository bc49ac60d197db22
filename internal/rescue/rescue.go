// Package rescue makes a panic the failure of one call, and not of the server.
package rescue

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"

	"acop/internal/secret"
	"acop/lease"
)

type logKey struct{}

// WithLog says where the panics of calls under ctx are logged. The default is standard error.
func WithLog(ctx context.Context, log *slog.Logger) context.Context {
	return context.WithValue(ctx, logKey{}, log)
}

// Run returns the call's error, or an internal_error if it panics. Only the log gets the cause.
func Run(ctx context.Context, call func() error) (err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		log, given := ctx.Value(logKey{}).(*slog.Logger)
		if !given {
			log = slog.Default()
		}
		log.Error("panic", "cause", secret.Redact(fmt.Sprint(cause)), "stack", string(debug.Stack()))
		err = lease.Errorf(lease.CodeInternal, "the server failed on this call, and its log has the cause").
			Hint("report the log's entry as a bug; before repeating a write, check whether it was applied")
	}()
	return call()
}
