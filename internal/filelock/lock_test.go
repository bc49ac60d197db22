package filelock

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"
)

// ticks replaces the clock. Only waiters may listen, so tests hold their locks with silentHolder.
var ticks = make(chan time.Time)

func TestMain(m *testing.M) {
	nextTick = func() <-chan time.Time { return ticks }
	m.Run()
}

// silentHolder takes the lock as a suspended process has it: held, with no sign of life.
func silentHolder(t *testing.T) (dir string, g Generation) {
	t.Helper()
	dir = t.TempDir()
	g, err := Current(dir)
	if err != nil {
		t.Fatal(err)
	}
	file := g.file("lock")
	if err := errors.Join(file.Lock(), os.WriteFile(g.Path("data"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return dir, g
}

func acquireAside(ctx context.Context, dir string) <-chan error {
	done := make(chan error, 1)
	go func() {
		lock, err := Acquire(ctx, dir, "lock")
		lock.Release()
		done <- err
	}()
	return done
}

func TestAWaiterTakesOverFromASilentHolder(t *testing.T) {
	dir, old := silentHolder(t)
	done := acquireAside(t.Context(), dir)
	for range silentTicks {
		if old.Retired() {
			t.Fatal("the waiter took over early")
		}
		ticks <- time.Time{}
	}
	if err := <-done; err != nil || !old.Retired() {
		t.Fatalf("got %v, and the holder's generation retired: %v", err, old.Retired())
	}
	now, _ := Current(dir)
	if _, err := os.Stat(now.Older()[0].Path("data")); err != nil {
		t.Errorf("the next generation cannot read what the holder wrote: %v", err)
	}
	now.RemoveOlder()
	if len(now.Older()) > 0 {
		t.Errorf("%v are left", now.Older())
	}
}

func TestALiveHolderKeepsTheLockUntilTheWaiterGivesUp(t *testing.T) {
	dir, g := silentHolder(t)
	ctx, giveUp := context.WithCancel(t.Context())
	done := acquireAside(ctx, dir)
	for range 3 * silentTicks {
		showLife(g.file("lock"))
		ticks <- time.Time{}
	}
	giveUp()
	if err := <-done; !errors.Is(err, context.Canceled) || g.Retired() {
		t.Fatalf("got %v, and the holder's generation retired: %v", err, g.Retired())
	}
}

func TestAWaiterFollowsAnotherWhoTookOver(t *testing.T) {
	dir, g := silentHolder(t)
	done := acquireAside(t.Context(), dir)
	ticks <- time.Time{}
	if err := g.Retire(); err != nil {
		t.Fatal(err)
	}
	var err error
	select {
	case ticks <- time.Time{}:
		err = <-done
	case err = <-done:
	}
	if now, _ := Current(dir); err != nil || now.Number != 1 {
		t.Fatalf("got %v in generation %d, want the lock in generation 1", err, now.Number)
	}
}
