package run

import (
	"context"
	"os/exec"
	"time"

	"acop/internal/agent"
	"acop/lease"
)

const (
	budgetUSD    = "ACOP_BUDGET_USD"
	budgetTokens = "ACOP_BUDGET_TOKENS"
	// A command's last act is often to report its usage, so one that has reached its budget gets a moment to end.
	budgetGrace = time.Second
	// interruptGrace is how long a client that was asked to end its turn has before it gets a signal.
	interruptGrace = time.Second
	// A tool that is running, such as a slow test, may be silent for some idle limits, and for a while at least.
	toolPatience, leastToolPatience = 4, 10 * time.Minute
)

// Why acop stops a command.
var (
	errSilent     error = commandFailed("the agent was silent for longer than fleet.idle-limit, again and again")
	errOverBudget error = commandFailed("the run was stopped at its budget")
	errTold       error = commandFailed("the agent was stopped to be told something")
	errStuck      error = commandFailed("the agent waits for its limit to end")
)

func errPaused(id string) error {
	return &commandError{error: commandFailed("%s is paused", id), interrupted: true, paused: true}
}

// monitor decides when a running command has to stop, and passes it what people say.
type monitor struct {
	job *job
	// deadline is zero without a time limit.
	deadline time.Time
	// session is nil for a plain command.
	session *agent.Session
	// tell, if set, reports whether the command has got the news. untold is what it has not.
	tell   func(news string) bool
	untold string
	// reached is when the budget was.
	reached time.Time
	// asked is why the client was asked to end its turn, if it was.
	asked error
}

// run runs the command under the job's lease.
func (m *monitor) run(ctx context.Context, cmd *exec.Cmd) error {
	stop, ended, left := make(chan error, 1), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(left)
		m.follow(stop, ended)
	}()
	err := m.job.held.supervise(ctx, cmd, stop)
	close(ended)
	<-left
	if m.asked != nil && (err == nil || (lease.HasCode(err, lease.CodeCommandFailed) && !isInterrupted(err))) {
		return m.asked
	}
	return err
}

// askToEnd gives a client that can be interrupted a moment to report its cost, which a signal would lose.
func (m *monitor) askToEnd(cause error, ended <-chan struct{}) {
	if m.session == nil || !m.session.Interrupt() {
		return
	}
	m.asked = cause
	select {
	case <-ended:
	case <-time.After(interruptGrace):
	}
}

func (m *monitor) follow(stop chan<- error, ended <-chan struct{}) {
	var stuck <-chan struct{}
	if m.session != nil {
		stuck = m.session.Stuck()
	}
	for {
		if cause := m.cause(time.Now()); cause != nil {
			m.askToEnd(cause, ended)
			stop <- cause
			return
		}
		select {
		case <-ended:
			return
		case <-stuck:
			stop <- errStuck
			return
		case <-m.job.changed:
		case <-time.After(glance):
		}
	}
}

// cause says why the command has to stop now, or returns nil.
func (m *monitor) cause(now time.Time) error {
	j := m.job
	j.mu.Lock()
	paused, overBudget := j.paused, j.overBudget
	j.mu.Unlock()
	if overBudget > 0 && m.reached.IsZero() {
		m.reached = now
	}
	switch {
	case paused:
		return errPaused(j.id)
	case !m.deadline.IsZero() && now.After(m.deadline):
		failure := commandFailed("the command was stopped at its time limit of %v", j.timeLimit)
		return &commandError{error: failure, overdue: true}
	case overBudget > 1 || (overBudget == 1 && now.Sub(m.reached) > budgetGrace):
		return errOverBudget
	case m.session != nil && m.isSilent(now):
		return errSilent
	}
	if m.tell == nil {
		return nil
	}
	if news := j.takeUnread(); news != "" && !m.tell(news) {
		m.untold = news
		return errTold
	}
	return nil
}

func (m *monitor) isSilent(now time.Time) bool {
	since, toolRunning := m.session.Quiet()
	return now.Sub(since) > allowedSilence(m.job.idleLimit, toolRunning)
}

func allowedSilence(limit time.Duration, toolRunning bool) time.Duration {
	if toolRunning {
		return max(toolPatience*limit, leastToolPatience)
	}
	return limit
}
