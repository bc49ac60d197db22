package gitstore

import (
	"maps"
	"slices"
	"time"
)

// batch is the start of the chain that goes in one push, and the sum of its ref updates.
type batch struct {
	commits []Hash
	updates []RefUpdate
}

// After a failure that any of several writes may have caused, each commit with updates gets a push of its own for this
// long.
const suspicionLifetime = 10 * time.Second

// nextBatch takes as much of the chain as one push can carry. Two updates of a ref
// that cannot be joined go in two pushes, so that the owner judges each.
func (st *state) nextBatch() (b batch) {
	sum, singly := map[string]RefUpdate{}, time.Since(st.SuspectedAt).Abs() < suspicionLifetime
	for _, id := range st.Pending {
		updates := slices.Clone(st.Updates[id])
		fits := len(b.commits) == 0 || !singly || len(sum)+len(updates) == 0
		for i, u := range updates {
			if earlier, ok := sum[u.Ref]; ok && fits {
				updates[i], fits = earlier.then(u)
			}
		}
		if !fits {
			break
		}
		b.commits = append(b.commits, id)
		for _, u := range updates {
			sum[u.Ref] = u
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(sum)) {
		b.updates = append(b.updates, sum[ref])
	}
	return b
}

// refusedWrite waits in the state for the process whose commit it was.
type refusedWrite struct {
	Cause *Error
	At    time.Time
}

// A process that looks later than this simply decides and pushes again.
const refusalLifetime = time.Minute

// blame handles a push that the owner refused over its ref updates. The write that carried
// the ref fails. If that could be any of several, the chain goes again, one such write at a time.
func (st *state) blame(result pushResult) {
	var suspects []Hash
	var cause *Error
	for _, id := range st.Sending {
		if at := slices.IndexFunc(
			st.Updates[id],
			func(u RefUpdate) bool { return result.refused[u.Ref] != nil },
		); at >= 0 {
			suspects, cause = append(suspects, id), result.refused[st.Updates[id][at].Ref]
		}
	}
	if len(st.Sending) > 1 && (len(suspects) != 1 || cause.Ref == "") {
		st.SuspectedAt = time.Now()
		return
	}
	if st.Refused == nil {
		st.Refused = map[Hash]refusedWrite{}
	}
	st.Refused[suspects[0]] = refusedWrite{cause, time.Now()}
	if at := slices.Index(st.Pending, suspects[0]); at >= 0 {
		st.Pending = st.Pending[:at]
	}
}

// forgetUpdates drops what belongs to commits that have left the chain.
func (st *state) forgetUpdates() {
	maps.DeleteFunc(st.Updates, func(id Hash, _ []RefUpdate) bool {
		return !slices.Contains(st.Pending, id) && !slices.Contains(st.Sending, id)
	})
	maps.DeleteFunc(st.Refused, func(_ Hash, r refusedWrite) bool { return time.Since(r.At).Abs() > refusalLifetime })
}
