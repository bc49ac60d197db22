package lease

import (
	"slices"
	"strings"
)

// effort is the steps that a comparison of two lists may still take, so that no stored claim can hold up
// the others. Once it is spent every pair agrees: what cannot be ruled out overlaps.
type effort int

const stepsPerEntry = 4_000

func effortFor(entries int) effort { return effort(10_000_000 + stepsPerEntry*entries) }

func (e *effort) spent() bool { return *e < 0 }

// spend reports whether the effort is spent after these steps.
func (e *effort) spend(steps int) bool {
	*e -= effort(steps)
	return e.spent()
}

// Up to this many entries on one side, trying every pair is quicker than an index.
const fewEntries = 8

// search returns the index of an entry that agrees with the name, or -1.
// It may miss one whose stem does not begin the name's.
type search func(name string, stem func(string) string) int

// finder returns a search of list, which will be asked for so many names.
func finder(list []string, names int, stem func(string) string, agree func(entry, name string) bool) search {
	if min(len(list), names) <= fewEntries {
		return func(name string, _ func(string) string) int {
			return slices.IndexFunc(list, func(entry string) bool { return agree(entry, name) })
		}
	}
	byStem := map[string][]int{}
	for i, entry := range list {
		key := stem(entry)
		key = key[:min(len(key), maxPathBytes)]
		byStem[key] = append(byStem[key], i)
	}
	return func(name string, stem func(string) string) int {
		key := stem(name)
		for n := range min(len(key), maxPathBytes) + 1 {
			for _, i := range byStem[key[:n]] {
				if agree(list[i], name) {
					return i
				}
			}
		}
		return -1
	}
}

// pathStem is what a pattern has before its first glob, without letter case.
func pathStem(pattern string) string {
	stem := strings.ToLower(strings.Join(segments(pattern), "/"))
	if at := strings.IndexAny(stem, globCharacters); at >= 0 {
		return strings.TrimSuffix(stem[:at], "/")
	}
	return stem
}

// owner returns a test of whether the patterns may own a file, and the effort that it draws on.
func owner(patterns []string, files int) (func(file string) bool, *effort) {
	e := effortFor(len(patterns) + files)
	find := finder(patterns, files, pathStem, e.owns)
	return func(file string) bool { return find(file, strings.ToLower) >= 0 }, &e
}

// Covers reports whether any of the patterns surely owns the file.
func Covers(patterns []string, file string) bool { return CoversAny(patterns, []string{file}) }

// CoversAny is [Covers] for at least one of the files.
func CoversAny(patterns, files []string) bool {
	owns, e := owner(patterns, len(files))
	return slices.ContainsFunc(files, owns) && !e.spent()
}

// MayCoverAny reports whether the patterns own one of the files, or are too intricate to tell.
func MayCoverAny(patterns, files []string) bool {
	owns, e := owner(patterns, len(files))
	return slices.ContainsFunc(files, owns) || e.spent()
}

// Touched returns the index of the first of the files that the claim may own, or -1.
func (g *Grant) Touched(files []string) int {
	owns, _ := owner(g.Paths, len(files))
	return slices.IndexFunc(files, owns)
}

// Overlap returns a path or symbol of the item that the claim may also own,
// or "" when the two are surely disjoint.
func (g *Grant) Overlap(paths, symbols []string) string {
	shared, _ := g.Compare(paths, symbols)
	return shared
}

// Compare is [Grant.Overlap], and also reports whether the comparison was finished and not given up as too long.
func (g *Grant) Compare(paths, symbols []string) (shared string, finished bool) {
	e := effortFor(len(paths) + len(symbols) + len(g.Paths) + len(g.Symbols))
	shared = e.shared(g, paths, symbols)
	return shared, !e.spent()
}

// Excludes returns [Grant.Overlap] as a test for many items. They share one allowance, so that a claim which is
// slow to compare cannot hold up a search. Each adds enough for an ordinary comparison.
func (g *Grant) Excludes() func(paths, symbols []string) bool {
	held := len(g.Paths) + len(g.Symbols)
	e := effortFor(held)
	return func(paths, symbols []string) bool {
		asked := len(paths) + len(symbols)
		e = min(max(e, 0)+effort(stepsPerEntry*asked+100*held), effortFor(held+asked))
		return e.shared(g, paths, symbols) != ""
	}
}

func (e *effort) shared(g *Grant, paths, symbols []string) (shared string) {
	shared = firstShared(paths, g.Paths, pathStem, e.pathsOverlap)
	if shared == "" {
		shared = firstShared(symbols, g.Symbols, bareSymbol, func(a, b string) bool {
			return e.spend(1+min(len(a), len(b))/32) || within(a, b) || within(b, a)
		})
	}
	return shared
}

func firstShared(mine, theirs []string, stem func(string) string, agree func(a, b string) bool) string {
	inTheirs := finder(theirs, len(mine), stem, agree)
	if at := slices.IndexFunc(mine, func(name string) bool { return inTheirs(name, stem) >= 0 }); at >= 0 {
		return mine[at]
	}
	if min(len(mine), len(theirs)) > fewEntries {
		inMine := finder(mine, len(theirs), stem, agree)
		for _, name := range theirs {
			if at := inMine(name, stem); at >= 0 {
				return mine[at]
			}
		}
	}
	return ""
}

func bareSymbol(symbol string) string {
	return strings.TrimPrefix(strings.TrimSpace(symbol), "symbol:")
}

// within reports whether a symbol is the outer one or a member of it.
func within(symbol, outer string) bool {
	rest, ok := strings.CutPrefix(bareSymbol(symbol), bareSymbol(outer))
	return ok && (rest == "" || strings.ContainsAny(rest[:1], ".:#/("))
}
