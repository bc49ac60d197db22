package gitstore

import (
	"context"
	"slices"
	"time"

	"acop/internal/set"
)

func (d *driver) perform(ctx context.Context, t *transfer) {
	d.generation.Store(int64(t.lock.Number))
	switch {
	case len(t.withdrawing) > 0:
		d.withdrawRequests(ctx, t)
	case len(t.storing) > 0:
		d.storeRequests(ctx, t)
	case len(t.carried.removed) > 0:
		d.pushCarried(ctx, t)
	case len(t.sending.commits) > 0:
		d.push(ctx, t)
	default:
		d.fetch(ctx, t)
	}
}

func (d *driver) push(ctx context.Context, t *transfer) {
	began, tip := time.Now(), t.sending.commits[len(t.sending.commits)-1]
	var result pushResult
	othersWait := false
	if t.looks {
		result, othersWait = d.pushAndLook(ctx, t.from, tip)
	} else {
		result = d.owner.push(ctx, t.from, tip, t.sending.updates...)
	}
	if result.sent {
		d.lastPush = began
	}
	var confirmed Hash
	if result.err == nil {
		confirmed = tip
	}
	// A host may hang up on code that it will not take, as on too much of it.
	hungUpOnCode := len(t.sending.updates) > 0 && result.err != nil && result.sent && !result.rejected
	tidy := false
	d.endTransfer(ctx, t, confirmed, func(st *state) {
		if len(result.refused) > 0 {
			st.blame(result)
			return
		}
		st.noteOutcome(ctx, result.err)
		switch {
		case result.err == nil:
			st.confirm(tip)
			st.Behind, st.Backoff = st.Pace.won(began) || st.Crowd.TakesTurns || othersWait, nil
			st.Crowd.TakesTurns = false
			tidy = d.needsTidying(st)
		case result.rejected:
			st.abandon(false)
			if troubleOf(result.err) == nil {
				st.Pace.lost(began)
				st.Crowd.lost(began, slices.ContainsFunc(d.active, func(r *request) bool { return r.isFresh(st) }))
			}
		default:
			st.abandon(result.sent)
			if st.Behind = result.sent; hungUpOnCode {
				st.SuspectedAt = time.Now()
			}
		}
	})
	switch {
	case result.err == nil:
		d.failures, d.refusal = 0, nil
		d.acknowledge(t.sending.commits)
	case len(result.refused) > 0:
	case hungUpOnCode:
		d.countHangUp(t.sending, result.err)
	case result.rejected || result.sent:
		// Only the owner's tip tells a lost race or a lost reply from a real failure.
		d.refusal = result.err
	case !d.retries(ctx, result.err):
		d.giveUpAll(result.err)
	}
	if tidy {
		d.tidy()
	}
}

// A write whose code the host keeps hanging up on gives up after this many pushes of its own.
const mostHangUps = 3

// countHangUp holds an unanswered push against the one write that was in it, and against no other.
func (d *driver) countHangUp(sent batch, cause error) {
	for _, r := range d.active {
		if len(sent.commits) == 1 && r.latest == sent.commits[0] && troubleOf(cause) == nil {
			r.hangUps, r.hungUp = r.hangUps+1, cause
		}
	}
}

// acknowledge finishes this process's requests from the push itself, so that no
// local fault can turn a write that the owner has into an error.
func (d *driver) acknowledge(sent []Hash) {
	accepted := set.Of(sent)
	for _, r := range d.active {
		if accepted[r.latest] {
			r.accepted = r.tries[r.latest]
			r.finish(nil)
		}
	}
}

