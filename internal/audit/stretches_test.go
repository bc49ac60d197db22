package audit_test

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"

	"acop/fixtures"
	"acop/gitstore"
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
	options := verbs.Options{Dir: fixtures.Repo(t), Agent: "lena", KeyFile: keyFile(t)}
	must(verbs.Init(t.Context(), options, verbs.InitRequest{Signed: true}))
	b := must(verbs.Open(t.Context(), options))
	defer func() { _ = b.Close() }()
	for i := range commits - 1 {
		must(b.Create(t.Context(), lease.Draft{Document: lease.Document{WorkItem: lease.WorkItem{Title: fmt.Sprint("Item ", i)}}}))
	}
	return options.Dir
}

func TestInterruptedCheckCarriesOn(t *testing.T) {
	const ref, stretches = "refs/acop/state", 10
	dir := signedHistory(t, 2*stretches)
	store := must(gitstore.Open(t.Context(), must(gitstore.Discover(t.Context(), dir)), gitstore.Options{Ref: ref}))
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
