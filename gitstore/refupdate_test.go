package gitstore

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"acop/fixtures"
)

const (
	workRef  = "refs/acop/work/a"
	otherRef = "refs/acop/work/b"
	mainRef  = "refs/heads/main"
)

// code makes a commit that no ref leads to.
func code(t *testing.T, dir string, parent Hash) Hash {
	t.Helper()
	args := []string{"commit-tree", "-m", rand.Text(), fixtures.Git(t, dir, "write-tree")}
	if parent != "" {
		args = append(args, "-p", string(parent))
	}
	return Hash(fixtures.Git(t, dir, args...))
}

// carry starts a write of a file with ref updates. It returns once that has been decided.
func carry(ctx context.Context, s *Store, name string, updates ...RefUpdate) <-chan error {
	decided, done := make(chan struct{}), make(chan error, 1)
	announce := sync.OnceFunc(func() { close(decided) })
	go func() {
		defer announce()
		_, err := s.Update(ctx, func(tree *Tree) (*Commit, error) {
			announce()
			commit := testCommit()
			commit.Refs = updates
			return commit, tree.Put("queued/"+name, []byte(name))
		})
		done <- err
	}()
	<-decided
	return done
}

func succeed(t *testing.T, writes ...<-chan error) {
	t.Helper()
	for i, done := range writes {
		if err := <-done; err != nil {
			t.Fatalf("write %d: %v", i, err)
		}
	}
}

func wantRefusal(t *testing.T, done <-chan error, ref string, stale bool, words string) {
	t.Helper()
	err := <-done
	if got := asFailure(
		err,
	); got.Kind != RefRefused || got.Ref != ref || got.Stale != stale ||
		!strings.Contains(got.Message, words) {
		t.Fatalf("got %#v, want a refusal of %q (stale: %v) that says %q", got, ref, stale, words)
	}
}

func wantRefs(t *testing.T, owner string, want map[string]Hash) {
	t.Helper()
	tips := parseTips(fixtures.Git(t, owner, "for-each-ref", "--format=%(objectname)%09%(refname)"))
	for ref, tip := range want {
		if tips[ref] != tip {
			t.Fatalf("%s is at %q, want %q", ref, tips[ref], tip)
		}
	}
}

func wantWrites(t *testing.T, owner string, want ...string) {
	t.Helper()
	if got := strings.Fields(
		fixtures.Git(t, owner, "ls-tree", "--name-only", testRef+":queued"),
	); !slices.Equal(
		got,
		want,
	) {
		t.Fatalf("the owner has the writes %v, want %v", got, want)
	}
}

func installHook(t *testing.T, remote, name, script string) {
	t.Helper()
	fixtures.Need(t, "sh")
	if err := os.WriteFile(
		filepath.Join(remote, "hooks", name),
		[]byte("#!/bin/sh\n"+script+"\nexit 0\n"),
		0o700,
	); err != nil {
		t.Fatal(err)
	}
}

// newHost returns a remote with a board, and a clone that is up to date with it.
func newHost(t *testing.T, atomic bool) (remote, clone string) {
	t.Helper()
	remote = fixtures.Remote(t)
	fixtures.Git(t, remote, "config", "receive.advertiseAtomic", fmt.Sprint(atomic))
	clone = fixtures.Clone(t, remote)
	mustIncrement(t, openIn(t, clone))
	return remote, clone
}

