package gitstore

import (
	"context"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"time"
)

// leftRequest is how far one of this repository's requests has come. Its processes share the pushes that store them.
type leftRequest struct {
	Commit Hash
	Stage  requestStage
	// Round and At are the transfer and the time in which it reached its stage.
	Round int64
	At    time.Time
}

type requestStage string

const (
	unsent requestStage = "unsent"
	// dropped has never reached the owner, and never will.
	dropped requestStage = "dropped"
	// sent got no answer, so it may reach the owner at any time.
	sent   requestStage = "sent"
	stored requestStage = "stored"
	// listed has been seen by a fetch. Only then does a fetch that lacks it show that it is gone.
	listed requestStage = "listed"
	gone   requestStage = "gone"
)

func (l *leftRequest) reach(stage requestStage, round int64) {
	l.Stage, l.Round, l.At = stage, round, time.Now()
}

func (l *leftRequest) goneIn(round int64) { l.reach(gone, round) }

// waiting is a write's own record of the request that it has left.
type waiting struct {
	*storedRequest
	commit Hash
	// since is when it began to wait for another clone's push.
	since time.Time
	// withdrawals counts the tries to remove it.
	withdrawals int
}

const (
	// A write races after this many of its requests have come back undecided.
	mostLeaves      = 3
	mostWithdrawals = 2
	// A request that cannot wait for this many connections is not worth leaving.
	fewestTrips = 4
	// The record of a killed process's request is kept for this long.
	leftLifetime = 10 * time.Minute
)

// left returns the shared record of r's request. If that was lost, the request may be anywhere.
func (st *state) left(r *request) *leftRequest {
	if l := st.Left[r.waiting.ID]; l == nil || l.Commit != r.waiting.commit {
		st.keepLeft(r.waiting, sent)
	}
	return st.Left[r.waiting.ID]
}

func (st *state) keepLeft(w *waiting, stage requestStage) {
	if st.Left == nil {
		st.Left = map[string]*leftRequest{}
	}
	maps.DeleteFunc(st.Left, func(_ string, l *leftRequest) bool { return time.Since(l.At).Abs() > leftLifetime })
	st.Left[w.ID] = &leftRequest{Commit: w.commit, Stage: stage, Round: st.Round, At: time.Now()}
}

// dropUnsent keeps the requests that have not been sent from being sent. A process that lives leaves its own again.
func (st *state) dropUnsent() {
	for _, l := range st.Left {
		if l.Stage == unsent {
			l.reach(dropped, st.Round)
		}
	}
}

func (st *state) noteListed(requests map[string]Hash) {
	for name, l := range st.Left {
		if there := requests[name] == l.Commit; there && l.Stage != listed {
			l.reach(listed, st.Round)
		} else if !there && l.Stage == listed {
			l.goneIn(st.Round)
		}
	}
}

// outstanding reports whether another clone may have decided r's request unseen, or may still do so.
// The fetch that finds the ref gone settles nothing: an owner does not list its refs at one instant.
func (r *request) outstanding(st *state) bool {
	if r.waiting == nil {
		return false
	}
	l := st.left(r)
	return l.Stage != dropped && (l.Stage != gone || st.Fresh <= l.Round)
}

// stuck reports whether r's request could not be withdrawn. r may still race, but can no longer be sure of a failure.
func (r *request) stuck(st *state) bool {
	return r.waiting.withdrawals >= mostWithdrawals && st.left(r).Stage != gone
}

// waits reports whether r leaves its decision to whoever pushes next.
func (r *request) waits(st *state) bool { return r.outstanding(st) && !r.stuck(st) }

// postpone puts off r's failure, for as long as it takes to withdraw its request and look again.
func (r *request) postpone(st *state, cause error) bool {
	if r.waiting != nil && st.left(r).Stage == unsent {
		st.left(r).reach(dropped, st.Round)
	}
	if r.failing != nil || !r.waits(st) {
		return false
	}
	r.failing, r.failed, r.hangUps = cause, nil, 0
	r.ctx, r.endGrace = context.WithTimeout(
		context.WithoutCancel(r.ctx),
		min(5*time.Second+4*st.Crowd.Trip, 15*time.Second),
	)
	return true
}

