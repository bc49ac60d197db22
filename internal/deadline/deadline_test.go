package deadline

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func wantEnd(ctx context.Context, t *testing.T, want time.Time) {
	t.Helper()
	if got, _ := ctx.Deadline(); !got.Equal(want) {
		t.Errorf("the deadline is %v, want %v", got, want)
	}
	<-ctx.Done()
	if !time.Now().Equal(want) || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		t.Errorf("it ended at %v with %v, want the deadline exceeded at %v", time.Now(), ctx.Err(), want)
	}
}

func TestExtendMovesNestedDeadlines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outer, cancelOuter := After(t.Context(), time.Second)
		defer cancelOuter()
		inner, cancelInner := After(outer, 2*time.Second)
		defer cancelInner()
		end := time.Now().Add(time.Minute + time.Second)
		Extend(inner, time.Minute)
		wantEnd(inner, t, end)
		Extend(outer, time.Minute) // Too late.
		wantEnd(outer, t, end)
	})
}

func TestExtendLeavesTheCallersDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		callers, cancelCallers := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancelCallers()
		ctx, cancel := After(callers, time.Second)
		defer cancel()
		Extend(ctx, time.Minute)
		wantEnd(ctx, t, time.Now().Add(3*time.Second))
	})
}

func TestCancelIsNoTimeout(t *testing.T) {
	ctx, cancel := After(t.Context(), time.Hour)
	cancel()
	if !errors.Is(ctx.Err(), context.Canceled) {
		t.Errorf("got %v, want it cancelled", ctx.Err())
	}
}
