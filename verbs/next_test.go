package verbs_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"acop/fixtures"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

func savedClaims(t *testing.T, dir string) string {
	t.Helper()
	found := try(filepath.Glob(filepath.Join(dir, ".git", "acop", "*", "claims-*"))).ok(t)
	if len(found) != 1 {
		t.Fatalf("saved claims: %v", found)
	}
	return found[0]
}

// The plain rule is the first ready item in order that overlaps no live claim, by comparing every pair.
func TestNextChoosesByThePlainRule(t *testing.T) {
	w, dice := newLocalWorld(t), rand.New(rand.NewPCG(3, 4))
	shapes := []string{
		"src/m%d",
		"src/m%d/a.go",
		"SRC/m%d/b.go",
		"src/m%d/*.go",
		"./lib/../src/m%d/c",
		"docs/p%d*",
		"*/m%d/*.md",
	}
	drafts := make([]lease.Draft, 70)
	for i := range drafts {
		drafts[i] = draft(fmt.Sprint("item-", i), paths(fmt.Sprintf(shapes[dice.IntN(len(shapes))], dice.IntN(25))))
		drafts[i].WorkItem.Priority = lease.Priorities()[dice.IntN(4)]
		if i%5 == 0 {
			drafts[i].WorkItem.Symbols = []string{[]string{"Store", "Store.Get", "Store.Put", "Stores"}[dice.IntN(4)]}
		}
	}
	w.plan(drafts...)
	slices.SortStableFunc(drafts, func(a, b lease.Draft) int {
		return slices.Index(
			lease.Priorities(),
			a.WorkItem.Priority,
		) - slices.Index(
			lease.Priorities(),
			b.WorkItem.Priority,
		)
	})
	var live []lease.Grant
	refusals := 0
	for step := range 80 {
		live = slices.DeleteFunc(live, func(g lease.Grant) bool { return !g.Claim.ExpiresAt.After(w.clock.Now()) })
		want := slices.IndexFunc(drafts, func(d lease.Draft) bool {
			return !slices.ContainsFunc(
				live,
				func(g lease.Grant) bool { return g.Overlap(d.WorkItem.Paths, d.WorkItem.Symbols) != "" },
			)
		})
		// A board that is opened anew starts from what is saved, as a process does.
		agent := w.ada
		if step%4 == 0 {
			agent = w.open(w.owner, "ada")
		}
		got := try(
			verbs.Claim.Call(
				t.Context(),
				agent,
				verbs.ClaimRequest{Next: true, TTLSeconds: 60 * (1 + dice.Int64N(20))},
			),
		)
		if want < 0 {
			got.refused(t, lease.CodeNoWork)
			refusals++
			w.clock.Advance(3 * time.Minute)
			continue
		}
		item := drafts[want].WorkItem
		if claimed := got.ok(t).Claim; claimed.WorkItemID != item.ID {
			t.Fatalf("step %d: claimed %s, want %s", step, claimed.WorkItemID, item.ID)
		}
		live = append(
			live,
			lease.Grant{
				Claim:      got.result.Claim,
				GrantFacts: lease.GrantFacts{Paths: item.Paths, Symbols: item.Symbols},
			},
		)
		if at := dice.IntN(6 * len(live)); at < len(live) {
			w.release(w.ada, live[at].Claim.ID).ok(t)
			live = slices.Delete(live, at, at+1)
		}
	}
	savedClaims(t, w.owner)
	if refusals == 0 {
		t.Error("the board never filled up")
	}
}

func TestSavedClaimsNeverOutrankTheTree(t *testing.T) {
	w := newLocalWorld(t)
	drafts := []lease.Draft{
		draft("inside", paths("src/m1x/file")),
		draft("late", paths("lib")),
		draft("inside-late", paths("lib/file")),
	}
	for i := range 14 {
		drafts = append(drafts, draft(fmt.Sprint("m", i), paths(fmt.Sprintf("src/m%dx", i))))
	}
	w.plan(drafts...)
	var last string
	for _, d := range drafts[3:] {
		last = w.claim(w.ada, d.WorkItem.ID).ok(t).Claim.ID
	}
	w.claim(w.open(w.owner, "bob"), "inside").refused(t, lease.CodeClaimConflict)
	file := savedClaims(t, w.owner)
	before := try(os.ReadFile(file)).ok(t)
	w.claim(w.ada, "late").ok(t)

	use := func(data []byte) *engine.Board {
		if err := os.WriteFile(file, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return w.open(w.owner, "bob")
	}
	altered := bytes.ReplaceAll(before, []byte("src/m1x"), []byte("src/m1y"))
	equal(t, "the file is altered", bytes.Equal(altered, before), false)
	for _, data := range [][]byte{before, altered, before[:len(before)/2], nil} {
		bob := use(data)
		w.claim(bob, "inside").refused(t, lease.CodeClaimConflict)
		w.claim(bob, "inside-late").refused(t, lease.CodeClaimConflict)
		w.next(bob).refused(t, lease.CodeNoWork)
	}
	w.release(w.ada, "m1").ok(t)

	// With its file gone from the object database, a claim can only be known from what was saved.
	blob := fixtures.Git(t, w.owner, "rev-parse", boardRef+":"+board.ActivePath(last))
	object := filepath.Join(w.owner, ".git", "objects", blob[:2], blob[2:])
	if err := os.Rename(object, object+".away"); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = os.Rename(object+".away", object) }()
	w.next(use(nil)).refused(t, lease.CodeDamaged)
	equal(t, "next", w.next(use(before)).ok(t).Claim.WorkItemID, "inside")
}
