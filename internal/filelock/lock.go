package filelock

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// A holder gives a sign of life every tick. Waiters count ticks and not time,
// so that one which was itself suspended does not blame the holder.
const silentTicks = 12

// longestSilence is for those who only look, and cannot count ticks.
const longestSilence = 15 * time.Second

var nextTick = func() <-chan time.Time { return time.After(250 * time.Millisecond) }

// errRetired ends a wait for a lock that no longer protects anything.
var errRetired = errors.New("the lock's generation is retired")

// Lock is a lock that is held.
type Lock struct {
	Generation
	file     *flock.Flock
	released chan struct{}
}

// Acquire takes the named lock of the current generation in dir. It takes over
// from a holder that has been silent for three seconds, and gives up with ctx.
func Acquire(ctx context.Context, dir, name string) (*Lock, error) {
	for {
		g, err := Current(dir)
		if err != nil {
			return nil, err
		}
		file := g.file(name)
		locked, err := file.TryLock()
		if err == nil && !locked {
			if err = g.wait(ctx, file, file.Lock); err == nil {
				// A queue that moves is a sign of life too.
				showLife(file)
			}
		}
		switch {
		case errors.Is(err, errRetired):
		case g.Retired():
			if err == nil {
				_ = file.Close()
			}
		case err != nil:
			return nil, err
		default:
			return g.hold(file), nil
		}
	}
}

// AcquireWithin is [Acquire] for a caller whose context has no time limit of its own.
func AcquireWithin(ctx context.Context, limit time.Duration, dir, name string) (*Lock, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	lock, err := Acquire(limited, dir, name)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return nil, fmt.Errorf(
			"another acop process has held %s for over %s; let it finish, or allow a longer --timeout: %w",
			dir,
			limit,
			err,
		)
	}
	return lock, err
}

// TryLock returns nil if somebody holds the named lock.
func (g Generation) TryLock(name string) (*Lock, error) {
	file := g.file(name)
	if locked, err := file.TryLock(); !locked {
		return nil, err
	}
	return g.hold(file), nil
}

// IsFree reports whether nobody holds the named lock.
func (g Generation) IsFree(name string) bool {
	file := g.file(name)
	defer func() { _ = file.Close() }()
	free, _ := file.TryRLock()
	return free
}

// IsSilent reports whether the holder of the named lock has stopped giving signs of life.
func (g Generation) IsSilent(name string) bool {
	sign, err := os.Stat(signOfLife(g.file(name)))
	return err == nil && time.Since(sign.ModTime()) > longestSilence
}

// Remove deletes the files of a lock that nobody will take again, as far as the system lets it.
func (g Generation) Remove(name string) {
	_ = os.Remove(g.Path(name))
	_ = os.Remove(signOfLife(g.file(name)))
}

// ShowLife gives a sign of life now, ahead of the first tick.
func (l *Lock) ShowLife() { showLife(l.file) }

// Await returns when the named lock is free, the generation is retired, or ctx ends.
// Like Acquire, it retires the generation if the holder is silent.
func (g Generation) Await(ctx context.Context, name string) {
	file := g.file(name)
	if g.wait(ctx, file, file.RLock) == nil {
		_ = file.Close()
	}
}

// Release frees the lock. A nil lock is free already.
func (l *Lock) Release() {
	if l != nil {
		close(l.released)
		_ = l.file.Close()
	}
}

func (g Generation) file(name string) *flock.Flock { return File(g.Path(name)) }

// File returns a plain lock at a path. It is opened for writing, since NFS grants no exclusive lock otherwise.
func File(path string) *flock.Flock {
	return flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
}

func (g Generation) hold(file *flock.Flock) *Lock {
	l := &Lock{g, file, make(chan struct{})}
	go func() {
		for {
			select {
			case <-l.released:
				return
			case <-nextTick():
				showLife(file)
			}
		}
	}()
	return l
}

// The sign has a file of its own, since Windows forbids writing to a locked one.
func signOfLife(file *flock.Flock) string { return file.Path() + ".alive" }

func showLife(file *flock.Flock) {
	if sign, err := os.OpenFile(signOfLife(file), os.O_WRONLY|os.O_CREATE, 0o666); err == nil {
		_, _ = sign.WriteString(rand.Text())
		_ = sign.Close()
	}
}

// wait blocks in the kernel, which wakes it at once, and watches the holder meanwhile.
func (g Generation) wait(ctx context.Context, file *flock.Flock, lock func() error) error {
	locked := make(chan error, 1)
	go func() { locked <- lock() }()
	giveUp := func(cause error) error {
		go func() {
			<-locked
			_ = file.Close()
		}()
		return cause
	}
	var lastSign string
	for silent := 0; silent < silentTicks; silent++ {
		select {
		case err := <-locked:
			return err
		case <-ctx.Done():
			return giveUp(ctx.Err())
		case <-nextTick():
		}
		if g.Retired() {
			return giveUp(errRetired)
		}
		if sign, _ := os.ReadFile(signOfLife(file)); string(sign) != lastSign {
			lastSign, silent = string(sign), 0
		}
	}
	if err := g.Retire(); err != nil {
		return giveUp(err)
	}
	return giveUp(errRetired)
}