// leaveAll queues a request for each write that has met a crowd and can be decided elsewhere.
func (d *driver) leaveAll(st *state) error {
	for _, r := range d.active {
		if r.waiting != nil && !r.finished && !r.outstanding(st) {
			delete(st.Left, r.waiting.ID)
			r.waiting = nil
		}
	}
	// A store with a budget of pushes shares each among its own writes.
	if !d.hasRequests() || !st.Crowd.present() || st.Confirmed == "" || !d.trusts(st) || d.options.PushInterval > 0 {
		return nil
	}
	for _, r := range d.active {
		chained := slices.Contains(st.Pending, r.latest) || slices.Contains(st.Sending, r.latest)
		if r.decide != nil && !r.finished && !r.races && r.waiting == nil && r.leaves < mostLeaves && !chained &&
			!r.pausing(st) {
			d.leave(st, r)
		}
	}
	return d.store(st)
}

func (d *driver) leave(st *state, r *request) {
	_, commit, _ := d.try(r, st.Confirmed)
	if commit == nil {
		return
	}
	if r.races = commit.Request == nil || len(commit.Request.Body) > largestRequest; r.races {
		return
	}
	q := &storedRequest{Request: *commit.Request, Base: st.Confirmed, Made: time.Now()}
	if r.races = min(q.Lifetime, longestLifetime) < fewestTrips*st.Crowd.Trip; r.races {
		return
	}
	if r.tries == nil {
		r.tries, r.since = map[Hash]*Commit{}, st.Confirmed
	}
	q.Since, q.Lifetime = r.since, min(q.Lifetime, longestLifetime)
	id, err := d.encodeRequest(q)
	if r.races = err != nil; r.races {
		return
	}
	r.waiting = &waiting{storedRequest: q, commit: id}
	r.leaves++
	st.keepLeft(r.waiting, unsent)
	st.Pace = pace{}
}

// acknowledgeRequests finishes the writes whose requests were decided in the owner's commits after old.
func (d *driver) acknowledgeRequests(old, tip Hash) error {
	byID := map[string]*request{}
	for _, r := range d.active {
		if r.waiting != nil && !r.finished {
			byID[r.waiting.ID] = r
		}
	}
	if len(byID) == 0 {
		return nil
	}
	commits, _, err := d.Between(context.Background(), old, tip)
	for _, hash := range commits {
		commit, err := d.Commit(hash)
		if err != nil {
			return err
		}
		if id, _ := d.options.Delegate.Identify(commit); byID[id] != nil {
			byID[id].accepted = commit
			byID[id].finish(nil)
		}
	}
	return err
}

// forgetFinished drops the records of the requests that no write waits for.
func (d *driver) forgetFinished(st *state) {
	for _, r := range d.active {
		if r.finished && r.waiting != nil {
			delete(st.Left, r.waiting.ID)
		}
	}
}

// serveWaiting returns the next step for writes that wait: a transfer, or the time to look again.
func (d *driver) serveWaiting(st *state, writes []*request) (turn, error) {
	withdrawing, unsettled, storing := map[string]Hash{}, false, false
	for _, r := range writes {
		switch l := st.left(r); {
		case l.Stage == unsent:
			storing = true
		case l.Stage == gone:
			unsettled = true
		case r.failing != nil || st.Crowd.off() || !r.waiting.liveAt(time.Now()) || (l.Stage != listed && st.Crowd.Listed > l.Round):
			withdrawing[r.waiting.ID] = l.Commit
		case r.waiting.since.IsZero():
			r.waiting.since = time.Now()
		}
	}
	var c carried
	switch poll := st.SeenAt.Add(min(st.Crowd.Trip/2, 2*time.Second)); {
	case storing || len(withdrawing) > 0:
		return d.beginRequestPush(st, withdrawing)
	case unsettled || st.Behind || st.Fresh < st.Round || !d.trusts(st):
	case st.Crowd.Listed == st.Round && d.mustCarry(st, writes):
		var err error
		if c, err = d.carry(st, batch{}); err != nil {
			return turn{}, err
		}
	case time.Now().Before(poll) && time.Until(poll) <= 2*time.Second:
		return turn{until: poll}, nil
	}
	t, err := st.beginTransfer(batch{})
	if t != nil {
		t.carried = c
	}
	return turn{transfer: t}, err
}

