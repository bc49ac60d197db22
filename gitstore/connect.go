package gitstore

import (
	"bytes"
	"context"
	"time"

	"acop/internal/git"
)

// connection is how one connection to the remote went.
type connection struct {
	stdout, stderr string
	err            error
	// stopped is set when git was cancelled, and not when it failed by itself.
	started, stopped bool
	pushing          bool
	took             time.Duration
}

// A connection that is silent for this long, or for a sixth of the time that
// its callers allow, has hung.
const minIdleLimit = 20 * time.Second

type latestDeadlineKey struct{}

func withLatestDeadline(ctx context.Context, deadline time.Time) context.Context {
	return context.WithValue(ctx, latestDeadlineKey{}, deadline)
}

func idleLimit(ctx context.Context) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok {
		deadline, _ = ctx.Value(latestDeadlineKey{}).(time.Time)
	}
	return max(minIdleLimit, time.Until(deadline)/6)
}

// connect runs a git command that talks to the remote.
func (s *Store) connect(ctx context.Context, runner git.Runner, activity string, args ...string) connection {
	limit := idleLimit(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(limit, cancel)
	defer watchdog.Stop()

	m := s.startMeter(activity, func() { watchdog.Reset(limit) })
	var stdout bytes.Buffer
	cmd := runner.WithEnv(m.env()...).Command(ctx, args...)
	err := git.Capture(cmd, &stdout, m)
	stopped := err != nil && ctx.Err() != nil
	if stopped {
		git.KillGroup(cmd)
	}
	m.end()
	return connection{
		stdout: stdout.String(), stderr: m.stderr.String(), err: err,
		started: cmd.Process != nil, stopped: stopped, pushing: args[0] == "push", took: time.Since(m.began),
	}
}
