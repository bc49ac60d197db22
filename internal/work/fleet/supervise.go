package fleet

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"acop/internal/process"
	"acop/lease"
)

// Lease is a lease on an item's work or review.
type Lease struct {
	ItemID string
	TTL    time.Duration
	// Expires is by this machine's clock.
	Expires time.Time
	// Keep renews as [service.Lease.Keep] does. Returning nil early says that the lease is no longer needed.
	Keep func(ctx context.Context, left time.Duration, renewed func(left time.Duration)) error
}

// Watch renews a lease, and stops the commands under it before that can end.
type Watch struct {
	Lease
	// ended is set once the lease is no longer needed.
	ended bool
	// renewed carries the newest end of the lease, and lost the refusal of a renewal.
	renewed chan time.Time
	lost    chan error
	// Stop ends the renewals.
	Stop func()
}

// Watch renews the lease until [Watch.Stop] is called, also after ctx has ended.
func (l Lease) Watch(ctx context.Context) *Watch {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var keeping sync.WaitGroup
	w := &Watch{Lease: l, renewed: make(chan time.Time, 1), lost: make(chan error, 1), Stop: func() {
		cancel()
		keeping.Wait()
	}}
	left := time.Until(l.Expires)
	keeping.Go(func() {
		w.lost <- l.Keep(ctx, left, func(left time.Duration) {
			select {
			case <-w.renewed:
			default:
			}
			w.renewed <- time.Now().Add(left)
		})
	})
	return w
}

// margin is both the time between SIGTERM and SIGKILL, and that between SIGKILL and the lease's end.
func (w *Watch) margin() time.Duration { return min(w.TTL/10, 5*time.Second) }

// untilStop also reads the wall clock, since the other stands still while the machine is suspended.
func (w *Watch) untilStop() time.Duration {
	select {
	case w.Expires = <-w.renewed:
	default:
	}
	return min(time.Until(w.Expires), time.Until(w.Expires.Round(0))) - 2*w.margin()
}

func (w *Watch) lapsing() error {
	return lease.Errorf(lease.CodeLeaseExpired, "the lease on %s could not be renewed in time, so the command was stopped", w.ItemID).
		Hint("acop doctor").About(w.ItemID)
}

// Run runs a command in a process group of its own, and forwards signals to it. It stops the command
// if the lease is lost, or after limit unless that is zero. A watch runs one command at a time.
func (w *Watch) Run(ctx context.Context, cmd *exec.Cmd, limit time.Duration) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, process.Forwarded()...)
	defer signal.Stop(signals)
	switch {
	case ctx.Err() != nil:
		return commandFailed("interrupted before the command started")
	case !w.ended && w.untilStop() <= 0:
		return w.lapsing()
	}
	group, err := process.Start(cmd, w.untilStop()+w.margin())
	if err != nil {
		return commandFailed("the command could not be started: %v", err)
	}
	defer group.Close()
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	halt := func(cause error) error {
		group.Signal(syscall.SIGTERM)
		kill := time.AfterFunc(w.margin(), func() { group.Signal(os.Kill) })
		defer kill.Stop()
		<-exited
		return cause
	}

	var overdue <-chan time.Time
	if limit > 0 {
		overdue = time.After(limit)
	}
	for limitedTo := w.Expires; ; {
		var tick <-chan time.Time
		if left := w.untilStop(); !w.ended && left <= 0 {
			return halt(w.lapsing())
		} else if !w.ended {
			if tick = time.After(min(left, time.Second)); !limitedTo.Equal(w.Expires) {
				limitedTo = w.Expires
				group.Limit(left + w.margin())
			}
		}
		select {
		case <-tick:
		case <-overdue:
			return halt(commandFailed("the command was stopped at its time limit of %v", limit))
		case w.Expires = <-w.renewed:
		case s := <-signals:
			group.Signal(s)
		case err := <-w.lost:
			if err != nil {
				return halt(err)
			}
			w.ended = true
			group.Unlimit()
		case err := <-exited:
			switch {
			case err == nil || errors.Is(err, exec.ErrWaitDelay):
				return nil
			case !w.ended && w.untilStop() <= 0:
				return w.lapsing()
			}
			return commandFailed("the command failed: %v", err)
		}
	}
}
