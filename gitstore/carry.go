package gitstore

import (
	"context"
	"slices"
	"strings"
	"time"
)

// carried is what a push does for waiting requests: their commits, on top of the chain, and their removal.
//
// A request is decided at most once, because the history since its base is searched for its ID, and the push
// expects the tip at which that search began. It is not decided once withdrawn, because the push expects its ref too.
type carried struct {
	tip Hash
	// removed holds the requests by name.
	removed map[string]Hash
}

const (
	// One push removes at most this many requests, which keeps its command line within Windows's limit.
	mostCarried = 128
	// A request whose base is further back than this goes back to its clone.
	deepestBase = 2048
)

// listed returns the requests of the last fetch, in the order of their decisions.
func (d *driver) listed(st *state) (requests []*storedRequest) {
	for name, id := range st.Crowd.Requests {
		requests = append(requests, d.decodeRequest(name, id))
	}
	slices.SortFunc(requests, inOrder)
	return requests
}

// carry decides the waiting requests on top of a batch.
func (d *driver) carry(st *state, sending batch) (c carried, err error) {
	if !d.hasRequests() || len(st.Crowd.Requests) == 0 || st.Crowd.off() || len(sending.updates) > 0 {
		return c, nil
	}
	confirmed, err := d.objects.commit(st.Confirmed)
	if err != nil {
		return c, err
	}
	if c.tip, c.removed = st.Confirmed, map[string]Hash{}; len(sending.commits) > 0 {
		c.tip = sending.commits[len(sending.commits)-1]
	}
	now := time.Now()
	_, lastWrite := d.options.Delegate.Identify(confirmed)
	// If only this clock says that a request has expired, it may be this clock that is wrong.
	requests := slices.DeleteFunc(
		d.listed(st),
		func(q *storedRequest) bool { return !q.liveAt(now) && q.liveAt(lastWrite) },
	)
	requests = requests[:min(len(requests), mostCarried)]
	open := d.undecided(
		c.tip,
		slices.DeleteFunc(slices.Clone(requests), func(q *storedRequest) bool { return !q.liveAt(now) }),
	)
	for _, q := range requests {
		c.removed[strings.TrimPrefix(q.removal.Ref, d.requestDir())] = q.removal.Old
		if open[q.ID] {
			c.tip = d.decideRequest(c.tip, q)
		}
	}
	return c, d.store(st)
}

// undecided returns the IDs of the requests that the history of tip is sure to lack.
func (d *driver) undecided(tip Hash, requests []*storedRequest) map[string]bool {
	open, decided, based, depth := map[string]bool{}, map[string]bool{}, map[Hash][]string{}, 0
	for _, q := range requests {
		based[q.Base] = append(based[q.Base], q.ID)
	}
	for commit, err := range d.History(tip) {
		if depth++; err != nil || len(based) == 0 || depth > deepestBase {
			break
		}
		id, _ := d.options.Delegate.Identify(commit)
		decided[id] = true
		for _, id := range based[commit.Hash] {
			open[id] = !decided[id]
		}
		delete(based, commit.Hash)
	}
	return open
}

// decideRequest returns the request's commit, or tip if it has none. Why not is for its own clone to find out.
func (d *driver) decideRequest(tip Hash, q *storedRequest) Hash {
	id, err := catchPanic(func() (Hash, error) {
		tree, err := d.At(tip)
		if err != nil {
			return tip, err
		}
		commit, err := d.options.Delegate.Decide(tree, q.Request)
		if err != nil || commit == nil || len(commit.Refs) > 0 {
			return tip, err
		}
		return d.commitStep(tree, commit)
	})
	if err != nil {
		return tip
	}
	return id
}

// pushCarried pushes the board and the removal of the requests, all or nothing.
func (d *driver) pushCarried(ctx context.Context, t *transfer) {
	began, c := time.Now(), t.carried
	updates := d.removals(c.removed)
	if c.tip != t.from {
		updates = append(updates, RefUpdate{Ref: d.options.Ref, Old: t.from, New: c.tip})
	}
	reply := d.pushRequests(ctx, updates, "--atomic")
	var confirmed Hash
	if d.lastPush = began; reply.err == nil && c.tip != t.from {
		confirmed = c.tip
	}
	tidy := false
	d.endTransfer(ctx, t, confirmed, func(st *state) {
		st.noteOutcome(ctx, reply.err)
		if reply.err != nil {
			st.abandon(reply.sent && !reply.rejected)
			st.Crowd.lost(began, true)
			if troubleOf(reply.err) == nil && ctx.Err() == nil {
				st.Crowd.Unremoved = c.removed
			}
			return
		}
		alone := true
		for name, id := range c.removed {
			delete(st.Crowd.Requests, name)
			if left := st.Left[name]; left != nil && left.Commit == id {
				left.goneIn(st.Round)
			} else {
				alone = false
			}
		}
		if alone {
			st.Crowd.MetAt = time.Time{}
		}
		if confirmed != "" {
			st.confirm(confirmed)
			st.Pace, st.Backoff, st.Behind, st.Crowd.TakesTurns = pace{}, nil, true, false
			tidy = d.needsTidying(st)
		}
	})
	if reply.err == nil {
		d.failures, d.refusal = 0, nil
		d.acknowledge(t.sending.commits)
		_ = d.acknowledgeRequests(t.from, c.tip) // The next turn looks again.
	}
	if tidy {
		d.tidy()
	}
}

func (s *Store) removals(requests map[string]Hash) (updates []RefUpdate) {
	for name, id := range requests {
		updates = append(updates, RefUpdate{Ref: s.requestDir() + name, Old: id})
	}
	return updates
}
