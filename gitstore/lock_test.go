package gitstore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acop/fixtures"
)

func TestAPanicFailsOnlyItsOwnCall(t *testing.T) {
	remote := fixtures.Remote(t)
	s := openIn(t, fixtures.Clone(t, remote))
	_, err := s.Update(t.Context(), func(*Tree) (*Commit, error) { panic("out of range") })
	if !isKind(err, Local) || !strings.Contains(err.Error(), "out of range") {
		t.Fatalf("got %v, want the panic as a local failure", err)
	}
	mustIncrement(t, s)
	wantCounter(t, remote, 1)
}

// holdState returns while s is inside a decision, and so holds the state lock.
func holdState(t *testing.T, s *Store) (release func()) {
	inside, leave, done := make(chan struct{}, 9), make(chan struct{}), make(chan error)
	go func() {
		_, err := s.Update(t.Context(), func(tree *Tree) (*Commit, error) {
			inside <- struct{}{}
			<-leave
			return testCommit(), tree.Put("queued/slow", nil)
		})
		done <- err
	}()
	<-inside
	return func() {
		close(leave)
		if err := <-done; err != nil {
			t.Fatal(err)
		}
	}
}

func TestAWaitForTheStateEndsWithItsContext(t *testing.T) {
	remote := fixtures.Remote(t)
	clone := fixtures.Clone(t, remote)
	mustIncrement(t, openIn(t, clone))
	release := holdState(t, openIn(t, clone))
	ctx, giveUp := context.WithCancel(t.Context())
	giveUp()
	if err := increment(ctx, openIn(t, clone)); !isKind(err, Busy) && !isKind(err, TimedOut) {
		t.Fatalf("got %v, want a failure that promises nothing was written", err)
	}
	release()
	wantCounter(t, remote, 1)
}

func TestAWriterThatCannotGetTheStateStillTakesItsCommitBack(t *testing.T) {
	remote, g := fixtures.Remote(t), newGate(t)
	clone := fixtures.Clone(t, remote)
	watch(t, clone, g.script())
	first := openIn(t, clone)
	mustIncrement(t, first)

	open := g.hold(t, first)
	ctx, giveUp := context.WithCancel(t.Context())
	quitter := queued(ctx, openIn(t, clone), "quitter")
	release := holdState(t, openIn(t, clone))
	giveUp()
	err := <-quitter
	if failure, ok := errors.AsType[*Error](err); !ok || failure.Kind == Unknown {
		t.Fatalf("got %v, want a failure that promises nothing was written", err)
	}
	open()
	release()
	if got := fixtures.Git(t, remote, "ls-tree", "--name-only", testRef+":queued"); got != "slow" {
		t.Errorf("the owner has %q, want only the writer that stayed", got)
	}
	wantCounter(t, remote, 2)
}

func TestAStaleLockAtTheOwnerIsNoLostRace(t *testing.T) {
	remote := fixtures.Remote(t)
	s := openIn(t, fixtures.Clone(t, remote))
	mustIncrement(t, s)
	if err := os.WriteFile(filepath.Join(remote, testRef+".lock"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := increment(t.Context(), s); !isKind(err, Busy) || !strings.Contains(err.Error(), "state.lock") {
		t.Errorf("got %v, want the lock's name", err)
	}
	if st, err := s.loadState(); err != nil || st.Pace.Losses != 0 {
		t.Errorf("got %+v and %v, want no lost race", st, err)
	}
}

func TestAWaiterNamesTheProcessThatItWaitedFor(t *testing.T) {
	remote, g := fixtures.Remote(t), newGate(t)
	clone := fixtures.Clone(t, remote)
	watch(t, clone, g.script())
	first := openIn(t, clone)
	mustIncrement(t, first)
	defer g.hold(t, first)()
	ctx, giveUp := context.WithCancel(t.Context())
	waiter := queued(ctx, openIn(t, clone), "waiter")
	giveUp()
	if err := <-waiter; !isKind(err, TimedOut) || !strings.Contains(err.Error(), "another acop process") {
		t.Errorf("got %v, want the other process named", err)
	}
}
