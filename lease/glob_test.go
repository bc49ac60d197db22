package lease_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"acop/lease"
)

func holding(paths ...string) *lease.Grant {
	return &lease.Grant{GrantFacts: lease.GrantFacts{Paths: paths}}
}

func pick(dice *rand.Rand, most int, parts ...string) string {
	var joined strings.Builder
	for range 1 + dice.IntN(most) {
		joined.WriteString(parts[dice.IntN(len(parts))])
	}
	return joined.String()
}

func numbered(format string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf(format, i)
	}
	return names
}

func TestBracesMatchAsTheirExpansionsDo(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 1))
	expansions := map[string][]string{
		"a": {"a"}, "é": {"é"}, "?": {"?"}, "*b": {"*b"}, "[!a]": {"[!a]"}, "{a,b}": {"a", "b"}, "{,ab}": {"", "ab"},
		"{*a,?}": {"*a", "?"}, "{a{b,é},[ab]}": {"ab", "aé", "[ab]"},
	}
	parts := []string{"a", "é", "?", "*b", "[!a]", "{a,b}", "{,ab}", "{*a,?}", "{a{b,é},[ab]}"}
	for range 5000 {
		pattern, plain := "", []string{""}
		for range 1 + dice.IntN(4) {
			part, shorter := pick(dice, 1, parts...), plain
			pattern, plain = pattern+part, nil
			for _, start := range shorter {
				for _, end := range expansions[part] {
					plain = append(plain, start+end)
				}
			}
		}
		name := pick(dice, 5, "a", "b", "é")
		want := slices.ContainsFunc(plain, func(p string) bool { return doublestar.MatchUnvalidated(p, name) })
		if lease.Covers([]string{pattern}, name) != want {
			t.Fatalf("%q covers %q: want %t", pattern, name, want)
		}
	}
}

// Trying each combination of these alternatives would never end.
func TestManyBraceGroupsGetAnExactAnswer(t *testing.T) {
	for _, groups := range []string{
		strings.Repeat("{*,?}", 200), strings.Repeat("{a,a,}", 150),
		strings.Repeat("{a,", 200) + "*" + strings.Repeat("}", 200),
	} {
		g, name := holding("src/"+groups+".txt"), "src/"+strings.Repeat("a", 100)
		for file, want := range map[string]bool{name + ".txt": true, name + ".go": false} {
			shared, finished := g.Compare([]string{file}, nil)
			if !finished || (shared != "") != want || lease.Covers(g.Paths, file) != want {
				t.Errorf("%.20s and %s: shared %q, finished %t", groups, file, shared, finished)
			}
		}
	}
}

func TestAComparisonThatIsGivenUpBlocks(t *testing.T) {
	g := holding(numbered(strings.Repeat("{*,?}", 190)+"x%d", 500)...)
	file := strings.Repeat("a", 250)
	if shared, finished := g.Compare([]string{file}, nil); shared != file || finished {
		t.Errorf("shared %q, finished %t", shared, finished)
	}
	if g.Touched([]string{file}) != 0 || lease.Covers(g.Paths, file) {
		t.Error("a file must count as possibly the claim's, and never as surely")
	}
	excludes := g.Excludes()
	for _, other := range numbered(file+"%d", 2000) {
		if !excludes([]string{other}, nil) {
			t.Fatalf("%s is not excluded", other)
		}
	}
	if excludes(nil, []string{"Pay"}) {
		t.Error("an item without paths is excluded")
	}
}

func TestASlowItemDoesNotExcludeTheNext(t *testing.T) {
	excludes := holding("src/" + strings.Repeat("a", 250)).Excludes()
	if !excludes(numbered("src/"+strings.Repeat("{*,?}", 190)+"x%d", 500), nil) || excludes([]string{"src/*.go"}, nil) {
		t.Error("want only the slow item excluded")
	}
}

func TestLongListsAreComparedInFull(t *testing.T) {
	g := holding(numbered("src/pkg%d/*.go", 10_000)...)
	g.Symbols = numbered("Type%d.Read", 10_000)
	paths, symbols := numbered("src/pkg%d/README.md", 10_000), numbered("Type%d.Write", 10_000)
	for _, last := range [][2]string{{"docs", ""}, {"SRC/pkg9999", "SRC/pkg9999"}} {
		if shared, finished := g.Compare(append(paths, last[0]), symbols); shared != last[1] || !finished {
			t.Errorf("with %s: shared %q, finished %t", last[0], shared, finished)
		}
	}
}

func TestListsOverlapWhenAPairDoes(t *testing.T) {
	dice, seen := rand.New(rand.NewPCG(2, 2)), map[bool]int{}
	list := func() (paths []string) {
		for range 10 {
			paths = append(paths, pick(dice, 1, "", "./", "x/../")+pick(dice, 1, strings.Split("abcdefghijABC", "")...)+
				pick(dice, 1, strings.Split("abcdefghijK?", "")...)+pick(dice, 2, "a", "b", "/c", "/**/d", "*.go",
				"{a,b}", `\e`))
		}
		return paths
	}
	for range 1000 {
		held, asked := list(), list()
		want := slices.ContainsFunc(held, func(a string) bool {
			return slices.ContainsFunc(asked, func(b string) bool { return pathOverlap(a, b) != "" })
		})
		seen[want]++
		if (holding(held...).Overlap(asked, nil) != "") != want {
			t.Fatalf("%q and %q: want overlap = %t", held, asked, want)
		}
	}
	if len(seen) < 2 {
		t.Errorf("only one answer came up: %v", seen)
	}
}

func TestLimitsSpareWhatIsStored(t *testing.T) {
	stored := &lease.Item{}
	stored.WorkItem.Paths, stored.After = []string{strings.Repeat("{a,b}", 40)}, numbered("w%d", 10_001)
	grown := stored.Clone()
	if err := grown.CheckLimits(stored); err != nil {
		t.Error(err)
	}
	grown.After = append(grown.After, "more")
	if !lease.HasCode(grown.CheckLimits(stored), lease.CodeLimit) {
		t.Error("a list past its limit may grow")
	}
}
