package lease

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	globCharacters = "*?[]{}"
	maxPathBytes   = 1024
)

// CheckPath refuses what is not a file, directory or glob inside the repository.
func CheckPath(field, pattern string) error {
	slashed := strings.ReplaceAll(strings.TrimSpace(pattern), `\`, "/")
	switch {
	case slashed == "":
		return Invalid(field, `must not be empty; "." owns the whole repository`)
	case len(pattern) > maxPathBytes:
		return Invalid(field, "is %d bytes long; the limit is %d", len(pattern), maxPathBytes)
	case path.IsAbs(slashed) || strings.HasPrefix(slashed[1:], ":/") ||
		strings.HasPrefix(path.Clean(slashed)+"/", "../"):
		return Invalid(field, "%q must be relative to the repository's root, and stay inside it", pattern)
	}
	for _, segment := range segments(pattern) {
		if !doublestar.ValidatePattern(segment) {
			return Invalid(field, "%q has a bracket or brace that does not close before the next slash", pattern)
		}
	}
	return nil
}

func segments(pattern string) []string {
	clean := path.Clean(strings.ReplaceAll(strings.TrimSpace(pattern), `\`, "/"))
	if clean == "." {
		return nil
	}
	return strings.Split(clean, "/")
}

// namesFiles reports whether a pattern ends like *.go, and so means files only.
// Any other pattern may name a directory, and owns everything below it.
func namesFiles(pattern []string) bool {
	if len(pattern) == 0 {
		return false
	}
	last := pattern[len(pattern)-1]
	extension := path.Ext(last)
	return strings.Contains(last, "*") && len(extension) > 1 && !strings.ContainsAny(extension, "*?")
}

// partEarly reports whether two patterns name different things before either gets to
// a glob. It spares most of a large fleet's claims the full comparison.
func partEarly(a, b string) bool {
	plain := func(c rune) bool { return c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c == '-' || c == '_' }
	for i := 0; i < len(a) && i < len(b); i++ {
		if x, y := unicode.ToLower(rune(a[i])), unicode.ToLower(rune(b[i])); a[i] != b[i] {
			return x != y && plain(x) && plain(y) && !strings.Contains(a, "..") && !strings.Contains(b, "..")
		}
		if strings.IndexByte(globCharacters, a[i]) >= 0 {
			return false
		}
	}
	return false
}

func (e *effort) pathsOverlap(a, b string) bool {
	if partEarly(a, b) || e.spend((len(a)+len(b))/4) {
		return e.spend(1)
	}
	x, y := segments(a), segments(b)
	if !namesFiles(x) || !namesFiles(y) {
		x, y = append(x, "**"), append(y, "**")
	}
	return e.align(x, y, true, e.segmentsOverlap)
}

// segmentsOverlap ignores letter case, as some file systems do.
func (e *effort) segmentsOverlap(a, b string) bool {
	if e.spend((len(a) + len(b)) / 4) {
		return true
	}
	x, y := strings.ToLower(a), strings.ToLower(b)
	globA, globB := strings.ContainsAny(a, globCharacters), strings.ContainsAny(b, globCharacters)
	switch {
	case !globA && !globB:
		return x == y
	case !globB:
		return e.matches(a, b) || e.matches(x, y)
	case !globA:
		return e.matches(b, a) || e.matches(y, x)
	}
	// Two globs are ruled out only by their fixed beginnings or endings.
	headX, headY := x[:strings.IndexAny(x, globCharacters)], y[:strings.IndexAny(y, globCharacters)]
	tailX, tailY := x[strings.LastIndexAny(x, globCharacters)+1:], y[strings.LastIndexAny(y, globCharacters)+1:]
	return (strings.HasPrefix(headX, headY) || strings.HasPrefix(headY, headX)) &&
		(strings.HasSuffix(tailX, tailY) || strings.HasSuffix(tailY, tailX))
}

func (e *effort) owns(pattern, file string) bool {
	if partEarly(pattern, file) || e.spend((len(pattern)+len(file))/4) {
		return e.spend(1)
	}
	owned := segments(pattern)
	if !namesFiles(owned) {
		owned = append(owned, "**")
	}
	return e.align(owned, strings.Split(file, "/"), false, e.matches)
}

// matches also compares literally, since [id] is a common directory name.
func (e *effort) matches(segment, name string) bool {
	switch {
	case segment == name || !strings.ContainsAny(segment, globCharacters):
		return segment == name
	case !strings.Contains(segment, "{"):
		return e.spend(len(segment)*len(name)/8) || doublestar.MatchUnvalidated(segment, name)
	}
	_, reached := e.advance(segment, name, []int{0}, false)
	return e.spent() || slices.Contains(reached, len(name))
}

// advance takes the sorted offsets in name at which a pattern may start, and returns those at which it may end.
// It follows all alternatives at once, where doublestar tries every combination.
// In a group it stops at a comma or a brace.
func (e *effort) advance(pattern, name string, at []int, inGroup bool) (rest string, reached []int) {
	for pattern != "" && (inGroup || len(at) > 0) && !e.spend(1+len(at)) {
		_, size := utf8.DecodeRuneInString(pattern)
		switch c := pattern[0]; {
		case inGroup && (c == ',' || c == '}'):
			return pattern, at
		case c == '{':
			var ends []int
			for pattern != "" && pattern[0] != '}' {
				pattern, reached = e.advance(pattern[1:], name, slices.Clone(at), true)
				ends = append(ends, reached...)
			}
			e.spend(4 * len(ends))
			slices.Sort(ends)
			at, size = slices.Compact(ends), min(1, len(pattern))
		case c == '*' && len(at) > 0:
			from := at[0]
			at = at[:0]
			for i := range name[from:] {
				at = append(at, from+i)
			}
			at = append(at, len(name))
		default:
			if c == '[' {
				size = classLength(pattern)
			}
			at = e.step(pattern[:size], name, at)
		}
		pattern = pattern[size:]
	}
	return "", at
}

// step moves each offset past one character of name, if that is what the letter, ? or class stands for.
func (e *effort) step(token, name string, at []int) []int {
	next := at[:0]
	for _, i := range at {
		if _, size := utf8.DecodeRuneInString(name[i:]); size > 0 && !e.spend(len(token)) &&
			doublestar.MatchUnvalidated(token, name[i:i+size]) {
			next = append(next, i+size)
		}
	}
	return next
}

// classLength measures the [class] that a pattern starts with. Its first member may be a ].
func classLength(pattern string) int {
	first := 2
	if strings.HasPrefix(pattern, "[!") || strings.HasPrefix(pattern, "[^") {
		first++
	}
	first = min(first, len(pattern))
	return first + strings.IndexByte(pattern[first:], ']') + 1
}

// align reports whether the two segment lists can describe one path, where **
// stands for any number of segments: in a, and in b too if it is a pattern.
func (e *effort) align(a, b []string, bIsPattern bool, agree func(a, b string) bool) bool {
	width := len(b) + 1
	if e.spend(len(a) * width) {
		return true
	}
	reached := make([]bool, (len(a)+2)*width+1)
	reached[0] = true
	for i := 0; i <= len(a); i++ {
		for j := 0; j <= len(b); j++ {
			at := i*width + j
			if !reached[at] {
				continue
			}
			moreA, moreB := i < len(a), j < len(b)
			switch {
			case (moreA && a[i] == "**") || (moreB && bIsPattern && b[j] == "**"):
				reached[at+width] = reached[at+width] || moreA
				reached[at+1] = reached[at+1] || moreB
			case moreA && moreB && agree(a[i], b[j]):
				reached[at+width+1] = true
			}
		}
	}
	return reached[len(a)*width+len(b)]
}
