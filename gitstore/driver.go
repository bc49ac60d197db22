package gitstore

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"acop/internal/set"
)

// driver serves all of one process's requests. Each turn looks at the shared
// state, answers and decides what it can, and then transfers or waits.
type driver struct {
	*Store
	active []*request
	// seen is the confirmed commit up to which history has been searched for the requests' commits.
	seen Hash
	// failures counts transfers in a row that failed; refusal is the owner's
	// reason for rejecting the last push, until a fetch explains it.
	failures int
	refusal  error
	retryAt  time.Time
	// locked is the owner's last word that it cannot move the ref, while nobody else has moved it either.
	locked error
}

// turn is what the driver does after it has let go of the state lock.
type turn struct {
	transfer *transfer
	// Without a transfer, it waits for the one under way in busy, or until a time.
	busy  *state
	until time.Time
	// cause is the host's trouble, if that is why it waits.
	cause error
}

func (d *driver) Run() {
	for d.admit() {
		_, anyone, stop := d.contexts()
		next := d.takeTurn(anyone)
		d.deliver()
		switch {
		case len(d.active) == 0:
			next.transfer.cancel()
		case next.transfer != nil:
			// A write whose time ran out in this turn may have been given more, to withdraw its request.
			everyone, _, stop := d.contexts()
			d.perform(everyone, next.transfer)
			stop()
			d.deliver()
		case next.busy != nil:
			next.busy.awaitTransfer(anyone)
		default:
			d.pause(anyone, next.until, next.cause, d.arrived)
		}
		stop()
	}
}

func (d *driver) takeTurn(ctx context.Context) turn {
	withdraws := slices.ContainsFunc(d.active, (*request).mustWithdraw)
	if withdraws {
		var cancel func()
		ctx, cancel = withGrace(ctx)
		defer cancel()
	}
	var next turn
	takenOver, err := d.withState(ctx, func(st *state) (err error) {
		next, err = d.plan(st)
		d.forgetFinished(st)
		return err
	})
	if errors.Is(err, errLockWait) && withdraws {
		// A commit that waits in the state must not be pushed after its call has failed.
		err = d.takeOver()
	} else if errors.Is(err, errLockWait) {
		d.failExpired()
		return turn{}
	}
	if err != nil {
		d.failAll(err)
	}
	for _, r := range d.active {
		r.shared = len(r.tries) > 0 || r.waiting != nil
	}
	if err != nil || takenOver {
		next.transfer.cancel()
		return turn{}
	}
	return next
}

// failExpired fails the requests whose time ran out before they had a commit in the state.
func (d *driver) failExpired() {
	for _, r := range d.active {
		if r.ctx.Err() != nil && !r.shared {
			r.finish(d.lockTimedOut())
		}
	}
}

// admit takes the queued requests, and reports whether there is anything to do.
func (d *driver) admit() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.active, d.queue = append(d.active, d.queue...), nil
	d.driving = len(d.active) > 0
	return d.driving
}

// contexts end when every active request has run out of time, and when any has.
func (d *driver) contexts() (everyone, anyone context.Context, stop func()) {
	var latest time.Time
	everyone, endEveryone := context.WithCancel(context.Background())
	anyone, endAnyone := context.WithCancel(context.Background())
	var left atomic.Int64
	left.Store(int64(len(d.active)))
	var detach []func() bool
	for _, r := range d.active {
		if deadline, ok := r.ctx.Deadline(); ok && deadline.After(latest) {
			latest = deadline
		}
		detach = append(detach, context.AfterFunc(r.ctx, func() {
			endAnyone()
			if left.Add(-1) == 0 {
				endEveryone()
			}
		}))
	}
	return withLatestDeadline(everyone, latest), anyone, func() {
		for _, undo := range detach {
			undo()
		}
		endEveryone()
		endAnyone()
	}
}

// deliver answers the finished requests. It runs only after the state is saved.
func (d *driver) deliver() {
	d.active = slices.DeleteFunc(d.active, func(r *request) bool {
		if r.finished {
			if r.endGrace != nil {
				r.endGrace()
			}
			r.done <- r.outcome
		}
		return r.finished
	})
}

// failAll is for when the shared state is out of reach: a commit that was
// saved in it can no longer be taken back.
func (d *driver) failAll(cause error) {
	for _, r := range d.active {
		switch {
		case r.accepted != nil:
		case r.shared:
			r.finish(r.unknown(cause))
		case !r.finished:
			r.finish(cause)
		}
	}
}

func (d *driver) plan(st *state) (turn, error) {
	st.forgetDead()
	if err := d.review(st); err != nil {
		return turn{}, err
	}
	if err := d.leaveAll(st); err != nil {
		return turn{}, err
	}
	turnAt := d.turnToWrite(st)
	mayWrite := !time.Now().Before(turnAt)
	current := !st.Behind && d.trusts(st)
	if mayWrite && current {
		if err := d.decideAll(st); err != nil {
			return turn{}, err
		}
	}
	var readers, writers bool
	var waiting []*request
	for _, r := range d.active {
		switch {
		case r.finished || r.pausing(st):
		case r.waits(st):
			waiting = append(waiting, r)
		default:
			readers, writers = readers || r.decide == nil, writers || r.decide != nil
		}
	}
	paused := !mayWrite && !readers && len(st.Pending) == 0
	switch {
	case !readers && !writers && len(waiting) == 0:
		return d.nextRetry(st), nil
	case st.Transferring:
		return turn{busy: st}, nil
	case time.Now().Before(d.retryAt):
		return turn{until: d.retryAt}, nil
	case len(waiting) > 0 && (!writers || paused || !current || len(st.Pending) == 0):
		if next, err := d.serveWaiting(
			st,
			waiting,
		); err != nil || next.until.IsZero() || paused ||
			(!readers && !writers) {
			return next, err
		}
	case paused:
		return turn{until: turnAt}, nil
	}
	return d.beginBoardTransfer(st, writers && current)
}

