package checkout

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"acop/internal/git"
	"acop/internal/lazy"
)

// hunk replaces the lines of a text from one index up to another.
type hunk struct {
	from, to int
	lines    []string
}

func linesOf(text string) []string { return slices.Collect(strings.Lines(text)) }

// blob is a version of a file.
type blob struct{ id, text string }

func readBlob(ctx context.Context, repo *git.Repo, id string) (blob, error) {
	content, err := repo.Blob(ctx, id)
	return blob{id, string(content)}, err
}

var hunkHeader = lazy.Regexp(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// hunksBetween returns what turns one version into another, in order.
func hunksBetween(ctx context.Context, repo *git.Repo, from, to blob) ([]hunk, error) {
	patch, err := repo.DiffBlobs(ctx, from.id, to.id)
	if err != nil {
		return nil, err
	}
	lines := linesOf(to.text)
	var hunks []hunk
	for _, header := range hunkHeader().FindAllStringSubmatch(patch, -1) {
		var h hunk
		h.from, h.to = lineRange(header[1], header[2])
		first, end := lineRange(header[3], header[4])
		h.lines = lines[first:end]
		hunks = append(hunks, h)
	}
	return hunks, nil
}

// lineRange reads one side of a hunk's header. The pattern has let only digits through.
func lineRange(start, count string) (from, to int) {
	from, _ = strconv.Atoi(start)
	length, _ := strconv.Atoi(count)
	switch count {
	case "0":
		return from, from
	case "":
		length = 1
	}
	return from - 1, from - 1 + length
}

// unmerge is a three-way merge of the work with the undoing of an edit, both given as hunks of the edit's result.
// Unlike git's, it takes changes to neighbouring lines for no conflict: set-up mostly appends, and so does work.
func unmerge(e edit, undo, work []hunk) (merged string, clean bool) {
	hunks := slices.Clone(work)
	for _, u := range undo {
		needed := true
		for _, w := range work {
			overlaps := w.from < u.to && u.from < w.to
			covers := w.from <= u.from && u.to <= w.to
			text := strings.Join(w.lines, "")
			restores := strings.Contains("\n"+text, "\n"+strings.Join(u.lines, ""))
			switch {
			case covers && restores && !e.showsIn(text):
				needed = false // The work has undone it already.
			case overlaps:
				return "", false
			}
		}
		if needed {
			hunks = append(hunks, u)
		}
	}
	slices.SortStableFunc(hunks, func(a, b hunk) int { return a.from + a.to - b.from - b.to })
	base, done := linesOf(e.after.text), 0
	var lines []string
	for _, h := range hunks {
		lines = append(append(lines, base[done:h.from]...), h.lines...)
		done = h.to
	}
	lines = append(lines, base[done:]...)
	for i := range len(lines) - 1 {
		// What was a last line may be one no longer.
		lines[i] = strings.TrimSuffix(lines[i], "\n") + "\n"
	}
	return strings.Join(lines, ""), true
}

// edit is what one run of set-up did to a file.
type edit struct {
	before, after blob
	// words and lines are those that it brought in. Shorter words are found in any text.
	words, lines []string
}

var longWord = lazy.Regexp(`[\pL\pN_-]{4,}`)

func newEdit(before, after blob) edit {
	e := edit{before: before, after: after}
	had := map[string]bool{}
	for _, word := range longWord().FindAllString(before.text, -1) {
		had[word] = true
	}
	for line := range strings.Lines(after.text) {
		words := slices.DeleteFunc(longWord().FindAllString(line, -1), func(word string) bool { return had[word] })
		if len(words) > 0 {
			e.words, e.lines = append(e.words, words...), append(e.lines, strings.TrimSpace(line))
		}
	}
	return e
}

func (e edit) showsIn(text string) bool { return holdsAny(text, e.words) }

func holdsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
