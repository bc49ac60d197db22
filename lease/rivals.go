package lease

import (
	"slices"
	"strings"
)

// Rivals tests many items against many claims. It is not safe for concurrent use.
type Rivals struct {
	excludes       []func(paths, symbols []string) bool
	paths, symbols stems
	// triedFor holds, by claim, the number of the last search that compared it.
	triedFor []int
	searches int
	// lastMatch holds the claim that was last found for a path whose stem does not tell claims apart.
	lastMatch map[string]int
}

// NewRivals indexes claims by the fixed beginnings of their paths and symbols.
func NewRivals(grants []*Grant) *Rivals {
	r := &Rivals{triedFor: make([]int, len(grants)), lastMatch: map[string]int{}}
	for i, grant := range grants {
		r.excludes = append(r.excludes, grant.Excludes())
		for _, pattern := range grant.Paths {
			r.paths.add(pathStem(pattern), i)
		}
		for _, symbol := range grant.Symbols {
			r.symbols.add(bareSymbol(symbol), i)
		}
	}
	r.paths.sort()
	r.symbols.sort()
	return r
}

// Exclude is [Grant.Excludes] for every claim in turn.
func (r *Rivals) Exclude(paths, symbols []string) bool {
	return slices.ContainsFunc(r.excludes, func(excludes func(_, _ []string) bool) bool {
		return excludes(paths, symbols)
	})
}

// ExcludeNearby is a quick [Rivals.Exclude], which asks only the claims that begin as the item does.
// It finds every real overlap, but not a claim elsewhere whose comparison would be given up as too long.
func (r *Rivals) ExcludeNearby(paths, symbols []string) bool {
	r.searches++
	tried, last := 0, 0
	try := func(claim int) bool {
		if r.triedFor[claim] == r.searches {
			return false
		}
		r.triedFor[claim], tried, last = r.searches, tried+1, claim
		return r.excludes[claim](paths, symbols)
	}
	for _, pattern := range paths {
		if claim, known := r.lastMatch[pattern]; known && try(claim) {
			return true
		}
		if r.paths.related(pathStem(pattern), try) {
			if tried > fewEntries {
				r.lastMatch[pattern] = last
			}
			return true
		}
	}
	return slices.ContainsFunc(symbols, func(symbol string) bool { return r.symbols.related(bareSymbol(symbol), try) })
}

// stems finds claims by the stems of their names. Two names can only overlap if one's stem begins the other's.
type stems struct {
	claims map[string][]int
	sorted []string
	// lengths are those of the stems, longest first.
	lengths []int
}

func (s *stems) add(stem string, claim int) {
	if s.claims == nil {
		s.claims = map[string][]int{}
	}
	owners := s.claims[stem]
	if len(owners) == 0 {
		s.sorted, s.lengths = append(s.sorted, stem), append(s.lengths, len(stem))
	} else if owners[len(owners)-1] == claim {
		return
	}
	s.claims[stem] = append(owners, claim)
}

func (s *stems) sort() {
	slices.Sort(s.sorted)
	slices.Sort(s.lengths)
	s.lengths = slices.Compact(s.lengths)
	slices.Reverse(s.lengths)
}

// related reports whether try accepts a claim with a stem that begins this one, or that this one begins.
func (s *stems) related(stem string, try func(claim int) bool) bool {
	for _, n := range s.lengths {
		if n <= len(stem) && slices.ContainsFunc(s.claims[stem[:n]], try) {
			return true
		}
	}
	at, _ := slices.BinarySearch(s.sorted, stem)
	for ; at < len(s.sorted) && strings.HasPrefix(s.sorted[at], stem); at++ {
		if slices.ContainsFunc(s.claims[s.sorted[at]], try) {
			return true
		}
	}
	return false
}