// beginBoardTransfer begins a push of the chain, with the waiting requests, or else a fetch.
func (d *driver) beginBoardTransfer(st *state, mayPush bool) (_ turn, err error) {
	var sending batch
	var c carried
	if mayPush {
		sending = st.nextBatch()
	}
	if len(sending.commits) > 0 {
		if c, err = d.carry(st, sending); err != nil {
			return turn{}, err
		}
	}
	t, err := st.beginTransfer(sending)
	if t != nil {
		// A clone that pushes without a pause never fetches, and wins every race against those that do.
		t.carried, t.looks = c, d.hasRequests() && st.Pace.Streak > 0 && len(sending.updates) == 0 && !st.Crowd.off()
	}
	return turn{transfer: t}, err
}

// review finishes the requests that the owner has accepted, that have a fresh answer, or that must give up.
func (d *driver) review(st *state) error {
	tries := map[Hash]*request{}
	for _, r := range d.active {
		if r.epoch != st.Epoch {
			r.epoch, r.round, r.untracked = st.Epoch, st.Round, r.shared
		}
		for id := range r.tries {
			tries[id] = r
		}
	}
	if len(tries) > 0 {
		confirmed, _, err := d.Between(context.Background(), d.seen, st.Confirmed)
		if err != nil {
			return err
		}
		for _, id := range confirmed {
			if r := tries[id]; r != nil {
				r.accepted = r.tries[id]
				r.finish(nil)
			}
		}
	}
	if err := d.acknowledgeRequests(d.seen, st.Confirmed); err != nil {
		return err
	}
	if d.seen != st.Confirmed {
		d.seen, d.locked = st.Confirmed, nil
	}
	for _, r := range d.active {
		switch {
		case r.finished:
		case r.decide == nil && r.isFresh(st) && d.trusts(st):
			r.answer = st.Confirmed
			r.finish(nil)
		case r.failing != nil && !r.waits(st):
			r.giveUp(st, r.failing)
		case st.Refused[r.latest].Cause != nil:
			r.giveUp(st, st.Refused[r.latest].Cause)
			delete(st.Refused, r.latest)
		case r.hangUps >= mostHangUps && !st.Behind:
			r.giveUp(st, r.hungUp)
		case r.failed != nil:
			r.giveUp(st, r.failed)
		case r.outOfTries(st):
			r.giveUp(st, st.Backoff.Cause)
		case r.ctx.Err() != nil && r.decide != nil && d.locked != nil:
			r.giveUp(st, d.locked)
		case r.ctx.Err() != nil && st.Transferring:
			r.giveUp(st, d.waitTimedOut())
		case r.ctx.Err() != nil && st.Pace.Losses > 1:
			r.giveUp(st, failure(Busy, "other writers kept getting to %s first", d.place()))
		case r.ctx.Err() != nil || (st.Stalled > r.round && !r.inDoubt(st)):
			r.giveUp(st, d.timedOut())
		}
	}
	return nil
}

// decideAll gives every writer without a commit in the chain its decision.
func (d *driver) decideAll(st *state) error {
	if _, err := d.At(st.tip()); isKind(err, Damaged) && !st.Transferring {
		st.Pending = nil // runner has pruned the chain, which no ref protects.
	}
	chained := set.Of(st.Pending)
	for _, r := range d.active {
		if !r.finished && r.decide != nil && !chained[r.latest] && !r.pausing(st) && !r.waits(st) &&
			(st.Confirmed != "" || r.isFresh(st)) {
			d.decide(st, r)
		}
	}
	return d.store(st)
}

// decide runs one decision. A refusal counts only on a commit that the owner
// has confirmed since the request began.
func (d *driver) decide(st *state, r *request) {
	if r.declined && r.isFresh(st) && len(st.Pending) > 0 {
		if _, commit, err := d.try(r, st.Confirmed); commit == nil {
			r.conclude(st, err)
			return
		}
	}
	tree, commit, err := d.try(r, st.tip())
	if r.declined = commit == nil; r.declined {
		if r.isFresh(st) && len(st.Pending) == 0 {
			r.conclude(st, err)
		}
		return
	}
	id, err := catchPanic(func() (Hash, error) { return d.commitStep(tree, commit) })
	if err == nil && commit.Sign != nil {
		// One commit that the others refuse would stop the board for all of them.
		_, err = d.inspect(context.Background(), Arrival{Known: tree.commit, Tip: id, Seal: st.Proof, Own: true})
	}
	if err != nil {
		r.giveUp(st, err)
		return
	}
	if r.tries == nil {
		r.tries, r.since = map[Hash]*Commit{}, st.Confirmed
	}
	r.tries[id], r.latest, r.races = commit, id, r.races || commit.Request == nil
	st.Pending = append(st.Pending, id)
	if len(commit.Refs) > 0 {
		if st.Updates == nil {
			st.Updates = map[Hash][]RefUpdate{}
		}
		st.Updates[id] = commit.Refs
	}
}

func (d *driver) try(r *request, base Hash) (*Tree, *Commit, error) {
	tree, err := d.At(base)
	if err != nil {
		return nil, nil, err
	}
	commit, err := catchPanic(func() (*Commit, error) { return r.decide(tree) })
	if err != nil {
		return nil, nil, err
	}
	return tree, commit, nil
}