func TestRefsMoveWithTheCommit(t *testing.T) {
	for _, kind := range []string{"atomic", "in steps", "local", "private home"} {
		t.Run(kind, func(t *testing.T) {
			if kind == "private home" {
				t.Setenv("ACOP_DIR", t.TempDir())
			}
			owner, dir := newHost(t, kind != "in steps")
			if kind == "local" {
				owner = fixtures.Repo(t)
				dir = owner
			}
			s, ctx := openIn(t, dir), t.Context()
			one := code(t, dir, "")
			two, aside := code(t, dir, one), code(t, dir, one)
			succeed(
				t,
				carry(
					ctx,
					s,
					"1",
					RefUpdate{Ref: mainRef, New: one},
					RefUpdate{Ref: workRef, New: two},
					RefUpdate{Ref: otherRef, New: two},
				),
			)
			succeed(t, carry(ctx, s, "2", RefUpdate{Ref: workRef, New: aside, AnyOld: true}))
			wantRefs(t, owner, map[string]Hash{mainRef: one, workRef: aside, otherRef: two})

			wantRefusal(t, carry(ctx, s, "stale", RefUpdate{Ref: mainRef, Old: one, New: two},
				RefUpdate{Ref: workRef, Old: two}), workRef, true, "expected")
			wantRefusal(t, carry(ctx, s, "exists", RefUpdate{Ref: workRef, New: one}), workRef, true, "absent")
			wantRefusal(
				t,
				carry(ctx, s, "clash", RefUpdate{Ref: workRef + "/below", New: one}),
				workRef+"/below",
				false,
				"exists",
			)
			wantRefs(t, owner, map[string]Hash{mainRef: one, workRef: aside})

			succeed(
				t,
				carry(ctx, s, "3", RefUpdate{Ref: mainRef, Old: one, New: two}, RefUpdate{Ref: workRef, Old: aside},
					RefUpdate{Ref: otherRef, AnyOld: true}, RefUpdate{Ref: "refs/acop/work/gone", Old: one}),
			)
			wantRefusal(
				t,
				carry(ctx, s, "forced", RefUpdate{Ref: mainRef, Old: two, New: aside}),
				mainRef,
				false,
				"fast-forward",
			)
			wantRefusal(
				t,
				carry(ctx, s, "blind", RefUpdate{Ref: mainRef, New: aside, AnyOld: true}),
				mainRef,
				false,
				"fast-forward",
			)
			wantRefs(t, owner, map[string]Hash{mainRef: two, workRef: "", otherRef: ""})
			wantWrites(t, owner, "1", "2", "3")
			if left := fixtures.Git(t, dir, "for-each-ref", keptPrefix); left != "" {
				t.Errorf("refs were left behind: %s", left)
			}
		})
	}
}

func TestRefUpdatesThatMakeNoSense(t *testing.T) {
	dir := fixtures.Repo(t)
	s, one := openIn(t, dir), code(t, dir, "")
	for words, updates := range map[string][]RefUpdate{
		"full name":    {{Ref: "--force", New: one}},
		"can move":     {{Ref: testRef, New: one}},
		"twice":        {{Ref: workRef, New: one}, {Ref: workRef, Old: one}},
		"full commit":  {{Ref: workRef, New: "HEAD"}},
		"expected tip": {{Ref: mainRef, AnyOld: true}},
		"not a commit": {{Ref: workRef, New: Hash(strings.Repeat("1", len(one)))}},
	} {
		if err := <-carry(
			t.Context(),
			s,
			"x",
			updates...); !isKind(err, Local) ||
			!strings.Contains(err.Error(), words) {
			t.Errorf("%v: got %v, want an error that says %q", updates, err, words)
		}
	}
}

func TestRefUpdatesOfAChainShareOnePushAndSurviveGC(t *testing.T) {
	remote, clone := newHost(t, true)
	g, ctx := newGate(t), t.Context()
	connections := watch(t, clone, g.script())
	one := code(t, clone, "")
	two, aside := code(t, clone, one), code(t, clone, one)

	open := g.hold(t, openIn(t, clone))
	writes := []<-chan error{
		carry(ctx, openIn(t, clone), "1", RefUpdate{Ref: mainRef, New: one}, RefUpdate{Ref: workRef, New: two}),
		carry(ctx, openIn(t, clone), "2", RefUpdate{Ref: mainRef, Old: one, New: two}),
		carry(ctx, openIn(t, clone), "3", RefUpdate{Ref: workRef, New: aside, AnyOld: true}),
		queued(ctx, openIn(t, clone), "4"),
	}
	if pruned := fixtures.Git(t, clone, "prune", "--dry-run", "--expire=now"); strings.Contains(pruned, string(two)) ||
		strings.Contains(pruned, string(aside)) {
		t.Errorf("git gc would delete code that waits for its push:\n%s", pruned)
	}
	open()
	succeed(t, writes...)
	wantRefs(t, remote, map[string]Hash{mainRef: two, workRef: aside})
	if got := connections(); got != "pp" {
		t.Errorf("connections %q, want the held push and one more", got)
	}
}

