package gitstore

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"acop/internal/filelock"
)

// errLockWait means that time ran out before the state lock was free. The state is untouched.
var errLockWait = errors.New("gave up waiting for the state lock")

func (s *Store) sharedDir() string { return filepath.Join(s.dir, "shared") }

func lockFailure(err error) error { return failure(Local, "cannot lock acop's local state: %v", err) }

func (s *Store) lockTimedOut() error {
	return failure(
		Busy,
		"another acop process of this repository kept the lock in %s until time ran out",
		s.sharedDir(),
	)
}

// withState runs change on the shared state under the lock, and saves the result.
// If another process took over meanwhile, what was saved may or may not have been read:
// its pending commits are then dropped, and a transfer that it began must not run.
func (s *Store) withState(ctx context.Context, change func(*state) error) (takenOver bool, err error) {
	lock, err := filelock.Acquire(ctx, s.sharedDir(), "lock")
	switch {
	case err != nil && errors.Is(err, ctx.Err()):
		return false, errLockWait
	case err != nil:
		return false, lockFailure(err)
	}
	defer lock.Release()
	st, err := s.loadStateOf(lock.Generation)
	if err != nil {
		return false, err
	}
	s.watchGC(st)
	if err := change(st); err != nil {
		return false, err
	}
	s.releaseKept(st)
	st.forgetUpdates()
	err = s.saveState(st)
	if lock.Retired() {
		return true, nil
	}
	if err == nil && st.inherited {
		for _, old := range lock.Older() {
			s.dropIncoming(ctx, old)
		}
		lock.RemoveOlder()
	}
	return false, err
}

// takeOver frees the state from whoever holds it, and drops every commit that has not been sent.
func (s *Store) takeOver() error {
	generation, err := filelock.Current(s.sharedDir())
	if err == nil {
		err = generation.Retire()
	}
	if err != nil {
		return lockFailure(err)
	}
	return nil
}

// A transfer holds its round's lock, and the others wait on that. Rounds use
// different files, so that the next transfer cannot overtake a waiter's wake-up.
const transferLocks = 8

func transferLock(round int64) string { return fmt.Sprintf("transfer-%d", round%transferLocks) }

// awaitTransfer waits for the transfer that was under way in st.
func (st *state) awaitTransfer(ctx context.Context) { st.generation.Await(ctx, transferLock(st.Round)) }

// A chain that nobody has touched for this long belongs to dead processes.
// Any that live simply decide again.
const chainLifetime = 2 * time.Second

// forgetDead clears up after processes that were killed.
func (st *state) forgetDead() {
	if st.Transferring && st.generation.IsFree(transferLock(st.Round)) {
		st.forgetTransfer()
	} else if !st.Transferring && time.Since(st.SavedAt).Abs() > chainLifetime {
		st.Pending = nil
		st.dropUnsent()
	}
}

// transfer is one push or fetch, made for all the processes of the repository.
type transfer struct {
	lock    *filelock.Lock
	epoch   string
	from    Hash
	proof   string
	sending batch
	carried carried
	// looks is set for a push that is to find out whether requests wait.
	looks bool
	// storing and withdrawing hold this repository's requests, by ID.
	storing, withdrawing map[string]Hash
}

// beginTransfer returns a transfer that the caller must end or cancel, or nil if
// the caller is to look at the state again. The caller holds the state lock.
func (st *state) beginTransfer(sending batch) (*transfer, error) {
	for range transferLocks {
		st.Round++
		// A slow waiter from an earlier round may still hold this one.
		lock, err := st.generation.TryLock(transferLock(st.Round))
		if lock != nil {
			st.Transferring, st.Sending = true, sending.commits
			return &transfer{lock: lock, epoch: st.Epoch, from: st.Confirmed, proof: st.Proof, sending: sending}, nil
		}
		if err != nil && !st.generation.Retired() {
			return nil, lockFailure(err)
		}
	}
	return nil, st.generation.Retire()
}

// cancel frees the lock of a transfer that will not run. The transfer may be nil.
func (t *transfer) cancel() {
	if t != nil {
		t.lock.Release()
	}
}

// endTransfer records a transfer's outcome and wakes those who wait for it.
// confirmed, unless empty, is the owner's tip. If nothing can be recorded, the
// others take the transfer for dead, which is safe.
func (s *Store) endTransfer(ctx context.Context, t *transfer, confirmed Hash, record func(*state)) {
	defer t.lock.Release()
	if t.lock.Retired() {
		s.dropIncoming(ctx, t.lock.Generation)
		return
	}
	s.mirror(confirmed)
	ctx, cancel := withGrace(ctx)
	defer cancel()
	_, _ = s.withState(ctx, func(st *state) error {
		if st.Epoch == t.epoch && st.generation == t.lock.Generation {
			record(st)
			st.Transferring, st.Sending = false, nil
		}
		return nil
	})
}

// withGrace outlives ctx by a moment, so that an outcome can still be recorded for the other processes.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

// asTransfer runs work as a transfer of its own. work is given the last commit seen,
// and returns the one that is to count as seen from now on.
func (s *Store) asTransfer(ctx context.Context, work func(known Hash) (Hash, error)) error {
	t, err := s.awaitTurn(ctx)
	if err != nil {
		return err
	}
	tip, err := s.retry(ctx, func() (Hash, error) { return work(t.from) })
	if err != nil {
		tip = ""
	}
	s.endTransfer(ctx, t, tip, func(st *state) {
		if err == nil && tip != t.from {
			st.confirm(tip)
			st.Proof = ""
		}
	})
	return err
}

func (s *Store) awaitTurn(ctx context.Context) (*transfer, error) {
	for ctx.Err() == nil {
		var t *transfer
		var seen *state
		takenOver, err := s.withState(ctx, func(st *state) (err error) {
			st.forgetDead()
			if seen = st; !st.Transferring {
				t, err = st.beginTransfer(batch{})
			}
			return err
		})
		switch {
		case errors.Is(err, errLockWait):
		case err != nil:
			t.cancel()
			return nil, err
		case takenOver:
			t.cancel()
		case t != nil:
			s.generation.Store(int64(t.lock.Number))
			return t, nil
		default:
			seen.awaitTransfer(ctx)
		}
	}
	return nil, s.lockTimedOut()
}
