package look

import (
	"bytes"
	"strings"
)

// Section is the part of a patch that is about one file.
type Section struct {
	Path string
	// Text is empty if it is longer than the reader wanted.
	Text           string
	Added, Removed int
	// Binary is set if it has a zero byte.
	Binary bool
}

const fileHeader = "diff --git "

// longestHeader is far beyond two quoted paths. Of a longer line, only this much is looked at.
const longestHeader = 1 << 20

// splitter is a writer that splits a patch by file, and holds no more than limit bytes of one.
// It counts lines itself, because git's own count obeys attributes.
type splitter struct {
	limit int
	visit func(Section)
	// tap, if set, sees all the text of a section before it is visited.
	tap func([]byte)

	// line is the start of the line that is being written. Once it has been looked at, the rest passes through.
	line      []byte
	inTheRest bool

	header  string
	section Section
	text    strings.Builder
	size    int
	inHunk  bool
}

func (s *splitter) Write(patch []byte) (int, error) {
	for piece := range bytes.Lines(patch) {
		endsLine := piece[len(piece)-1] == '\n'
		if s.inTheRest {
			s.add(piece)
			s.inTheRest = !endsLine
			continue
		}
		s.line = append(s.line, piece...)
		if endsLine || len(s.line) > longestHeader {
			s.takeLine()
			s.inTheRest = !endsLine
		}
	}
	return len(patch), nil
}

func (s *splitter) takeLine() {
	switch {
	case bytes.HasPrefix(s.line, []byte(fileHeader)):
		s.inHunk = false
		// A file that changes its type has the same header twice.
		if string(s.line) != s.header {
			s.endSection()
			s.header = string(s.line)
		}
	case s.line[0] == '@':
		s.inHunk = true
	case s.inHunk && s.line[0] == '+':
		s.section.Added++
	case s.inHunk && s.line[0] == '-':
		s.section.Removed++
	}
	s.add(s.line)
	s.line = s.line[:0]
}

func (s *splitter) add(text []byte) {
	if s.tap != nil {
		s.tap(text)
	}
	s.size += len(text)
	if bytes.IndexByte(text, 0) >= 0 {
		s.section.Binary = true
	}
	if s.size <= s.limit {
		s.text.Write(text)
	}
}

func (s *splitter) endSection() {
	if s.size == 0 {
		return
	}
	if s.size <= s.limit {
		s.section.Text = s.text.String()
	}
	s.visit(s.section)
	s.section = Section{}
	s.text.Reset()
	s.size = 0
}

// finish visits the last section.
func (s *splitter) finish() {
	if len(s.line) > 0 {
		s.takeLine()
	}
	s.endSection()
}