func TestRefusedRefFailsOnlyItsWrite(t *testing.T) {
	const deny = `{ echo "no secrets please" >&2; exit 1; }`
	for hook, script := range map[string]string{
		"update":      `[ "$1" = ` + otherRef + ` ] && ` + deny,
		"pre-receive": `grep -q ` + otherRef + ` && ` + deny,
	} {
		for _, atomic := range []bool{true, false} {
			t.Run(fmt.Sprint(hook, " atomic=", atomic), func(t *testing.T) {
				remote, clone := newHost(t, atomic)
				g, ctx := newGate(t), t.Context()
				watch(t, clone, g.script())
				installHook(t, remote, hook, script)
				one, two := code(t, clone, ""), code(t, clone, "")

				open := g.hold(t, openIn(t, clone))
				before := carry(ctx, openIn(t, clone), "before", RefUpdate{Ref: workRef, New: one})
				guilty := carry(ctx, openIn(t, clone), "guilty", RefUpdate{Ref: otherRef, New: one})
				plain := queued(ctx, openIn(t, clone), "plain")
				after := carry(ctx, openIn(t, clone), "after", RefUpdate{Ref: mainRef, New: two})
				stale := carry(
					ctx,
					openIn(t, clone),
					"stale",
					RefUpdate{Ref: workRef, Old: code(t, clone, ""), New: two},
				)
				open()
				succeed(t, before, plain, after)
				named := otherRef
				if hook == "pre-receive" && atomic {
					named = ""
				}
				wantRefusal(t, guilty, named, false, "no secrets please")
				wantRefusal(t, stale, workRef, true, "expected")
				wantRefs(t, remote, map[string]Hash{workRef: one, otherRef: "", mainRef: two})
				wantWrites(t, remote, "after", "before", "plain")
			})
		}
	}
}

func TestHostThatHangsUpOnCodeFailsOnlyThatWrite(t *testing.T) {
	remote, clone := newHost(t, true)
	g, ctx := newGate(t), t.Context()
	watch(t, clone, g.script())
	installHook(t, remote, "pre-receive", `grep -q `+workRef+` && kill -9 $PPID`)
	open := g.hold(t, openIn(t, clone))
	guilty := carry(ctx, openIn(t, clone), "guilty", RefUpdate{Ref: workRef, New: code(t, clone, "")})
	plain := queued(ctx, openIn(t, clone), "plain")
	open()
	succeed(t, plain)
	if err := <-guilty; !isKind(err, Unknown) {
		t.Fatalf("got %v, want an unknown outcome", err)
	}
	wantWrites(t, remote, "plain")
}

func TestRefsOfAWriteThatGivesUpAreNeverPushed(t *testing.T) {
	remote, clone := newHost(t, true)
	g := newGate(t)
	watch(t, clone, g.script())
	open := g.hold(t, openIn(t, clone))
	ctx, giveUp := context.WithCancel(t.Context())
	quitter := carry(ctx, openIn(t, clone), "quitter", RefUpdate{Ref: workRef, New: code(t, clone, "")})
	stayer := queued(t.Context(), openIn(t, clone), "stayer")
	giveUp()
	if err := <-quitter; !isKind(err, TimedOut) {
		t.Fatalf("got %v, want a timeout", err)
	}
	open()
	succeed(t, stayer)
	wantRefs(t, remote, map[string]Hash{workRef: ""})
}

