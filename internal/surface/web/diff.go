package web

import (
	"fmt"
	"slices"
	"strings"

	"acop/internal/checkout/look"
	"acop/internal/text"
)

const (
	diffFilesShown = 300
	// A file with more lines starts folded.
	foldAbove       = 400
	diffLinesShown  = 5000
	diffBytesShown  = 256 << 10
	longestCodeLine = 1000
)

// diffView is one page of a change's files.
type diffView struct {
	Files []diffFile
	// Apart counts those whose text is only on a page of its own.
	Apart int
}

type diffFile struct {
	look.File
	// Notes are git's lines about the file itself, such as a new mode.
	Notes                                    []string
	Lines                                    []diffLine
	Binary, Generated, Large, Apart, Outside bool
}

// Folded reports whether the file starts closed.
func (f diffFile) Folded() bool { return f.Binary || f.Generated || f.Large }

// Name spells out whatever could make one path look like another.
func (f diffFile) Name() string {
	if f.From != "" {
		return text.Line(f.From) + " → " + text.Line(f.Path)
	}
	return text.Line(f.Path)
}

type diffLine struct {
	// Kind is a CSS class: added, removed, same or hunk.
	Kind, Sign string
	// Old and New are zero on the side that lacks the line.
	Old, New int
	Spans    []codeSpan
}

// diffExcerpt keeps as much of a patch as fits on a page, from the file with the index first.
type diffExcerpt struct {
	first, seen int
	sections    []excerpted
	lines, size int
}

type excerpted struct {
	look.Section
	lines     int
	generated bool
}

// add makes room by dropping the text of generated files and then of the largest, so that they hide no other.
func (e *diffExcerpt) add(section look.Section) {
	e.seen++
	if e.seen <= e.first || len(e.sections) == diffFilesShown {
		return
	}
	if section.Binary {
		section.Text = ""
	}
	added := excerpted{section, strings.Count(section.Text, "\n"), isGenerated(section.Path, section.Text)}
	e.sections = append(e.sections, added)
	e.lines, e.size = e.lines+added.lines, e.size+len(added.Text)
	for e.lines > diffLinesShown || e.size > diffBytesShown {
		dropped := e.mostDispensable()
		e.lines, e.size = e.lines-dropped.lines, e.size-len(dropped.Text)
		dropped.Text = ""
	}
}

func (e *diffExcerpt) mostDispensable() (found *excerpted) {
	share := func(s *excerpted) float64 {
		return max(float64(s.lines)/diffLinesShown, float64(len(s.Text))/diffBytesShown)
	}
	for i := range e.sections {
		switch s := &e.sections[i]; {
		case s.Text == "":
		case found == nil, s.generated && !found.generated:
			found = s
		case s.generated == found.generated && share(s) >= share(found):
			found = s
		}
	}
	return found
}

func (e *diffExcerpt) layOut(files []look.File, outside []string) (view diffView) {
	for i, section := range e.sections {
		file := diffFile{File: files[e.first+i], Binary: section.Binary, Generated: section.generated}
		file.Outside = slices.Contains(outside, file.Path) || slices.Contains(outside, file.From)
		file.read(section.Text)
		if file.Apart = section.Text == ""; file.Apart && !file.Binary {
			view.Apart++
		}
		// A file that was dropped only to make room is not large.
		tooLong := file.Apart && section.lines == 0 && !file.Binary
		file.Large = tooLong || section.lines > foldAbove
		view.Files = append(view.Files, file)
	}
	return view
}

// hunkStart returns the numbers of a hunk's first lines, from the header that git wrote.
func hunkStart(header string) (oldAt, newAt int) {
	ranges := strings.Fields(header)
	_, _ = fmt.Sscanf(ranges[1], "-%d", &oldAt)
	_, _ = fmt.Sscanf(ranges[2], "+%d", &newAt)
	return oldAt, newAt
}

func (f *diffFile) read(patch string) {
	var hunk []string
	for line := range strings.Lines(patch) {
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, "diff --git "):
			f.addHunk(hunk)
			hunk = nil
		case strings.HasPrefix(line, "@@"):
			f.addHunk(hunk)
			hunk = []string{line}
		case hunk != nil:
			hunk = append(hunk, line)
		case strings.Contains(line, " mode ") && !strings.ContainsAny(line[:1], "+-r"):
			f.Notes = append(f.Notes, line)
		}
	}
	f.addHunk(hunk)
}

// addHunk colours the old and the new text apart, so that a comment that one opens does not run into the other.
func (f *diffFile) addHunk(hunk []string) {
	if hunk == nil {
		return
	}
	oldAt, newAt := hunkStart(hunk[0])
	side := func(without string) [][]codeSpan {
		var lines []string
		file := f.Path
		for _, line := range hunk[1:] {
			if !strings.HasPrefix(line, without) && !strings.HasPrefix(line, `\`) {
				lines = append(lines, visibleCode(line[min(1, len(line)):]))
			}
			// Such a line is generated, and not worth the time that colouring takes.
			if len(line) > longestCodeLine {
				file = ""
			}
		}
		return highlight(file, lines)
	}
	before, after := side("+"), side("-")
	for _, line := range hunk {
		row := diffLine{Kind: "same", Sign: line[:min(1, len(line))]}
		switch row.Sign {
		case "@", `\`:
			f.Lines = append(f.Lines, diffLine{Kind: "hunk", Spans: []codeSpan{{Text: visibleCode(line)}}})
			continue
		case "+":
			row.Kind = "added"
		case "-":
			row.Kind = "removed"
		}
		if row.Sign != "+" {
			row.Old, row.Spans, before, oldAt = oldAt, before[0], before[1:], oldAt+1
		}
		if row.Sign != "-" {
			row.New, row.Spans, after, newAt = newAt, after[0], after[1:], newAt+1
		}
		f.Lines = append(f.Lines, row)
	}
}

// visibleCode spells out the characters that could hide or reorder code. It keeps tabs, and drops the CR of a CRLF.
func visibleCode(line string) string {
	pieces := strings.Split(strings.TrimSuffix(line, "\r"), "\t")
	for i, piece := range pieces {
		pieces[i] = text.Line(strings.ToValidUTF8(strings.ReplaceAll(piece, "\r", `\r`), "\uFFFD"))
	}
	return strings.Join(pieces, "\t")
}
