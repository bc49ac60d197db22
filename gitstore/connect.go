package gitstore

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"
)

// conversation is how one connection to the remote went.
type conversation struct {
	stdout, stderr string
	err            error
	// stopped is set when git was cancelled, and not when it failed by itself.
	started, stopped bool
}

// A connection that is silent for this long, or for a sixth of the time that
// its callers allow, has hung.
const leastPatience = 20 * time.Second

type patienceKey struct{}

func withPatience(ctx context.Context, deadline time.Time) context.Context {
	return context.WithValue(ctx, patienceKey{}, deadline)
}

func patience(ctx context.Context) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok {
		deadline, _ = ctx.Value(patienceKey{}).(time.Time)
	}
	return max(leastPatience, time.Until(deadline)/6)
}

// connect runs a git command that talks to the remote.
func (s *Store) connect(ctx context.Context, git gateway, activity string, args ...string) conversation {
	limit := patience(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(limit, cancel)
	defer watchdog.Stop()

	var stdout bytes.Buffer
	began, reported := time.Now(), false
	stderr := &listener{heard: func(chunk string) {
		watchdog.Reset(limit)
		lines := strings.FieldsFunc(chunk, func(r rune) bool { return r == '\r' || r == '\n' })
		if at := slices.IndexFunc(lines, isProgress); at >= 0 && time.Since(began) > 300*time.Millisecond {
			s.options.Progress(activity + ": " + strings.TrimSpace(strings.TrimPrefix(lines[at], "remote: ")))
			reported = true
		}
	}}
	cmd := git.command(ctx, args...)
	err := capture(cmd, &stdout, stderr)
	stopped := err != nil && ctx.Err() != nil
	if stopped {
		reap(cmd)
	}
	if reported {
		s.options.Progress("")
	}
	return conversation{stdout.String(), stderr.text.String(), err, cmd.Process != nil, stopped}
}

type listener struct {
	text  strings.Builder
	heard func(chunk string)
}

func (l *listener) Write(p []byte) (int, error) {
	l.heard(string(p))
	return l.text.Write(p)
}

func mentions(said string, phrases ...string) bool {
	said = strings.ToLower(said)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(said, phrase) })
}

// diagnose chooses the words and the hint for a failure. What was or was not
// written never depends on it.
func (s *Store) diagnose(talk conversation) error {
	said := complaint(talk.stderr)
	if said == "" {
		said = talk.err.Error()
	}
	switch {
	case talk.stopped:
		return s.timedOut()
	case mentions(said, "authentication failed", "could not read username", "could not read password", "permission denied (",
		"permission denied, please", "host key verification failed", "error: 401", "invalid credentials"):
		return failure(BadCredentials, "%s did not accept git's credentials: %s", s.place(), said)
	case mentions(said, "error: 403", "permission to ", "not allowed to push", "read-only", "permission denied for writing"):
		return failure(Refused, "%s refused access: %s", s.place(), said)
	case mentions(said, "no space left", "disk quota", "file too large", "cannot lock ref", "shallow.lock", "cannot lock references"):
		return failure(Local, "git cannot write to %s: %s", s.home.gitDir, said)
	}
	return failure(Unreachable, "cannot reach %s: %s", s.place(), said)
}

// rejection is the error to give if a rejected push turns out not to be a lost race.
func (s *Store) rejection(reason string, talk conversation) error {
	said := complaint(reason + "\n" + talk.stderr)
	switch {
	case mentions(said, "stale info", "cannot lock", "failed to lock", "failed to update ref", "incorrect old value"):
		return failure(Busy, "%s cannot move %s; if this lasts, remove the ref's stale .lock file there: %s", s.place(), s.options.Ref, said)
	case mentions(said, "unpacker error", "no space left", "missing necessary objects", "unable to migrate", "rate limit", "try again"):
		return failure(Unreachable, "%s could not store the push: %s", s.place(), said)
	}
	return failure(Refused, "%s refused the push to %s: %s", s.place(), s.options.Ref, said)
}
