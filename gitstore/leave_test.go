package gitstore

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"acop/fixtures"
)

// words is a delegate whose writes each add a word to one file, and refuse a word that is there.
type words struct{}

var errTaken = errors.New("the word is taken")

func (words) Decide(tree *Tree, q Request) (*Commit, error) {
	if q.Body == "panic" {
		panic("a decision has a bug")
	}
	data, err := tree.Read("words")
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(q.Body, "only-") && strings.Contains(string(data), q.Body) {
		return nil, errTaken
	}
	commit := &Commit{
		Author:  "tester",
		Time:    time.Now(),
		Message: q.ID + " " + time.Now().Format(time.RFC3339Nano),
		Request: &q,
	}
	return commit, tree.Put("words", append(data, q.Body+" "...))
}

func (words) Identify(commit *Commit) (string, time.Time) {
	id, stamp, _ := strings.Cut(commit.Message, " ")
	at, _ := time.Parse(time.RFC3339Nano, stamp)
	return id, at
}

func wordRequest(word string) Request {
	return Request{ID: rand.Text(), Lifetime: time.Minute, Body: word}
}

func addWord(ctx context.Context, s *Store, word string) error {
	q := wordRequest(word)
	_, err := s.Update(ctx, func(tree *Tree) (*Commit, error) { return words{}.Decide(tree, q) })
	return err
}

// wordBoard is a remote that has the word "first", and the store that wrote it.
type wordBoard struct {
	t      *testing.T
	remote string
	first  *Store
}

func newWordBoard(t *testing.T) *wordBoard {
	t.Helper()
	t.Parallel()
	b := &wordBoard{t: t, remote: fixtures.Remote(t)}
	b.first = b.open(fixtures.Clone(t, b.remote))
	b.add(b.first, "first")
	return b
}

func (b *wordBoard) open(clone string) *Store {
	b.t.Helper()
	s := openIn(b.t, clone)
	s.options.Delegate = words{}
	if _, err := s.Read(b.t.Context()); err != nil {
		b.t.Fatal(err)
	}
	return s
}

// watched opens a new clone, which runs script before each push.
func (b *wordBoard) watched(script string) (*Store, func() string) {
	b.t.Helper()
	clone := fixtures.Clone(b.t, b.remote)
	connections := watch(b.t, clone, script)
	s := b.open(clone)
	connections()
	return s, connections
}

func (b *wordBoard) change(s *Store, change func(*state)) {
	b.t.Helper()
	if _, err := s.withState(b.t.Context(), func(st *state) error { change(st); return nil }); err != nil {
		b.t.Fatal(err)
	}
}

func (b *wordBoard) crowd(s *Store) { b.change(s, func(st *state) { st.Crowd.MetAt = time.Now() }) }

func (b *wordBoard) add(s *Store, word string) {
	b.t.Helper()
	if err := addWord(b.t.Context(), s, word); err != nil {
		b.t.Fatal(err)
	}
}

// carry makes a write that fetches first and leaves no request of its own.
func (b *wordBoard) carry(s *Store, word string) {
	b.t.Helper()
	b.change(s, func(st *state) { st.Behind = true })
	_, err := s.Update(b.t.Context(), func(tree *Tree) (*Commit, error) {
		commit, err := words{}.Decide(tree, wordRequest(word))
		commit.Request = nil
		return commit, err
	})
	if err != nil {
		b.t.Fatal(err)
	}
}

// plant leaves a request as a process does that is then killed.
func (b *wordBoard) plant(word string, adjust ...func(*storedRequest)) *storedRequest {
	b.t.Helper()
	q := &storedRequest{
		Request: wordRequest(word),
		Base:    Hash(fixtures.Git(b.t, b.remote, "rev-parse", testRef)),
		Made:    time.Now(),
	}
	for _, apply := range adjust {
		apply(q)
	}
	s := b.first
	id, err := s.encodeRequest(q)
	if err = errors.Join(err, s.objects.flush(s.objects.write)); err == nil {
		err = s.pushRequests(b.t.Context(), []RefUpdate{{Ref: s.requestDir() + q.ID, New: id}}).err
	}
	if err != nil {
		b.t.Fatal(err)
	}
	q.removal = RefUpdate{Ref: s.requestDir() + q.ID, Old: id}
	return q
}

func (b *wordBoard) words() string {
	return strings.TrimSpace(fixtures.Git(b.t, b.remote, "show", testRef+":words"))
}

