package run

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"acop/internal/process"
)

// A shell exits with these when it cannot run a command, or cannot find it.
const (
	exitNotExecutable = 126
	exitNotFound      = 127
	// exitBySignal is added to the number of the signal that ended one.
	exitBySignal = 128
)

// commandError says how a command ended, if that is no plain failure.
type commandError struct {
	error
	// interrupted says that a signal ended it, and unstartable that it, or the program that it names, never started.
	interrupted, unstartable bool
	// paused and overdue say that acop stopped it for a pause, or at its time limit.
	paused, overdue bool
	// denied says that a preset's credentials were refused.
	denied bool
}

func (e *commandError) Unwrap() error { return e.error }

func interrupted(message string) error {
	return &commandError{error: commandFailed("%s", message), interrupted: true}
}

func isInterrupted(err error) bool {
	ended, ok := errors.AsType[*commandError](err)
	return (ok && ended.interrupted) || errors.Is(err, context.Canceled)
}

func isUnstartable(err error) bool {
	ended, ok := errors.AsType[*commandError](err)
	return ok && ended.unstartable
}

func isDenied(err error) bool {
	ended, ok := errors.AsType[*commandError](err)
	return ok && ended.denied
}

func isPause(err error) bool {
	ended, ok := errors.AsType[*commandError](err)
	return ok && ended.paused
}

func isOverdue(err error) bool {
	ended, ok := errors.AsType[*commandError](err)
	return ok && ended.overdue
}

// stopGrace is the most time between SIGTERM and SIGKILL for a command that acop stops while the lease holds.
const stopGrace = 3 * time.Second

// supervise runs a command in a process group of its own, and forwards signals to it. It stops the command if the lease
// is lost, or for a cause from stop. ctx ends with a signal, which is the command's to answer. A command that
// was interrupted has not succeeded, whatever its exit status: agents exit 0 in the middle of their work.
func (l *heldLease) supervise(ctx context.Context, cmd *exec.Cmd, stop <-chan error) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, process.Forwarded()...)
	defer signal.Stop(signals)
	if ctx.Err() != nil {
		return interrupted("interrupted before the command started")
	}
	left, needed := l.timeLeft()
	if needed && left <= 2*l.margin() {
		return l.lapsing()
	}
	group, err := process.Start(cmd, max(left-l.margin(), time.Second))
	if err != nil {
		return &commandError{error: commandFailed("the command could not be started: %v", err), unstartable: true}
	}
	defer group.Close()
	s := &supervision{lease: l, group: group, exited: make(chan error, 1)}
	go func() { s.exited <- cmd.Wait() }()
	for {
		next, lapsed := s.followLease()
		if lapsed {
			return s.halt(l.lapsing(), l.margin())
		}
		select {
		case <-time.After(next):
		case cause := <-stop:
			grace := l.margin()
			if !isOverdue(cause) {
				grace = min(grace, stopGrace)
			}
			return s.halt(cause, grace)
		case <-l.ctx.Done():
			return s.halt(context.Cause(l.ctx), l.margin())
		case received := <-signals:
			s.signalled = s.signalled || slices.Contains(endingSignals, received)
			group.Signal(received)
		case err := <-s.exited:
			return s.explain(ctx, cmd, err)
		}
	}
}

// endingSignals come from outside a process, as from a person or a machine that is short of memory. Any other that
// kills a command is the command's own fault.
var endingSignals = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGKILL}

// endedFromOutside also knows a shell's report of such an end. With the terminal, the command alone gets a Ctrl-C.
func endedFromOutside(state *os.ProcessState) bool {
	signal := syscall.Signal(state.ExitCode() - exitBySignal)
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		signal = status.Signal()
	}
	return slices.Contains(endingSignals, os.Signal(signal))
}

// supervision is one command under a lease.
type supervision struct {
	lease  *heldLease
	group  *process.Group
	exited chan error
	// deadline is when the group's watchdog kills it, in case acop is stopped.
	deadline  time.Time
	unlimited bool
	signalled bool
}

// followLease moves the watchdog's deadline with the lease, and says when to look again.
func (s *supervision) followLease() (next time.Duration, lapsed bool) {
	margin := s.lease.margin()
	left, needed := s.lease.timeLeft()
	if !needed {
		if !s.unlimited {
			s.group.Unlimit()
			s.unlimited = true
		}
		return time.Hour, false
	}
	if deadline := time.Now().Add(left - margin); deadline.Sub(s.deadline).Abs() > margin/4 {
		s.deadline = deadline
		s.group.Limit(left - margin)
	}
	return min(left-2*margin, margin, time.Second), left <= 2*margin
}

func (s *supervision) halt(cause error, grace time.Duration) error {
	s.group.Signal(syscall.SIGTERM)
	kill := time.AfterFunc(grace, func() { s.group.Signal(os.Kill) })
	defer kill.Stop()
	<-s.exited
	return cause
}

func (s *supervision) explain(ctx context.Context, cmd *exec.Cmd, err error) error {
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	left, needed := s.lease.timeLeft()
	code := cmd.ProcessState.ExitCode()
	switch {
	case err == nil && (s.signalled || ctx.Err() != nil):
		return interrupted("the command was interrupted")
	case err == nil:
		return nil
	case needed && left <= 2*s.lease.margin():
		return s.lease.lapsing()
	}
	return &commandError{
		error:       commandFailed("the command failed: %v", err),
		interrupted: s.signalled || endedFromOutside(cmd.ProcessState) || ctx.Err() != nil,
		unstartable: code == exitNotExecutable || code == exitNotFound,
	}
}
