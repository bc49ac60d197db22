package git

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"acop/fixtures"
	"acop/lease"
)

func TestMergerUsesTheTargetsAttributesAndFollowsRenames(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		dir := t.TempDir()
		git := func(args ...string) string { return fixtures.Git(t, dir, args...) }
		git("init", "--quiet", "--object-format="+format)
		// commit takes paths and their contents. No content removes the file.
		commit := func(parent string, files ...string) string {
			if parent != "" {
				git("checkout", "--quiet", "--detach", parent)
			}
			for pair := range slices.Chunk(files, 2) {
				path := filepath.Join(dir, pair[0])
				must(t, os.MkdirAll(filepath.Dir(path), 0o700))
				must(t, os.WriteFile(path, []byte(pair[1]), 0o600))
				if pair[1] == "" {
					must(t, os.Remove(path))
				}
			}
			git("add", "--all")
			git("commit", "--quiet", "--message=edit")
			return git("rev-parse", "HEAD")
		}
		const union, text = "log merge=union\n", "1\n2\n3\n4\n5\n6\n7\n8\n"
		root := commit("", "doc/log", "first\n", "old", text)
		plain := commit(root, "doc/log", "first\ntarget\n", "old", "", "new", text)
		united := commit(plain, "doc/.gitattributes", union)
		below := commit(root, "hidden", "not in the change\n")
		change := commit(below, "doc/log", "first\nchange\n", "old", text+"9\n")
		withUnion := commit(change, ".gitattributes", union)

		repo, err := Discover(t.Context(), dir)
		must(t, err)
		for _, inCheckout := range []bool{false, true} {
			m := repo.Merger()
			defer m.Close()
			m.inCheckout = inCheckout
			merged, err := m.Apply(t.Context(), below, change, united)
			must(t, err)
			got := git("show", merged.Tree+":doc/log", merged.Tree+":new") + "\n" + git("ls-tree", "--name-only",
				merged.Tree)
			if len(merged.Conflicts) > 0 || got != "first\ntarget\nchange\n"+text+"9\ndoc\nnew" {
				t.Errorf("%s, in a checkout %t: conflicts %q, and files:\n%s", format, inCheckout, merged.Conflicts,
					got)
			}
			// The checkout and the last target say union, and this target does not.
			merged, err = m.Apply(t.Context(), below, change, plain)
			must(t, err)
			whole, err := m.Merge(t.Context(), change, plain)
			must(t, err)
			if want := []string{"doc/log"}; !slices.Equal(merged.Conflicts, want) ||
				!slices.Equal(whole.Conflicts, want) {
				t.Errorf("%s, in a checkout %t: conflicts %q and %q, want %q", format, inCheckout, merged.Conflicts,
					whole.Conflicts, want)
			}
			merged, err = m.Apply(t.Context(), below, withUnion, plain)
			if refused := lease.HasCode(err, lease.CodeUsage); refused != inCheckout ||
				(!refused && len(merged.Conflicts) != 1) {
				t.Errorf("%s, in a checkout %t: under the change's own attributes: %v, %v", format, inCheckout, merged,
					err)
			}
		}
		if status := git("status", "--porcelain"); status != "" {
			t.Errorf("the checkout changed:\n%s", status)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
