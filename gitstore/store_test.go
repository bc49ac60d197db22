package gitstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/git"
)

const testRef = "refs/acop/state"

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

func openIn(t *testing.T, dir string) *Store {
	t.Helper()
	repo, err := git.Discover(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	options := Options{Ref: testRef}
	if len(repo.Remotes()) > 0 {
		options.Remote = "origin"
	}
	s, err := Open(t.Context(), repo, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func testCommit() *Commit {
	return &Commit{Author: "tester", Time: time.Now(), Message: rand.Text() + "\n"}
}

// increment loses updates unless every retry decides again.
func increment(ctx context.Context, s *Store) error {
	_, err := s.Update(ctx, func(tree *Tree) (*Commit, error) {
		data, err := tree.Read("a/counter")
		if err != nil {
			return nil, err
		}
		n, _ := strconv.Atoi(string(data))
		return testCommit(), tree.Put("a/counter", []byte(strconv.Itoa(n+1)))
	})
	return err
}

func mustIncrement(t *testing.T, s *Store) {
	t.Helper()
	if err := increment(t.Context(), s); err != nil {
		t.Fatal(err)
	}
}

func wantCounter(t *testing.T, owner string, want int) {
	t.Helper()
	if got := fixtures.Git(t, owner, "show", testRef+":a/counter"); got != strconv.Itoa(want) {
		t.Fatalf("the owner's counter is %s, want %d", got, want)
	}
}

// watch makes the clone log each connection, and returns a function that takes the log.
// script runs before each push, with the real command in "$@".
func watch(t *testing.T, clone, script string) func() string {
	t.Helper()
	fixtures.Need(t, "sh")
	dir := t.TempDir()
	log := filepath.Join(dir, "log")
	for key, body := range map[string]string{
		"uploadpack":  "printf f >>'" + log + "'\nexec git upload-pack \"$@\"",
		"receivepack": "printf p >>'" + log + "'\nset -- git receive-pack \"$@\"\n" + script + "\nexec \"$@\"",
	} {
		if err := os.WriteFile(filepath.Join(dir, key), []byte(body), 0o600); err != nil {
			t.Fatal(err)
		}
		fixtures.Git(t, clone, "config", "remote.origin."+key, "sh '"+filepath.Join(dir, key)+"'")
	}
	return func() string {
		data, _ := os.ReadFile(log)
		_ = os.Remove(log)
		return string(data)
	}
}

func TestConcurrentWritersLoseNoUpdate(t *testing.T) {
	remote, local := fixtures.Remote(t), fixtures.Repo(t)
	shared := fixtures.Clone(t, remote)
	for owner, dirs := range map[string][]string{
		remote: {shared, shared, shared, fixtures.Clone(t, remote), fixtures.Clone(t, remote)},
		local:  {local, local, local},
	} {
		var writers sync.WaitGroup
		for _, dir := range dirs {
			s := openIn(t, dir)
			for range 4 {
				writers.Go(func() {
					if err := errors.Join(increment(t.Context(), s), increment(t.Context(), s)); err != nil {
						t.Error(err)
					}
				})
			}
		}
		writers.Wait()
		wantCounter(t, owner, 8*len(dirs))
		fixtures.Git(t, owner, "fsck", "--strict")
	}
}

func TestConnections(t *testing.T) {
	remote := fixtures.Remote(t)
	clone := fixtures.Clone(t, remote)
	connections := watch(t, clone, "")
	s, rival := openIn(t, clone), openIn(t, fixtures.Clone(t, remote))
	mustIncrement(t, s)
	connections()

	mustIncrement(t, s)
	if got := connections(); got != "p" {
		t.Errorf("an uncontended write made connections %q, want one push", got)
	}
	mustIncrement(t, rival)
	mustIncrement(t, s)
	if got := connections(); got != "pfp" {
		t.Errorf("a write from an old tip made connections %q, want push, fetch, push", got)
	}
	if got, want := fixtures.Git(
		t,
		clone,
		"rev-parse",
		"acop/state",
	), fixtures.Git(
		t,
		remote,
		"rev-parse",
		testRef,
	); got != want {
		t.Errorf("the local ref is %s, want %s", got, want)
	}
}

func TestRefusalOnAnOldTipIsNoAnswer(t *testing.T) {
	remote := fixtures.Remote(t)
	s, rival := openIn(t, fixtures.Clone(t, remote)), openIn(t, fixtures.Clone(t, remote))
	mustIncrement(t, s)
	mustIncrement(t, rival)
	_, err := s.Update(t.Context(), func(tree *Tree) (*Commit, error) {
		data, _ := tree.Read("a/counter")
		return nil, fmt.Errorf("saw %s", data)
	})
	if err == nil || err.Error() != "saw 2" {
		t.Fatalf("got %v, want the refusal made on the owner's tip", err)
	}
}

func TestReadSeesEveryAcknowledgedWrite(t *testing.T) {
	remote := fixtures.Remote(t)
	clone := fixtures.Clone(t, remote)
	writer, reader, busy := openIn(t, fixtures.Clone(t, remote)), openIn(t, clone), openIn(t, clone)
	ctx, stop := context.WithCancel(t.Context())
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	// Somebody else's fetch is nearly always under way, and began too early to be shared.
	background.Go(func() {
		for ctx.Err() == nil {
			_, _ = busy.Read(ctx)
		}
	})
	for want := 1; want <= 10; want++ {
		mustIncrement(t, writer)
		tree, err := reader.Read(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := tree.Read("a/counter"); string(got) != strconv.Itoa(want) {
			t.Fatalf("read %q after write %d was acknowledged", got, want)
		}
	}
}

// gate holds pushes at the remote until it is opened, through two named pipes.
type gate struct{ arrived, release string }

func newGate(t *testing.T) gate {
	fixtures.Need(t, "mkfifo")
	dir := t.TempDir()
	return gate{filepath.Join(dir, "arrived"), filepath.Join(dir, "release")}
}

func (g gate) script() string {
	return fmt.Sprintf("if [ -p '%[1]s' ]; then echo >'%[1]s'; cat '%[2]s' >/dev/null; fi", g.arrived, g.release)
}

// hold starts a write and returns once its push is waiting at the gate.
func (g gate) hold(t *testing.T, s *Store) (open func()) {
	t.Helper()
	if err := exec.Command("mkfifo", g.arrived, g.release).Run(); err != nil {
		t.Fatal(err)
	}
	done := make(chan error, 1)
	go func() { done <- increment(t.Context(), s) }()
	if _, err := os.ReadFile(g.arrived); err != nil {
		t.Fatal(err)
	}
	return func() {
		if err := errors.Join(os.Remove(g.arrived), os.WriteFile(g.release, nil, 0o600), <-done); err != nil {
			t.Fatal(err)
		}
	}
}

// queued starts a write and returns once it has been decided.
func queued(ctx context.Context, s *Store, name string) <-chan error {
	decided, done := make(chan struct{}), make(chan error, 1)
	announce := sync.OnceFunc(func() { close(decided) })
	go func() {
		_, err := s.Update(ctx, func(tree *Tree) (*Commit, error) {
			announce()
			return testCommit(), tree.Put("queued/"+name, []byte(name))
		})
		done <- err
	}()
	<-decided
	return done
}

func TestWritersInOneRepositoryShareAPush(t *testing.T) {
	remote, g := fixtures.Remote(t), newGate(t)
	clone := fixtures.Clone(t, remote)
	connections := watch(t, clone, g.script())
	first := openIn(t, clone)
	mustIncrement(t, first)
	connections()

	open := g.hold(t, first)
	var waiting []<-chan error
	for i := range 6 {
		waiting = append(waiting, queued(t.Context(), openIn(t, clone), strconv.Itoa(i)))
	}
	open()
	for _, done := range waiting {
		if err := <-done; err != nil {
			t.Fatal(err)
		}
	}
	if got := connections(); got != "pp" {
		t.Errorf("seven writes made connections %q, want two pushes", got)
	}
	if got := strings.Fields(fixtures.Git(t, remote, "ls-tree", "--name-only", testRef+":queued")); len(got) != 6 {
		t.Errorf("the owner has %v, want six files", got)
	}
}

func TestWriterThatGivesUpIsNeverPushed(t *testing.T) {
	remote, g := fixtures.Remote(t), newGate(t)
	clone := fixtures.Clone(t, remote)
	watch(t, clone, g.script())
	first := openIn(t, clone)
	mustIncrement(t, first)

	open := g.hold(t, first)
	ctx, giveUp := context.WithCancel(t.Context())
	quitter := queued(ctx, openIn(t, clone), "quitter")
	stayer := queued(t.Context(), openIn(t, clone), "stayer")
	giveUp()
	if err := <-quitter; !isKind(err, TimedOut) {
		t.Fatalf("got %v, want a timeout that promises nothing was written", err)
	}
	open()
	if err := <-stayer; err != nil {
		t.Fatal(err)
	}
	if got := fixtures.Git(t, remote, "ls-tree", "--name-only", testRef+":queued"); got != "stayer" {
		t.Errorf("the owner has %q, want only the writer that stayed", got)
	}
}

func TestLostReplyIsAppliedOnce(t *testing.T) {
	remote := fixtures.Remote(t)
	clone := fixtures.Clone(t, remote)
	mustIncrement(t, openIn(t, clone))
	// The hook outlives the connection that should have carried the reply.
	hook := "#!/bin/sh\n[ \"$1\" = committed ] && kill -9 $PPID\nexit 0\n"
	if err := os.WriteFile(filepath.Join(remote, "hooks", "reference-transaction"), []byte(hook), 0o700); err != nil {
		t.Fatal(err)
	}
	mustIncrement(t, openIn(t, clone))
	wantCounter(t, remote, 2)
}

func TestUnreachableRemoteWritesNothing(t *testing.T) {
	remote := fixtures.Remote(t)
	s := openIn(t, fixtures.Clone(t, remote))
	mustIncrement(t, s)
	if err := os.Rename(remote, remote+".away"); err != nil {
		t.Fatal(err)
	}
	if err := increment(t.Context(), s); !isKind(err, Unreachable) {
		t.Fatalf("got %v, want Unreachable", err)
	}
	if err := os.Rename(remote+".away", remote); err != nil {
		t.Fatal(err)
	}
	mustIncrement(t, s)
	wantCounter(t, remote, 2)
}

func TestTornStateFallsBackToTheLocalRef(t *testing.T) {
	remote := fixtures.Remote(t)
	s := openIn(t, fixtures.Clone(t, remote))
	mustIncrement(t, s)
	mustIncrement(t, s)
	if err := os.WriteFile(filepath.Join(s.sharedDir(), "0", "state"), []byte("0000 {\"Conf"), 0o600); err != nil {
		t.Fatal(err)
	}
	fixtures.Git(t, remote, "update-ref", testRef, testRef+"~1")
	if err := increment(t.Context(), s); !isKind(err, Rewound) {
		t.Fatalf("got %v, want the rewind noticed", err)
	}
}
