package gitstore

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"acop/fixtures"
)

// Random changes, small enough for loose objects and large enough for packs,
// must give the trees and differences that git itself sees.
func TestTreesAgreeWithGit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		dir := t.TempDir()
		fixtures.Git(t, dir, "init", "--quiet", "--object-format="+format)
		s, random, files := openIn(t, dir), rand.New(rand.NewPCG(1, 2)), map[string]string{}
		var earlier Hash
		for round, changes := range []int{5, 400, 3, 60, 1} {
			var wanted map[string]string
			seed := random.Uint64()
			_, err := s.Update(t.Context(), func(tree *Tree) (*Commit, error) {
				random := rand.New(rand.NewPCG(seed, 0))
				wanted = maps.Clone(files)
				for i := range changes {
					// git sorts the directory d0 after the files d0-1 and d0.1.
					path := fmt.Sprintf("top/d%d%c%d", random.IntN(30), "/-."[random.IntN(3)], random.IntN(4))
					if wanted[path] != "" && random.IntN(2) == 0 {
						delete(wanted, path)
						if err := tree.Delete(path); err != nil {
							return nil, err
						}
						continue
					}
					wanted[path] = fmt.Sprint(round, i)
					if err := tree.Put(path, []byte(wanted[path])); err != nil {
						return nil, err
					}
				}
				return testCommit(), nil
			})
			if err != nil {
				t.Fatal(err)
			}
			files = wanted
			listed := strings.Fields(fixtures.Git(t, dir, "ls-tree", "-r", "--name-only", testRef))
			slices.Sort(listed)
			if !slices.Equal(listed, slices.Sorted(maps.Keys(files))) {
				t.Fatalf("%s round %d: git lists %v, want the keys of %v", format, round, listed, files)
			}
			earlier = checkDiff(t, openIn(t, dir), dir, earlier, files)
		}
		fixtures.Git(t, dir, "fsck", "--strict")
	}
}

func checkDiff(t *testing.T, s *Store, dir string, earlier Hash, files map[string]string) Hash {
	t.Helper()
	tree, err := s.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	changes, err := tree.Diff(earlier, "top")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, change := range changes {
		got = append(got, change.Path)
		if data, err := tree.Read(change.Path); err != nil || string(data) != files[change.Path] {
			t.Errorf("%s reads %q, %v; want %q", change.Path, data, err, files[change.Path])
		}
	}
	want := slices.Collect(maps.Keys(files))
	if earlier != "" {
		want = strings.Fields(fixtures.Git(t, dir, "diff-tree", "-r", "--name-only", string(earlier), testRef))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("the difference is %v, and git says %v", got, want)
	}
	return tree.Root()
}
