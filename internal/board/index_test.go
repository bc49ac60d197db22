package board_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"acop/fixtures"
	"acop/internal/admin"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/filelock"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

func TestMain(m *testing.M) {
	defer fixtures.Isolate()()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func filled(t *testing.T, items int) (*engine.Board, string) {
	t.Helper()
	dir := fixtures.Repo(t)
	must(table.Init(t.Context(), engine.Options{Dir: dir}, admin.InitRequest{}))
	b := must(table.Open(t.Context(), engine.Options{Dir: dir}))
	t.Cleanup(func() { _ = b.Close() })
	drafts := make([]lease.Draft, items)
	for i := range drafts {
		drafts[i].WorkItem = lease.WorkItem{ID: fmt.Sprint("item-", i), Priority: lease.Priorities()[i%4]}
	}
	must(verbs.Import.Call(t.Context(), b, verbs.ImportRequest{Drafts: drafts}))
	return b, dir
}

// listing is everything that the index answers for, in its order.
func listing(t *testing.T, b *engine.Board) []string {
	t.Helper()
	listed := must(verbs.List.Call(t.Context(), b, engine.ListRequest{All: true}))
	lines := []string{fmt.Sprint(listed.Total)}
	for _, item := range listed.WorkItems {
		lines = append(lines, item.ID+" "+string(item.Status))
	}
	return lines
}

func indexFile(dir string) string {
	return must(filepath.Glob(filepath.Join(dir, ".git", "acop", "*", "index", "*", "index.db")))[0]
}

func TestUpdatedIndexEqualsARebuiltOne(t *testing.T) {
	b, dir := filled(t, 80)
	listing(t, b)
	// Enough changes to pass both a difference that is kept in memory and one that is saved.
	for i := range 40 {
		id := fmt.Sprint("item-", i)
		if i%2 == 0 {
			must(verbs.Cancel.Call(t.Context(), b, verbs.ItemRequest{ID: id}))
		} else {
			must(verbs.Block.Call(t.Context(), b, verbs.BlockRequest{ItemRequest: verbs.ItemRequest{ID: id}}))
		}
		if i%7 == 0 {
			listing(t, b)
		}
	}
	updated := listing(t, b)
	if err := os.Remove(indexFile(dir)); err != nil {
		t.Fatal(err)
	}
	if rebuilt := listing(t, b); !slices.Equal(updated, rebuilt) || len(rebuilt) != 81 {
		t.Errorf("updated: %v\nrebuilt: %v", updated, rebuilt)
	}
}

func TestAnIndexThatSomebodyKeepsLockedIsReplaced(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not delete a file that is open")
	}
	b, dir := filled(t, 80)
	want := listing(t, b)
	held := filelock.File(indexFile(dir))
	if err := held.Lock(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = held.Close() })
	if got := listing(t, b); !slices.Equal(got, want) {
		t.Errorf("the list differs: %v", got)
	}
}

func TestCorruptIndexIsRebuilt(t *testing.T) {
	b, dir := filled(t, 300)
	want := listing(t, b)
	good, noise := must(os.ReadFile(indexFile(dir))), rand.NewChaCha8([32]byte{1})
	scrambledFrom := func(offset int) []byte {
		data := slices.Clone(good)
		_, _ = noise.Read(data[offset:])
		return data
	}
	for name, data := range map[string][]byte{
		"empty":       nil,
		"garbage":     scrambledFrom(0),
		"bad pages":   scrambledFrom(2 * os.Getpagesize()),
		"truncated":   good[:5*os.Getpagesize()],
		"one changed": bytes.ReplaceAll(good, []byte("item-17"), []byte("item-18")),
	} {
		if err := os.WriteFile(indexFile(dir), data, 0o600); err != nil {
			t.Fatal(err)
		}
		if got := listing(t, b); !slices.Equal(got, want) {
			t.Errorf("%s: the list differs: %v", name, got)
		}
	}
}

// With every other item's file gone from the object database, a command that read them would fail.
func TestEverydayCommandsDoNotReadOtherItems(t *testing.T) {
	b, dir := filled(t, 20)
	listing(t, b)
	for i := 1; i < 20; i++ {
		blob := fixtures.Git(t, dir, "rev-parse", "acop/state:"+board.ItemPath(fmt.Sprint("item-", i)))
		if err := os.Remove(filepath.Join(dir, ".git", "objects", blob[:2], blob[2:])); err != nil {
			t.Fatal(err)
		}
	}
	ready := must(verbs.List.Call(t.Context(), b, engine.ListRequest{Statuses: []lease.Status{lease.Ready}, Limit: 1}))
	claimed := must(verbs.Claim.Call(t.Context(), b, verbs.ClaimRequest{Next: true}))
	must(verbs.Complete.Call(t.Context(), b, verbs.CompleteRequest{}))
	must(
		verbs.Accept.Call(
			t.Context(),
			b.As(engine.Caller{Agent: "reviewer", IdempotencyKey: "k"}),
			verbs.AcceptRequest{ID: "item-0"},
		),
	)
	if ready.Total != 20 || claimed.Claim.WorkItemID != "item-0" {
		t.Errorf("listed %d and claimed %s, want 20 and item-0", ready.Total, claimed.Claim.WorkItemID)
	}
	if _, err := verbs.Export.Call(t.Context(), b, verbs.ExportRequest{}); !lease.HasCode(err, lease.CodeDamaged) {
		t.Errorf("export reads every item, and gave %v", err)
	}
}