func (d *driver) fetch(ctx context.Context, t *transfer) {
	began := time.Now()
	tip, requests, err := d.look(ctx, t.from)
	if isKind(err, Rewound) {
		// A replica of the remote may lag for a moment.
		tip, requests, err = d.look(ctx, t.from)
	}
	took := time.Since(began)
	var proof string
	fetched := err == nil
	if fetched {
		proof, err = d.inspect(
			ctx,
			Arrival{Known: t.from, Tip: tip, Seal: t.proof, Deepen: func() error { return d.fill(ctx, tip) }},
		)
	}
	if err != nil {
		tip = ""
	}
	tidy := false
	d.endTransfer(ctx, t, tip, func(st *state) {
		st.noteOutcome(ctx, err)
		if err != nil {
			return
		}
		d.noteFetch(st, tip, requests, took)
		st.confirm(tip)
		st.Proof = proof
		if tip == t.from && isKind(d.refusal, Busy) {
			// The ref has not moved, so that push lost no race.
			st.Pace.Losses, d.locked = max(0, st.Pace.Losses-1), d.refusal
		}
		tidy = tip != t.from && d.needsTidying(st)
	})
	refusal := d.refusal
	d.refusal = nil
	switch {
	case err != nil:
		// If time ran out after the fetch, it was the inspector that was slow, and its error says so.
		if (fetched && ctx.Err() != nil) || !d.retries(ctx, err) {
			d.giveUpAll(err)
		}
	case tip == t.from && refusal != nil:
		d.failedWriters(ctx, refusal)
	case tip != t.from:
		d.failures = 0
	}
	if tidy {
		d.tidy()
	}
}

// look fetches the owner's tip and, for a write, the requests that its push may carry.
func (d *driver) look(ctx context.Context, known Hash) (Hash, map[string]Hash, error) {
	if d.hasRequests() && known != "" &&
		slices.ContainsFunc(d.active, func(r *request) bool { return r.decide != nil }) {
		return d.advanceWithRequests(ctx, known)
	}
	tip, err := d.advance(ctx, known)
	return tip, nil, err
}

// advance fetches the owner's tip, and refuses one that does not continue from known.
func (s *Store) advance(ctx context.Context, known Hash, also ...string) (Hash, error) {
	tip, err := s.fetchTip(ctx, known, also...)
	if err != nil || known == "" {
		return tip, err
	}
	if tip == "" {
		return "", failure(Rewound, "%s is gone from %s, but this clone has seen it at %.12s and keeps that copy",
			s.options.Ref, s.place(), known)
	}
	if _, descends, err := s.Between(ctx, known, tip); err != nil || descends {
		return tip, err
	}
	return "", failure(
		Rewound,
		"%s at %s was rewound or rewritten: it is at %.12s, which does not follow %.12s; this clone keeps that copy",
		s.options.Ref,
		s.place(),
		tip,
		known,
	)
}

// noteOutcome shares what a transfer has learned about this repository and the host.
// Other failures are not shared, since they may come from this process's own environment.
func (st *state) noteOutcome(ctx context.Context, err error) {
	if next := st.Backoff.after(err); next != nil {
		next.Round, st.Backoff = st.Round, next
	} else if err == nil && st.Backoff != nil && !st.Backoff.Pushing {
		st.Backoff = nil
	}
	if wasPruned(err) {
		st.GCSeenAt = time.Now() // runner prune leaves no gc.pid, and a gc may be over too soon to be seen.
	}
	if isKind(err, TimedOut) && ctx.Err() == nil {
		st.Stalled = st.Round // The waiting processes need not each meet a hung connection.
	}
}

func (d *driver) giveUpAll(cause error) {
	for _, r := range d.active {
		r.failed = cause
	}
}

// failedWriters is for a push that failed although nobody else had moved the ref.
func (d *driver) failedWriters(ctx context.Context, err error) {
	if d.retries(ctx, err) {
		return
	}
	for _, r := range d.active {
		if r.decide != nil {
			r.failed = err
		}
	}
}

// retries reports whether a failure may pass, and sets the time of the next try.
func (d *driver) retries(ctx context.Context, err error) bool {
	allowed := 0
	switch {
	case ctx.Err() != nil:
		return true // The requests time out by themselves.
	case troubleOf(err) != nil:
		return true // The shared backoff sets the time, and the end.
	case wasPruned(err):
		allowed = 20
	case isKind(err, Busy):
		allowed = 5
	case isKind(err, Unreachable):
		allowed = 2
	case isKind(err, Refused):
		allowed = 1
	}
	if d.failures++; d.failures > allowed {
		d.failures = 0
		return false
	}
	d.retryAt = time.Now().Add(jitter(25 * time.Millisecond << min(d.failures, 5)))
	return true
}