func (b *wordBoard) want(words string, requests int) {
	b.t.Helper()
	if got := b.words(); got != words {
		b.t.Errorf("the owner has the words %q, want %q", got, words)
	}
	if got := strings.Fields(
		fixtures.Git(b.t, b.remote, "for-each-ref", "--format=%(refname)", RequestPrefix),
	); len(
		got,
	) != requests {
		b.t.Errorf("the owner has the requests %q, want %d", got, requests)
	}
}

// onPush is a script for watch that runs commands before a clone's nth push.
func onPush(t *testing.T, n, commands string) string {
	count := "'" + filepath.Join(t.TempDir(), "count") + "'"
	return "echo >>" + count + "\ncase $(($(wc -l <" + count + "))) in " + n + ") " + commands + ";; esac"
}

func TestClonesInTurnFetchFirst(t *testing.T) {
	b := newWordBoard(t)
	s, connections := b.watched("")
	for i, step := range []struct {
		rival bool
		want  string
	}{{true, "pfp"}, {true, "fp"}, {true, "fp"}, {false, "fp"}, {false, "p"}} {
		if step.rival {
			// This commit names no time, so a slow machine cannot make it look like a race.
			_, err := b.first.Update(t.Context(), func(tree *Tree) (*Commit, error) {
				return testCommit(), tree.Put("rival", []byte(rand.Text()))
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		b.add(s, "mine")
		if got := connections(); got != step.want {
			t.Errorf("write %d made connections %q, want %q", i, got, step.want)
		}
	}
}

func TestACrowdAppliesEachWriteOnceAndHasOneWinner(t *testing.T) {
	b := newWordBoard(t)
	shared := fixtures.Clone(t, b.remote)
	var stores []*Store
	for _, dir := range []string{shared, shared, fixtures.Clone(t, b.remote), fixtures.Clone(t, b.remote)} {
		stores = append(stores, b.open(dir))
	}
	var writers sync.WaitGroup
	outcomes := make([]error, len(stores))
	for i, s := range stores {
		b.crowd(s)
		writers.Go(func() {
			outcomes[i] = addWord(t.Context(), s, "only-one")
			if err := addWord(t.Context(), s, "each"); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	winners := 0
	for _, err := range outcomes {
		if err == nil {
			winners++
		} else if !errors.Is(err, errTaken) {
			t.Error(err)
		}
	}
	if winners != 1 {
		t.Errorf("%d writers got the word", winners)
	}
	b.carry(b.first, "last")
	b.want("first only-one each each each each last", 0)
}

func TestAPushDecidesRequestsInOrderAndClearsTheRest(t *testing.T) {
	b := newWordBoard(t)
	b.plant("older")
	b.plant("panic")
	b.plant("only-once")
	b.plant("only-once")
	b.plant("urgent", func(q *storedRequest) { q.Urgent = true })
	b.plant("expired", func(q *storedRequest) { q.Made = q.Made.Add(-time.Hour) })
	b.plant("early", func(q *storedRequest) { q.Made = q.Made.Add(time.Hour) })
	b.plant("baseless", func(q *storedRequest) { q.Base = "1234" })
	fixtures.Git(t, b.remote, "update-ref", b.first.requestDir()+"a/file", testRef+":words")
	fixtures.Git(t, b.remote, "update-ref", b.first.requestDir()+"commit", testRef)
	s, connections := b.watched("")
	b.carry(s, "own")
	b.want("first own urgent older only-once", 0)
	if got := connections(); got != "fp" {
		t.Errorf("it took the connections %q, want a fetch and a push", got)
	}
}

func TestARequestThatOnlyThisClockCallsExpiredStays(t *testing.T) {
	b := newWordBoard(t)
	elsewhere := time.Now().Add(time.Hour)
	if _, err := b.first.Update(t.Context(), func(tree *Tree) (*Commit, error) {
		return &Commit{Message: "other " + elsewhere.Format(time.RFC3339Nano)}, tree.Put("other", []byte("x"))
	}); err != nil {
		t.Fatal(err)
	}
	b.plant("theirs", func(q *storedRequest) { q.Made = elsewhere })
	b.carry(b.first, "own")
	b.want("first own", 1)
}

func TestHalfOfAPushAppliesARequestOnce(t *testing.T) {
	b := newWordBoard(t)
	q := b.plant("once")
	b.carry(b.first, "a")
	fixtures.Git(t, b.remote, "update-ref", q.removal.Ref, string(q.removal.Old))
	b.carry(b.first, "b")
	b.want("first a once b", 0)
}

func TestARequestThatIsWithdrawnDuringThePushIsNotApplied(t *testing.T) {
	b := newWordBoard(t)
	q := b.plant("withdrawn")
	b.plant("kept")
	s, _ := b.watched("git -C '" + b.remote + "' update-ref -d " + q.removal.Ref)
	b.carry(s, "own")
	b.want("first own kept", 0)
}

func TestARequestThatVanishesIsLeftAgain(t *testing.T) {
	b := newWordBoard(t)
	git := "git -C '" + b.remote + "' "
	s, _ := b.watched(
		onPush(t, "2", git+"for-each-ref --format='delete %(refname)' "+RequestPrefix+" | "+git+"update-ref --stdin"),
	)
	b.crowd(s)
	b.add(s, "mine")
	b.want("first mine", 0)
}

func TestAWriteTakesOverFromADeadClone(t *testing.T) {
	b := newWordBoard(t)
	s, _ := b.watched("")
	b.plant("dead")
	b.crowd(s)
	b.add(s, "mine")
	b.want("first dead mine", 0)
}

func TestAClonePushingWithoutAPauseNoticesRequests(t *testing.T) {
	b := newWordBoard(t)
	b.plant("waiting")
	b.change(b.first, func(st *state) { st.Pace.Streak = 1 })
	b.add(b.first, "a")
	b.add(b.first, "b")
	b.want("first a waiting b", 0)
}

// interrupt ends a write as soon as its clone's first push has stored the request.
func (b *wordBoard) interrupt(laterPushes string) error {
	b.t.Helper()
	b.plant("dead", func(q *storedRequest) { q.Made = q.Made.Add(-time.Second) })
	s, _ := b.watched(onPush(b.t, "[2-9]", laterPushes))
	b.change(s, func(st *state) { st.Crowd.MetAt, st.Crowd.Trip = time.Now(), 3*time.Second })
	ctx, cancel := context.WithCancel(b.t.Context())
	defer cancel()
	s.options.Inspector = onArrival(cancel)
	return addWord(ctx, s, "mine")
}

// onArrival runs after each fetch.
type onArrival func()

func (f onArrival) Inspect(context.Context, Arrival) (string, error) { f(); return "", nil }
func (onArrival) Honours(string) bool                                { return true }

func TestAWriteThatFailsWithdrawsItsRequest(t *testing.T) {
	b := newWordBoard(t)
	if err := b.interrupt("true"); !isKind(err, TimedOut) {
		t.Errorf("got %v, want a timeout", err)
	}
	b.want("first", 1)
}

func TestAWriteThatCannotWithdrawItsRequestHasNoKnownOutcome(t *testing.T) {
	b := newWordBoard(t)
	if err := b.interrupt("exit 1"); !isKind(err, Unknown) {
		t.Errorf("got %v, want an unknown outcome", err)
	}
	b.want("first", 2)
}

func TestWithdrawRemovesOneRequest(t *testing.T) {
	b := newWordBoard(t)
	q := b.plant("withdrawn")
	b.plant("kept")
	for range 2 {
		if err := b.first.Withdraw(t.Context(), q.ID); err != nil {
			t.Fatal(err)
		}
	}
	b.carry(b.first, "own")
	b.want("first own kept", 0)
}

func TestWritesRaceWhereTheHostTakesNoRequests(t *testing.T) {
	for name, host := range map[string]struct {
		hook   string
		atomic string
		left   int
	}{
		"no atomic pushes": {"", "false", 0},
		"no such refs":     {"! grep -q " + RequestPrefix, "true", 0},
		"no deletions":     {"! grep -q ' 00000000'", "true", 1},
	} {
		t.Run(name, func(t *testing.T) {
			b := newWordBoard(t)
			fixtures.Git(t, b.remote, "config", "receive.advertiseAtomic", host.atomic)
			hooks := t.TempDir()
			fixtures.Git(t, b.remote, "config", "core.hooksPath", hooks)
			if err := os.WriteFile(
				filepath.Join(hooks, "pre-receive"),
				[]byte("#!/bin/sh\n"+host.hook+"\n"),
				0o700,
			); err != nil {
				t.Fatal(err)
			}
			s, connections := b.watched("")
			b.crowd(s)
			b.add(s, "a")
			connections()
			b.add(s, "b")
			if got := connections(); got != "p" {
				t.Errorf("the next write made connections %q, want one push", got)
			}
			b.want("first a b", host.left)
		})
	}
}
