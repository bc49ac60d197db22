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

// diffView is as much of a change as fits on a page.
type diffView struct {
	Files        []diffFile
	FilesLeftOut int
	// Partial says that some of the text is not on the page.
	Partial bool
}

type diffFile struct {
	look.File
	// Notes are git's lines about the file itself, such as a new mode.
	Notes                             []string
	Lines                             []diffLine
	Binary, TooLarge, Folded, Outside bool
}

type diffLine struct {
	// Kind is a CSS class: added, removed, same or hunk.
	Kind, Sign string
	// Old and New are zero on the side that lacks the line.
	Old, New int
	Spans    []codeSpan
}

// diffExcerpt keeps as much of a patch as fits on a page.
type diffExcerpt struct {
	sections    []look.Section
	lines, size int
}

// add passes over a file that does not fit, so that one large file hides no other.
func (e *diffExcerpt) add(section look.Section) {
	if len(e.sections) == diffFilesShown {
		return
	}
	lines := e.lines + strings.Count(section.Text, "\n")
	size := e.size + len(section.Text)
	if section.Binary || lines > diffLinesShown || size > diffBytesShown {
		section.Text = ""
	} else {
		e.lines, e.size = lines, size
	}
	e.sections = append(e.sections, section)
}

func (e *diffExcerpt) layOut(files []look.File, outside []string) diffView {
	shown := len(e.sections)
	view := diffView{FilesLeftOut: len(files) - shown, Partial: shown < len(files)}
	for i, section := range e.sections {
		file := diffFile{File: files[i]}
		file.Outside = slices.Contains(outside, file.Path) || slices.Contains(outside, file.From)
		switch {
		case section.Binary:
			file.Binary = true
		case section.Text == "":
			file.TooLarge, view.Partial = true, true
		default:
			file.read(section.Text)
		}
		file.Folded = file.Binary || file.TooLarge || len(file.Lines) > foldAbove
		view.Files = append(view.Files, file)
	}
	return view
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
	var oldAt, newAt int
	ranges := strings.Fields(hunk[0])
	_, _ = fmt.Sscanf(ranges[1], "-%d", &oldAt)
	_, _ = fmt.Sscanf(ranges[2], "+%d", &newAt)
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