// mustCarry reports whether this clone is to push for all: it has the oldest request, or has waited
// for so long that those before it may be dead.
func (d *driver) mustCarry(st *state, writes []*request) bool {
	live := slices.DeleteFunc(d.listed(st), func(q *storedRequest) bool { return !q.liveAt(time.Now()) })
	slices.SortStableFunc(live, func(a, b *storedRequest) int { return a.Made.Compare(b.Made) })
	for _, r := range writes {
		rank := slices.IndexFunc(live, func(q *storedRequest) bool { return q.ID == r.waiting.ID })
		patience := time.Duration(3+bits.Len(uint(rank))) * max(st.Crowd.Trip, 50*time.Millisecond)
		if rank == 0 || (rank > 0 && time.Since(r.waiting.since) > patience) {
			r.waiting.since = time.Now()
			return true
		}
	}
	return false
}

// beginRequestPush withdraws requests, or if there are none to withdraw, stores the unsent ones.
func (d *driver) beginRequestPush(st *state, withdrawing map[string]Hash) (turn, error) {
	t, err := st.beginTransfer(batch{})
	if t == nil {
		return turn{}, err
	}
	if t.withdrawing = withdrawing; len(withdrawing) == 0 {
		t.storing = map[string]Hash{}
		for name, l := range st.Left {
			if l.Stage == unsent && len(t.storing) < mostCarried {
				t.storing[name] = l.Commit
				l.reach(sent, st.Round)
			}
		}
	}
	return turn{transfer: t}, nil
}

// storeRequests asks for an atomic push, so that a host without those never gets a request.
func (d *driver) storeRequests(ctx context.Context, t *transfer) {
	var updates []RefUpdate
	for name, id := range t.storing {
		updates = append(updates, RefUpdate{Ref: d.requestDir() + name, New: id})
	}
	reply := d.pushRequests(ctx, updates, "--atomic")
	d.endTransfer(ctx, t, "", func(st *state) {
		st.noteOutcome(ctx, reply.err)
		for name, id := range t.storing {
			switch l := st.Left[name]; {
			case l == nil || l.Commit != id:
			case reply.err == nil:
				l.reach(stored, st.Round)
			case reply.rejected || !reply.sent:
				l.reach(dropped, st.Round)
			}
		}
		switch {
		case reply.err == nil || troubleOf(reply.err) != nil || ctx.Err() != nil:
		case (reply.rejected && isKind(reply.err, Refused)) || strings.Contains(reply.conn.stderr, lacksAtomic):
			st.Crowd.OffUntil = time.Now().Add(offAfterRefusal)
		default:
			st.Crowd.OffUntil = time.Now().Add(offAfterFailure)
		}
	})
}

func (d *driver) withdrawRequests(ctx context.Context, t *transfer) {
	reply := d.pushRequests(ctx, d.removals(t.withdrawing))
	for _, r := range d.active {
		if r.waiting != nil && t.withdrawing[r.waiting.ID] != "" {
			r.waiting.withdrawals++
		}
	}
	d.endTransfer(ctx, t, "", func(st *state) {
		st.Behind = true
		for name := range t.withdrawing {
			// A request that is not there may be on its way, unless the owner has had it.
			ref, l := d.requestDir()+name, st.Left[name]
			if l != nil && reply.removed(ref) && (l.Stage != sent || reply.reasons[ref] == "") {
				l.goneIn(st.Round)
				delete(st.Crowd.Requests, name)
			}
		}
	})
}
