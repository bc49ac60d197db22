// Package secret keeps credentials out of messages and off the board. Nothing else masks.
package secret

import (
	"cmp"
	"slices"
	"strings"

	"acop/internal/lazy"
)

const mask = "***"

// span is the place of a secret in a text.
type span struct{ from, to int }

// Redact masks what [RedactShapes] does, and the secret values of the environment and of the files given to [Learn].
func Redact(text string) string { return cover(text, find(text, knownValues()), 0) }

// RedactShapes masks what looks like a credential, and the value in NAME=value if the name says that it is one.
// Its result is the same on every machine.
func RedactShapes(text string) string { return cover(text, find(text, nil), 0) }

var (
	colours    = lazy.Regexp(`\x1b\[[0-9;]*[A-Za-z]`)
	lineBreaks = lazy.Regexp(`[ \t]*[\r\n]\s*`)
)

// find returns the secrets of a text, also where colours or line breaks interrupt them.
func find(text string, values []string) []span {
	if !strings.Contains(text, "\x1b[") {
		return findInPlain(text, values)
	}
	return findWithout(text, colours().FindAllStringIndex(text, -1), func(plain string) []span {
		return findInPlain(plain, values)
	})
}

func findInPlain(text string, values []string) []span {
	found := slices.Concat(findShapes(text, shapes), findAssigned(text), findOptions(text), findElements(text))
	var breaks [][]int
	if strings.ContainsAny(text, "\r\n") {
		breaks = lineBreaks().FindAllStringIndex(text, -1)
	}
	return append(found, findWithout(text, breaks, func(joined string) []span {
		return append(findValues(joined, values), findShapes(joined, fixedShapes)...)
	})...)
}

// findWithout searches a text as if it lacked some parts, and returns places in the whole text.
func findWithout(text string, gaps [][]int, search func(string) []span) []span {
	if len(gaps) == 0 {
		return search(text)
	}
	var rest strings.Builder
	// Gap i was at starts[i] in the rest, and skipped[i] bytes were dropped before it.
	starts, skipped, end := make([]int, len(gaps)), make([]int, len(gaps)+1), 0
	for i, gap := range gaps {
		rest.WriteString(text[end:gap[0]])
		starts[i], skipped[i+1], end = rest.Len(), skipped[i]+gap[1]-gap[0], gap[1]
	}
	rest.WriteString(text[end:])
	original := func(at int) int {
		passed, _ := slices.BinarySearch(starts, at+1)
		return at + skipped[passed]
	}
	found := search(rest.String())
	for i, s := range found {
		found[i] = span{original(s.from), original(s.to-1) + 1}
	}
	return found
}

// cover returns the text from start on, with one mask for each run of overlapping secrets.
func cover(text string, secrets []span, start int) string {
	if len(secrets) == 0 {
		return text[start:]
	}
	slices.SortFunc(secrets, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var masked strings.Builder
	done := start
	for _, s := range secrets {
		if s.to <= done {
			continue
		}
		if s.from > done || masked.Len() == 0 {
			masked.WriteString(text[done:max(done, s.from)])
			masked.WriteString(mask)
		}
		done = s.to
	}
	return masked.String() + text[done:]
}
