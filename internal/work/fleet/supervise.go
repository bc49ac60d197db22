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

// watch renews a job's lease, and stops its command before that can end.
type watch struct {
	*job
	// renewed carries the newest end of the lease, and lost the refusal of a renewal.
	renewed chan time.Time
	lost    chan error
	stop    func()
}

// watchLease tells renewals of each renewal, and never waits for it.
func (j *job) watchLease(ctx context.Context, renewals chan<- struct{}) *watch {
	ctx, cancel := context.WithCancel(ctx)
	var keeping sync.WaitGroup
	w := &watch{job: j, renewed: make(chan time.Time, 1), lost: make(chan error, 1), stop: func() {
		cancel()
		keeping.Wait()
	}}
	left := time.Until(j.expires)
	keeping.Go(func() {
		err := j.lease.Keep(ctx, left, func(left time.Duration) {
			select {
			case <-w.renewed:
			default:
			}
			w.renewed <- time.Now().Add(left)
			select {
			case renewals <- struct{}{}:
			default:
			}
		})
		// A command that has completed the item itself needs no lease to wind up.
		if err != nil && j.completedItself(ctx) {
			err = nil
		}
		w.lost <- err
	})
	return w
}

// margin is both the time between SIGTERM and SIGKILL, and that between SIGKILL and the lease's end.
func (w *watch) margin() time.Duration { return min(w.lease.TTL/10, 5*time.Second) }

// untilStop also reads the wall clock, since the other stands still while the machine is suspended.
func (w *watch) untilStop() time.Duration {
	select {
	case w.expires = <-w.renewed:
	default:
	}
	return min(time.Until(w.expires), time.Until(w.expires.Round(0))) - 2*w.margin()
}

func (w *watch) lapsing() error {
	return lease.Errorf(lease.CodeLeaseExpired, "the lease on %s could not be renewed in time, so the command was stopped", w.id()).
		Hint("acop doctor").About(w.id())
}

func (w *watch) supervise(ctx context.Context, cmd *exec.Cmd) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, process.Forwarded()...)
	defer signal.Stop(signals)
	switch {
	case ctx.Err() != nil:
		return commandFailed("interrupted before the command started")
	case w.untilStop() <= 0:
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

	limitedTo := w.expires
	for leased := true; ; {
		var tick <-chan time.Time
		if left := w.untilStop(); leased && left <= 0 {
			return halt(w.lapsing())
		} else if leased {
			if tick = time.After(min(left, time.Second)); !limitedTo.Equal(w.expires) {
				limitedTo = w.expires
				group.Limit(left + w.margin())
			}
		}
		select {
		case <-tick:
		case w.expires = <-w.renewed:
		case s := <-signals:
			group.Signal(s)
		case err := <-w.lost:
			if err != nil {
				return halt(err)
			}
			leased = false
			group.Unlimit()
		case err := <-exited:
			switch {
			case err == nil || errors.Is(err, exec.ErrWaitDelay):
				return nil
			case leased && w.untilStop() <= 0:
				return w.lapsing()
			}
			return commandFailed("the command failed: %v", err)
		}
	}
}
