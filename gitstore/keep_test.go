package gitstore

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"acop/fixtures"
)

// besideGC returns a store with one write, in a clone that runs git gc at the worst
// moment of each further push: the commit is written, and git has not read it yet.
func besideGC(t *testing.T, remote string) (s *Store, connections func() string) {
	t.Helper()
	clone := fixtures.Clone(t, remote)
	mustIncrement(t, openIn(t, clone))
	connections = watch(t, clone, "git -C '"+clone+"' gc --quiet --prune=now >&2")
	return openIn(t, clone), connections
}

func TestWriteOutlastsGCAtEveryPush(t *testing.T) {
	fixtures.Slow(t, "it packs or writes many objects")
	remote := fixtures.Remote(t)
	s, connections := besideGC(t, remote)
	foreign := filepath.Join(s.home.objectsDir, "pack", "pack-of-the-user.keep")
	if err := os.WriteFile(foreign, nil, 0o600); err != nil {
		t.Fatal(err)
	}

	mustIncrement(t, s)
	mustIncrement(t, s)
	if got := connections(); got != "pfpp" {
		t.Errorf("connections were %s, want a spoilt push, a fetch, and then one push a write", got)
	}
	wantCounter(t, remote, 3)
	wantCounter(t, s.repo.Root, 3)
	fixtures.Git(t, s.repo.Root, "fsck", "--no-dangling")
	if kept, _ := filepath.Glob(
		filepath.Join(s.home.objectsDir, "pack", "*.keep"),
	); !slices.Equal(
		kept,
		[]string{foreign},
	) {
		t.Errorf("the kept packs are %v, want only the user's", kept)
	}
}

func TestRunningGCSpoilsNoPush(t *testing.T) {
	fixtures.Slow(t, "it packs or writes many objects")
	remote := fixtures.Remote(t)
	s, connections := besideGC(t, remote)
	// git takes this for the file of a gc that has died, and goes on.
	if err := os.WriteFile(filepath.Join(s.home.gitDir, "gc.pid"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	mustIncrement(t, s)
	if got := connections(); got != "p" {
		t.Errorf("connections were %s, want one push", got)
	}
	wantCounter(t, remote, 2)
}

func TestPrunedTipIsFetchedAgain(t *testing.T) {
	for _, process := range []string{"the same", "a new one"} {
		remote := fixtures.Remote(t)
		clone := fixtures.Clone(t, remote)
		s := openIn(t, clone)
		mustIncrement(t, s)
		if _, err := s.Read(t.Context()); err != nil {
			t.Fatal(err)
		}
		if err := os.Remove(s.objects.loosePath(Hash(fixtures.Git(t, clone, "rev-parse", testRef)))); err != nil {
			t.Fatal(err)
		}
		mustIncrement(t, openIn(t, fixtures.Clone(t, remote)))

		if process == "a new one" {
			s = openIn(t, clone)
		}
		mustIncrement(t, s)
		wantCounter(t, remote, 3)
		fixtures.Git(t, clone, "fsck", "--no-dangling")
	}
}

func TestLastingFaultsAreNotTakenForGC(t *testing.T) {
	for said, want := range map[string]bool{
		"fatal: bad object 2d04f921d7080e051596190884cb855c95ec80c4\n":                                     true,
		"fatal: bad object refs/acop/state\nerror: x did not send all necessary objects\n":                 true,
		"error: unable to write file .git/objects/pack/pack-1.pack: No such file or directory\n":           true,
		"fatal: bad object refs/heads/junk\nerror: x did not send all necessary objects\n":                 false,
		"remote: fatal: bad object 2d04f921d7080e051596190884cb855c95ec80c4\n":                             false,
		"fatal: Unable to create temporary file '.git/objects/pack/tmp_pack_X': Permission denied\n":       false,
		"fatal: Unable to create temporary file '.git/objects/pack/tmp_pack_X': No space left on device\n": false,
	} {
		if got := prunedFailure(said) != nil; got != want {
			t.Errorf("taken for gc: %t for %q", got, said)
		}
	}
}
