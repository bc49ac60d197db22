package ui

import (
	"bufio"
	"fmt"
	"strings"
	"unicode"

	"acop/internal/text"
)

// Printf leaves any error for Flush to report.
func Printf(out *bufio.Writer, format string, args ...any) { _, _ = fmt.Fprintf(out, format, args...) }

// Fill is the colour of a tone in a diagram.
func Fill(t Tone) string {
	switch t {
	case ToneGood:
		return "#d3f9d8"
	case ToneActive:
		return "#c5f6fa"
	case ToneReview:
		return "#f3d9fa"
	case ToneWarning:
		return "#fff3bf"
	case ToneBad:
		return "#ffe3e3"
	default:
		return "#e9ecef"
	}
}

// MermaidText turns all but harmless punctuation into entities: a label is
// otherwise read as HTML, Markdown, maths or a directive.
func MermaidText(s string) string {
	var out strings.Builder
	for _, r := range text.Line(s) {
		if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -.,/()'?", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}

// MarkdownRow escapes what could make a cell a link, an image, HTML or another cell.
func MarkdownRow(cells ...string) string {
	var row strings.Builder
	for _, cell := range cells {
		row.WriteString("| ")
		for _, r := range text.Line(cell) {
			switch {
			case r == '<':
				row.WriteString("&lt;")
			case strings.ContainsRune("\\`*_[]>|&~$!#@", r):
				row.WriteString(`\` + string(r))
			default:
				row.WriteRune(r)
			}
		}
		row.WriteString(" ")
	}
	return row.String() + "|\n"
}
