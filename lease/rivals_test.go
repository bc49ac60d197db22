package lease_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"acop/lease"
)

func TestNearbyRivalsAgreeWithEveryComparison(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	names := func(most int, separator string, parts ...string) []string {
		list := make([]string, dice.IntN(most+1))
		for i := range list {
			joined := make([]string, 1+dice.IntN(4))
			for j := range joined {
				joined[j] = parts[dice.IntN(len(parts))]
			}
			list[i] = strings.Join(joined, separator)
		}
		return list
	}
	owned := func() lease.GrantFacts {
		paths := names([]int{1, 2, 12}[dice.IntN(3)], []string{"/", "/", `\`}[dice.IntN(3)],
			"a", "A", "ab", "b", "c", "d", "e", "f", "é", "É", "İ", "i", "a.go", " a", ".", "..", "a*", "*.go", "**",
			"?b", "[ab]", "{a,b}c", "a{,b}")
		paths = slices.DeleteFunc(paths, func(p string) bool { return lease.CheckPath("", p) != nil })
		return lease.GrantFacts{
			Paths: paths, Symbols: names(1, ".", "S", "s", "St", "T", "symbol:S", " S", "S#m", "U(", ""),
		}
	}
	outcomes := map[bool]int{}
	for range 300 {
		grants := make([]*lease.Grant, dice.IntN(4))
		for i := range grants {
			grants[i] = &lease.Grant{GrantFacts: owned()}
		}
		rivals := lease.NewRivals(grants)
		for range 30 {
			item := owned()
			want := slices.ContainsFunc(grants, func(g *lease.Grant) bool {
				return g.Overlap(item.Paths, item.Symbols) != ""
			})
			if near, all := rivals.ExcludeNearby(item.Paths, item.Symbols), rivals.Exclude(item.Paths,
				item.Symbols); near != want || all != want {
				for _, g := range grants {
					t.Logf("held: %q %q", g.Paths, g.Symbols)
				}
				t.Fatalf("%q %q: nearby %v, all %v, want %v", item.Paths, item.Symbols, near, all, want)
			}
			outcomes[want]++
		}
	}
	if min(outcomes[true], outcomes[false]) < 1000 {
		t.Errorf("the cases are one-sided: %v", outcomes)
	}
}

func TestRivalsWithNoFixedBeginning(t *testing.T) {
	var grants []*lease.Grant
	for _, letter := range "abcdefghijkl" {
		grants = append(grants, holding("**/*."+string(letter)))
	}
	rivals := lease.NewRivals(grants)
	// The second round meets what the first remembered.
	for range 2 {
		for pattern, want := range map[string]bool{"**/*.k": true, "src/*.l": true, "**/*.z": false} {
			if got := rivals.ExcludeNearby([]string{pattern}, nil); got != want {
				t.Errorf("%s: got %v, want %v", pattern, got, want)
			}
		}
	}
}
