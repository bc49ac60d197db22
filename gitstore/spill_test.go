package gitstore

import (
	"bytes"
	"fmt"
	"path/filepath"
	"runtime"
	"testing"

	"acop/fixtures"
)

// Few files are written loose, and many as a pack.
func TestWriteLargerThanMemoryHolds(t *testing.T) {
	fixtures.Slow(t, "it packs or writes many objects")
	for _, files := range []int{8, 2 * looseLimit} {
		dir := t.TempDir()
		fixtures.Git(t, dir, "init", "--quiet")
		content := func(n int) []byte { return fmt.Appendf(bytes.Repeat([]byte("x"), 2*spillAfter/files), "%d", n) }
		_, err := openIn(t, dir).Update(t.Context(), func(tree *Tree) (*Commit, error) {
			for n := range files {
				if err := tree.Put(fmt.Sprint("a/", n), content(n)); err != nil {
					return nil, err
				}
			}
			for n := range files {
				if data, err := tree.Read(fmt.Sprint("a/", n)); !bytes.Equal(data, content(n)) {
					t.Errorf("file %d of %d does not read back: %v", n, files, err)
				}
			}
			if tree.spill == nil {
				t.Error("every file stayed in memory")
			}
			return testCommit(), nil
		})
		if err != nil {
			t.Fatal(err)
		}
		fixtures.Git(t, dir, "fsck", "--strict")
		if got := fixtures.Git(t, dir, "show", fmt.Sprint(testRef, ":a/", files-1)); got != string(content(files-1)) {
			t.Errorf("git has another last file of %d", files)
		}
		if left, _ := filepath.Glob(
			filepath.Join(dir, ".git/objects/tmp_*"),
		); len(left) > 0 &&
			runtime.GOOS != "windows" {
			t.Errorf("left behind: %v", left)
		}
	}
}
