package gitstore

import (
	"bytes"
	"context"
	"time"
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
func (s *Store) connect(ctx context.Context, git gateway, activity string, args ...string) connection {
	limit := idleLimit(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(limit, cancel)
	defer watchdog.Stop()

	m := s.startMeter(activity, func() { watchdog.Reset(limit) })
	var stdout bytes.Buffer
	cmd := git.withEnv(m.env()...).command(ctx, args...)
	err := capture(cmd, &stdout, m)
	stopped := err != nil && ctx.Err() != nil
	if stopped {
		killGroup(cmd)
	}
	m.end()
	return connection{
		stdout: stdout.String(), stderr: m.stderr.String(), err: err,
		started: cmd.Process != nil, stopped: stopped, pushing: args[0] == "push", took: time.Since(m.began),
	}
}
