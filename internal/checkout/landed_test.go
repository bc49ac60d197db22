package checkout_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acop/fixtures"
	"acop/internal/checkout"
	"acop/internal/git"
	"acop/lease"
)

// history is a repository whose branch "work" holds a change to main.
type history struct {
	*testing.T
	dir string
}

func (h history) git(args ...string) string {
	return strings.TrimSpace(fixtures.Git(h.T, h.dir, args...))
}

func (h history) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

// commit takes paths and their contents, with a line for each letter.
func (h history) commit(files ...string) {
	for pair := range slices.Chunk(files, 2) {
		lines := strings.Join(strings.Split(pair[1], ""), "\n") + "\n"
		h.must(os.WriteFile(filepath.Join(h.dir, pair[0]), []byte(lines), 0o600))
	}
	h.git("add", "--all")
	h.git("commit", "-qm", "Edit")
}

func (h history) squash() {
	h.git("merge", "-q", "--squash", "work")
	h.git("commit", "-qm", "Squash")
}

func (h history) revert() { h.git("revert", "--no-edit", "HEAD") }

func (h history) open() *git.Repo {
	repo, err := git.Discover(h.Context(), h.dir)
	h.must(err)
	return repo
}

func TestFindFollowsAChangeThroughTheBranch(t *testing.T) {
	fixtures.Slow(t, "it merges")
	cases := map[string]struct {
		then func(h history)
		want checkout.State
	}{
		"untouched":        {func(h history) { h.commit("other", "x") }, checkout.Absent},
		"edited elsewhere": {func(h history) { h.commit("text", "abcdefghZ") }, checkout.Absent},
		"half of it":       {func(h history) { h.git("cherry-pick", "work^") }, checkout.Absent},
		"done otherwise":   {func(h history) { h.commit("text", "Qbcdefghi", "new", "q") }, checkout.Unknown},
		"squashed":         {history.squash, checkout.Present},
		"squashed onto an edit, and edited": {func(h history) {
			h.commit("text", "abcdefghZ")
			h.squash()
			h.commit("text", "QbcdefghZ", "new", "q")
		}, checkout.Present},
		"rebased, and edited": {func(h history) {
			h.commit("other", "x")
			h.git("cherry-pick", "work^", "work")
			h.commit("new", "q")
		}, checkout.Present},
		"squashed into a renamed file, and edited": {func(h history) {
			h.git("mv", "text", "moved")
			h.commit()
			h.squash()
			h.commit("moved", "Qbcdefghi")
		}, checkout.Present},
		"squashed, beside a branch that edits its file": {func(h history) {
			h.git("checkout", "-qb", "side")
			h.commit("text", "abcdefghZ")
			h.git("checkout", "-q", "main")
			h.squash()
			h.commit("new", "q")
			h.git("merge", "-q", "--no-edit", "side")
		}, checkout.Present},
		"reverted, and edited": {func(h history) {
			h.squash()
			h.revert()
			h.commit("text", "Qbcdefghi", "new", "q")
		}, checkout.Reverted},
		"undone by hand": {func(h history) {
			h.squash()
			h.git("rm", "-q", "new")
			h.commit("text", "abcdefghi")
		}, checkout.Reverted},
		"reverted in part": {func(h history) {
			h.git("cherry-pick", "-x", "work^", "work")
			h.revert()
		}, checkout.Reverted},
		"one file taken back": {func(h history) {
			h.squash()
			h.commit("text", "abcdefghi")
		}, checkout.Reverted},
		"its lines taken out, beside an edit": {func(h history) {
			h.squash()
			h.commit("text", "ABcdefghi")
			h.commit("text", "aBcdefghi")
		}, checkout.Reverted},
		"reverted under a short ID, with an edit": {func(h history) {
			h.squash()
			short := h.git("rev-parse", "--short", "HEAD")
			h.commit("text", "aQcdefghi")
			h.git("commit", "-q", "--amend", "-m", "Back out\n\nThis reverts commit "+short+" (Squash).")
		}, checkout.Reverted},
		"its new file renamed": {func(h history) {
			h.squash()
			h.git("mv", "new", "moved")
			h.commit()
		}, checkout.Present},
		"brought back": {func(h history) {
			h.squash()
			h.revert()
			h.revert()
		}, checkout.Present},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := history{t, fixtures.Repo(t)}
			h.git("checkout", "-qB", "main")
			h.commit("text", "abcdefghi")
			h.git("checkout", "-qb", "work")
			h.commit("text", "Abcdefghi")
			h.commit("new", "n")
			change := &lease.Change{Base: h.git("rev-parse", "main"), Commit: h.git("rev-parse", "work")}
			var err error
			change.Files, err = h.open().Diff(t.Context(), change.Base, change.Commit, true)
			h.must(err)
			h.git("checkout", "-q", "main")
			c.then(h)

			// The second clone has only main, so the stored list has to do.
			without := history{t, t.TempDir()}
			without.git("clone", "-q", "--no-local", "--single-branch", h.dir, ".")
			for _, clone := range []history{h, without} {
				repo := clone.open()
				merger := repo.Merger()
				defer merger.Close()
				found, err := checkout.Find(t.Context(), repo, merger, change, h.git("rev-parse", "main"))
				if err != nil || found.State != c.want {
					t.Errorf("with the commit: %v: got %v, %v; want %v", clone == h, found.State, err, c.want)
				}
			}
		})
	}
}

func TestTheTargetOfAnItem(t *testing.T) {
	branches := &checkout.Branches{Main: "main"}
	for _, c := range []struct{ id, branch, into, want string }{
		{"api", "", "", "main"},
		{"api", "", "next", "next"},
		{"api", "main", "next", "next"},
		{"api", "refs/heads/release", "next", "release"},
		{"api", "work/api", "", "main"},
		{"api-r2", "work/api", "", "main"},
		{"api", "work/docs", "", "work/docs"},
	} {
		if got := branches.Target(&lease.WorkItem{ID: c.id, Branch: c.branch}, c.into); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestWhichBranchIsMain(t *testing.T) {
	remote := fixtures.Remote(t)
	h := history{t, fixtures.Clone(t, remote)}
	h.git("checkout", "-qB", "master")
	h.commit("text", "a")
	h.git("push", "-q", "origin", "master", "master:develop", "master:stable")
	h.git("checkout", "-qb", "topic")
	expect := func(remote, want string) {
		t.Helper()
		branches, err := checkout.ReadBranches(t.Context(), h.open(), remote)
		if err != nil || branches.Main != want || branches.Tips[want] == "" {
			t.Errorf("got %+v, %v; want %s", branches, err, want)
		}
	}
	fixtures.Git(t, remote, "symbolic-ref", "HEAD", "refs/heads/develop")
	expect("origin", "develop")
	expect("", "master")
	h.git("remote", "set-head", "origin", "develop")
	if known, err := checkout.KnownBranches(t.Context(), h.open()); err != nil || known.Main != "develop" {
		t.Errorf("known: got %+v, %v", known, err)
	}
	h.must(os.WriteFile(filepath.Join(h.dir, ".acop.yaml"), []byte("gate: {base: stable}\n"), 0o600))
	expect("origin", "stable")

	_, err := checkout.ReadBranches(t.Context(), h.open(), filepath.Join(t.TempDir(), "gone"))
	if !lease.HasCode(err, lease.CodeUnavailable) {
		t.Errorf("an unreachable remote: %v", err)
	}
}
