package gitstore

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"acop/fixtures"
)

func TestLooseObjectsArePackedAndNoneIsLost(t *testing.T) {
	fixtures.Slow(t, "it packs or writes many objects")
	remote := fixtures.Remote(t)
	clone := fixtures.Clone(t, remote)
	s := openIn(t, clone)
	mustIncrement(t, s)
	// Unreachable objects, as lost races leave them, in the directory that is sampled.
	var strays []Hash
	for n := 0; len(strays) < looseSampleLimit; n++ {
		stray := object{kind: plumbing.BlobObject, data: []byte(strconv.Itoa(n))}
		if id := s.objects.hashOf(stray); strings.HasPrefix(string(id), "17") {
			strays = append(strays, id)
			s.objects.add(map[Hash]object{id: stray})
		}
	}
	if err := s.objects.flush(s.objects.write); err != nil {
		t.Fatal(err)
	}
	mustIncrement(t, s)
	if err := s.tidyLock().Lock(); err != nil {
		t.Fatal(err)
	}
	if counts := fixtures.Git(t, clone, "count-objects"); !strings.HasPrefix(counts, "0 objects") {
		t.Errorf("still loose: %s", counts)
	}
	fixtures.Git(t, clone, "cat-file", "-e", string(strays[0]))
	mustIncrement(t, s)
	wantCounter(t, remote, 3)
}

func TestShallowCloneFetchesOneCommitUntilItNeedsMore(t *testing.T) {
	remote := fixtures.Remote(t)
	origin := fixtures.Clone(t, remote)
	for range 3 {
		fixtures.Git(t, origin, "commit", "--quiet", "--allow-empty", "-m", "code")
		mustIncrement(t, openIn(t, origin))
	}
	fixtures.Git(t, origin, "push", "--quiet", "origin", "HEAD")
	shallow, full := t.TempDir(), fixtures.Clone(t, remote)
	fixtures.Git(t, shallow, "clone", "--quiet", "--depth=1", "file://"+remote, ".")
	depth := func(ref string) string { return fixtures.Git(t, shallow, "rev-list", "--count", ref) }

	s := openIn(t, shallow)
	mustIncrement(t, s)
	if got := depth(testRef); got != "2" {
		t.Errorf("the clone has %s commits of the board, want the one fetched and its own", got)
	}
	if err := s.Deepen(t.Context()); err != nil {
		t.Fatal(err)
	}
	if board, code := depth(testRef), depth("HEAD"); board != "4" || code != "1" {
		t.Errorf("after deepening there are %s commits of the board and %s of the code, want 4 and 1", board, code)
	}
	wantWhole := func(when string, want bool) {
		t.Helper()
		tip := Hash(fixtures.Git(t, shallow, "rev-parse", testRef))
		if whole, err := s.HasHistory(
			t.Context(),
			tip,
		); whole != want || s.knownWhole(t.Context(), tip) != want ||
			err != nil {
			t.Errorf("%s, the history counts as whole: %t, %v", when, whole, err)
		}
	}
	wantWhole("after deepening", true)
	mustIncrement(t, s)
	wantWhole("after a write", true)
	fixtures.Git(t, shallow, "fetch", "--quiet", "--depth=1", "origin", testRef)
	wantWhole("after git has cut it", false)
	mustIncrement(t, openIn(t, full))
	if _, err := os.Stat(filepath.Join(full, ".git", "shallow")); err == nil {
		t.Error("a full clone became shallow")
	}
}