func TestRefsAfterALostRaceAndALostReply(t *testing.T) {
	for _, atomic := range []bool{true, false} {
		remote, clone := newHost(t, atomic)
		s, one := openIn(t, clone), code(t, clone, "")
		mustIncrement(t, openIn(t, fixtures.Clone(t, remote)))
		succeed(t, carry(t.Context(), s, "1", RefUpdate{Ref: workRef, New: one}))
		installHook(t, remote, "reference-transaction", `[ "$1" = committed ] && grep -q `+testRef+` && kill -9 $PPID`)
		succeed(t, carry(t.Context(), s, "2", RefUpdate{Ref: mainRef, New: one}, RefUpdate{Ref: workRef, Old: one}))
		wantRefs(t, remote, map[string]Hash{mainRef: one, workRef: ""})
		if got := fixtures.Git(t, remote, "rev-list", "--count", testRef); got != "4" {
			t.Errorf("the board has %s commits, want 4", got)
		}
	}
}

func TestWithoutAtomicPushesTheBoardFollowsItsRefs(t *testing.T) {
	remote, clone := newHost(t, false)
	one := code(t, clone, "")
	succeed(t, carry(t.Context(), openIn(t, clone), "1", RefUpdate{Ref: workRef, New: one}))
	connections := watch(t, clone, "")
	installHook(t, remote, "update", `echo "$1" >>order`)
	succeed(
		t,
		carry(t.Context(), openIn(t, clone), "2", RefUpdate{Ref: workRef, Old: one}, RefUpdate{Ref: mainRef, New: one}),
	)
	order, _ := os.ReadFile(filepath.Join(remote, "order"))
	if !slices.Equal(strings.Fields(string(order)), []string{mainRef, testRef, workRef}) {
		t.Errorf("the refs changed in this order:\n%s", order)
	}
	if got := connections(); got != "fppp" {
		t.Errorf("connections %q, want a look and three pushes, with no second try of --atomic", got)
	}
}

func TestPushSendsOnlyMissingCode(t *testing.T) {
	for _, depth := range []string{"--no-single-branch", "--depth=1"} {
		remote, author := newHost(t, true)
		for i := range 40 {
			if err := os.WriteFile(filepath.Join(author, fmt.Sprint(i)), []byte(rand.Text()), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		fixtures.Git(t, author, "add", ".")
		base := code(t, author, code(t, author, ""))
		fixtures.Git(t, author, "push", "--quiet", "origin", string(base)+":"+mainRef)
		clone := t.TempDir()
		fixtures.Git(t, clone, "clone", "--quiet", depth, "file://"+filepath.ToSlash(remote), ".")
		fixtures.Git(t, author, "push", "--quiet", "origin", string(code(t, author, base))+":"+mainRef)

		connections := watch(t, clone, "")
		s, work := openIn(t, clone), code(t, clone, base)
		if _, err := s.Read(t.Context()); err != nil {
			t.Fatal(err)
		}
		connections()
		fixtures.Git(t, remote, "config", "receive.unpackLimit", "1")
		fixtures.Git(t, remote, "repack", "-adq")
		succeed(t, carry(t.Context(), s, "1", RefUpdate{Ref: workRef, New: work}))
		wantRefs(t, remote, map[string]Hash{workRef: work})
		// 48 objects were there. New are the code's commit, and the board's commit, two trees and a file.
		if counts := fixtures.Git(t, remote, "count-objects", "-v"); !strings.Contains(counts, "in-pack: 53\n") {
			t.Errorf("%s: want 53 objects in packs:\n%s", depth, counts)
		}
		if got := connections(); got != "p" {
			t.Errorf("%s: connections %q, want one push", depth, got)
		}
		fixtures.Git(t, remote, "fsck", "--strict")
	}
}

func TestPushOfCodeThatTheRemoteHasDropped(t *testing.T) {
	remote, clone := newHost(t, true)
	base := code(t, clone, "")
	fixtures.Git(t, clone, "push", "--quiet", "origin", string(base)+":refs/heads/topic")
	fixtures.Git(t, remote, "update-ref", "-d", "refs/heads/topic")
	fixtures.Git(t, remote, "prune", "--expire=now")
	work := code(t, clone, base)
	succeed(t, carry(t.Context(), openIn(t, clone), "1", RefUpdate{Ref: workRef, New: work}))
	wantRefs(t, remote, map[string]Hash{workRef: work})
	fixtures.Git(t, remote, "fsck", "--strict")
}
