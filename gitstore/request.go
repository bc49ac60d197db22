package gitstore

import (
	"cmp"
	"context"
	"slices"
)

// request is one call of Read or Update while it waits for its answer.
type request struct {
	ctx context.Context
	// decide is nil for a read.
	decide func(*Tree) (*Commit, error)
	done   chan error

	// Only a transfer later than round, in the same epoch, is fresh enough for it.
	epoch string
	round int64
	since Hash
	// tries holds every commit made for it; the owner can accept at most one.
	tries  map[Hash]*Commit
	latest Hash
	// declined is set while its last decision was to write nothing.
	declined bool
	// shared is set once a commit of its own has been in the saved state.
	shared bool
	// untracked is set if the record of what was sent has been lost.
	untracked bool
	// hangUps counts the pushes of its ref updates that got no answer, and hungUp is the last one's error.
	hangUps int
	hungUp  error
	// failed is the reason to give up, once there is one.
	failed error

	// waiting is the request that it has left for another clone, and leaves counts those. races is set if it can leave
	// none.
	waiting *waiting
	leaves  int
	races   bool
	// failing is the failure to report once its request is withdrawn. ctx is then the time for that, until endGrace.
	failing  error
	endGrace func()

	finished bool
	outcome  error
	answer   Hash
	accepted *Commit
}

func (r *request) finish(outcome error) { r.finished, r.outcome = true, outcome }

// mustWithdraw reports whether its time is up while others may still push its commit.
func (r *request) mustWithdraw() bool { return r.shared && r.ctx.Err() != nil }

func (r *request) isFresh(st *state) bool { return st.Fresh > r.round }

func (r *request) inDoubt(st *state) bool {
	tried := func(id Hash) bool { return r.tries[id] != nil }
	return r.untracked || r.outstanding(st) || slices.ContainsFunc(st.Doubt, tried) ||
		slices.ContainsFunc(st.Sending, tried)
}

// giveUp finishes the request with a failure. A commit that has not been sent is
// taken out of the chain, with those built on it, so that nobody pushes it later.
func (r *request) giveUp(st *state, cause error) {
	if at := slices.Index(st.Pending, r.latest); at >= 0 && !slices.Contains(st.Sending, r.latest) {
		st.Pending = st.Pending[:at]
	}
	if r.postpone(st, cause) {
		return
	}
	if cause = cmp.Or(r.failing, cause); r.inDoubt(st) {
		cause = r.unknown(cause)
	}
	r.finish(cause)
}

// conclude finishes the request with a decision that writes nothing.
func (r *request) conclude(st *state, refusal error) {
	if r.inDoubt(st) {
		refusal = r.unknown(nil)
	}
	r.finish(refusal)
}

func (r *request) unknown(cause error) error {
	message := "the push got no answer"
	if cause != nil {
		message += ", and then: " + cause.Error()
	}
	return &Error{Kind: Unknown, Message: message, Since: r.since}
}

// submit queues a request for the store's driver, and waits for its outcome.
func (s *Store) submit(r *request) error {
	r.done = make(chan error, 1)
	expired := r.ctx.Done()
	sharing, _ := r.ctx.Value(sharerKey{}).(*sharer)
	held := sharing != nil && r.decide != nil && sharing.arrive(s, r)
	if !held {
		s.enqueue(r)
	}

	select {
	case err := <-r.done:
		return err
	case <-expired:
	}
	if held && sharing.push.withdraw(r) {
		return s.timedOut()
	}
	s.mu.Lock()
	at := slices.Index(s.queue, r)
	if at >= 0 {
		s.queue = slices.Delete(s.queue, at, at+1)
	}
	s.mu.Unlock()
	if at >= 0 {
		return s.timedOut()
	}
	// Only the driver knows whether the commit has left.
	return <-r.done
}

// enqueue gives requests to the driver, which takes them in one turn.
func (s *Store) enqueue(requests ...*request) {
	s.mu.Lock()
	s.queue = append(s.queue, requests...)
	if !s.driving {
		s.driving = true
		go (&driver{Store: s}).Run()
	}
	s.mu.Unlock()
	select {
	case s.arrived <- struct{}{}:
	default:
	}
}

func (s *Store) timedOut() error { return failure(TimedOut, "%s did not answer in time", s.place()) }

func (s *Store) waitTimedOut() error {
	return failure(
		TimedOut,
		"time ran out while waiting for another acop process of this repository, which is talking to %s",
		s.place(),
	).
		withFix("resume or end that process if it or its git is stopped; otherwise check the host (acop doctor), or allow a longer --timeout")
}
