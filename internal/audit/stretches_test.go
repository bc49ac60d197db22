package audit_test

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"

	"acop/fixtures"
	"acop/gitstore"
	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

func keyFile(t *testing.T) string {
	_, private, _ := ed25519.GenerateKey(nil)
	path := filepath.Join(t.TempDir(), "key")
	must(0, os.WriteFile(path, pem.EncodeToMemory(must(ssh.MarshalPrivateKey(private, ""))), 0o600))
	return path
}

// signedHistory returns a repository whose signed board has that many commits.
func signedHistory(t *testing.T, commits int) string {
	t.Helper()
	options := engine.Options{Dir: fixtures.Repo(t), Agent: "lena", KeyFile: keyFile(t)}
	must(table.Init(t.Context(), options, admin.InitRequest{Signed: true}))
	b := must(table.Open(t.Context(), options))
	defer func() { _ = b.Close() }()
	for i := range commits - 1 {
		must(verbs.Create.Call(t.Context(), b, lease.Draft{
			Document: lease.Document{WorkItem: lease.WorkItem{Title: fmt.Sprint("Item ", i)}},
		}))
	}
	return options.Dir
}

func TestInterruptedCheckCarriesOn(t *testing.T) {
	const ref, stretches = "refs/acop/state", 10
	dir := signedHistory(t, 2*stretches)
	store := must(gitstore.Open(t.Context(), must(git.Discover(t.Context(), dir)), gitstore.Options{Ref: ref}))
	defer func() { _ = store.Close() }()
	var finished atomic.Int64
	// inspect runs out of time as soon as a stretch has passed, if it is to.
	inspect := func(tip string, interrupted bool) error {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := table.Extensions.Trust("", func(line string) {
			if line != "" {
				finished.Add(1)
			}
			if interrupted {
				cancel()
			}
		}).WithStretchLength(2).Inspect(ctx, gitstore.Arrival{Store: store, Tip: gitstore.Hash(tip)})
		return err
	}
	tip := fixtures.Git(t, dir, "rev-parse", ref)

	if err := inspect(tip, true); !lease.HasCode(err, lease.CodeUnavailable) {
		t.Fatalf("an interrupted check gave %v", err)
	}
	if err := inspect(tip, false); err != nil || finished.Load() != stretches {
		t.Errorf("two runs checked %d stretches of %d: %v", finished.Load(), stretches, err)
	}

	// What is kept of one history vouches for no other.
	_ = inspect(tip, true)
	forged := fixtures.Git(t, dir, "commit-tree", "-p", ref+"~19", "-m", "By hand", ref+"^{tree}")
	forged = fixtures.Git(t, dir, "commit-tree", "-p", forged, "-m", "By hand", ref+"^{tree}")
	if err := inspect(forged, false); !lease.HasCode(err, lease.CodeForged) {
		t.Errorf("a forged history gave %v", err)
	}
}

func TestTheFirstForgeryIsNamedOnAnyNumberOfCores(t *testing.T) {
	const ref = "refs/acop/state"
	dir := signedHistory(t, 8)
	// The first forgery ends a stretch, and each later stretch fails at once.
	first := fixtures.Git(t, dir, "commit-tree", "-p", ref, "-m", "By hand", ref+"^{tree}")
	tip := first
	for range 9 {
		tip = fixtures.Git(t, dir, "commit-tree", "-p", tip, "-m", "By hand", ref+"^{tree}")
	}
	store := must(gitstore.Open(t.Context(), must(git.Discover(t.Context(), dir)), gitstore.Options{Ref: ref}))
	defer func() { _ = store.Close() }()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 2, 8} {
		runtime.GOMAXPROCS(cores)
		_ = os.Remove(filepath.Join(store.Dir(), "checked"))
		trust := table.Extensions.Trust("", func(string) {}).WithStretchLength(3)
		_, err := trust.Inspect(t.Context(), gitstore.Arrival{Store: store, Tip: gitstore.Hash(tip)})
		if !lease.HasCode(err, lease.CodeForged) || lease.AsError(err).Details.Commit != first {
			t.Errorf("%d cores: want the forgery %.12s, got %v", cores, first, err)
		}
	}
}
