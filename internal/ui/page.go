// Package ui builds the text that people read in a terminal or a pipe. All text is escaped on its way in.
//
// A result that implements [View] writes itself on a [Page], and package render prints it.
package ui

import (
	"fmt"
	"strings"
	"time"

	"acop/internal/text"
)

const (
	// Indent is one step of indentation.
	Indent = 2
	// narrowestText is the least room that text is wrapped into.
	narrowestText = 8
)

// View is a result that carries its own text. A printer needs nothing more to show it.
type View interface{ Render(*Page) }

// Page collects one view's output, so that it is written in one piece.
type Page struct {
	Screen
	Now time.Time
	out strings.Builder
}

// String returns all that has been added.
func (pg *Page) String() string { return pg.out.String() }

// Line adds a line as it is.
func (pg *Page) Line(parts ...Phrase) {
	pg.out.WriteString(pg.palette.paint(Concat(parts...).trimmed()))
	pg.out.WriteByte('\n')
}

// Verbatim adds text byte for byte, for a program to read. It is not for a terminal.
func (pg *Page) Verbatim(s string) { pg.out.WriteString(s) }

// Gap adds an empty line, except at the top.
func (pg *Page) Gap() {
	if pg.out.Len() > 0 {
		pg.Line()
	}
}

// Say adds a sentence, wrapped on a terminal.
func (pg *Page) Say(parts ...Phrase) { pg.Hang(nil, Concat(parts...)) }

// Hang adds body after lead, with any further lines aligned under its start.
func (pg *Page) Hang(lead, body Phrase) {
	for _, line := range pg.wrap(body, lead.Width()) {
		pg.Line(lead, line)
		lead = Spaces(lead.Width())
	}
}

func (pg *Page) wrap(body Phrase, margin int) []Phrase {
	if !pg.Terminal() {
		return []Phrase{body}
	}
	return body.wrapped(max(pg.Width-margin, narrowestText))
}

// Block is like hang, for text that has line breaks of its own.
func (pg *Page) Block(lead Phrase, t Tone, body string) {
	for line := range strings.Lines(text.Block(strings.TrimRight(body, "\r\n"))) {
		pg.Hang(lead, Toned(t, strings.TrimSuffix(line, "\n")))
		lead = Spaces(lead.Width())
	}
}

// Section adds a heading.
func (pg *Page) Section(title string) {
	pg.Gap()
	pg.Say(Strong(title))
}

// Bullet adds a point of a list.
func (pg *Page) Bullet(parts ...Phrase) {
	pg.Hang(Concat(Spaces(Indent), Faint("- ")), Concat(parts...))
}

// Field is a named value. One without a value is left out.
type Field struct {
	name  string
	value Phrase
}

// Named makes a field.
func Named(name string, value Phrase) Field { return Field{name, value} }

// Fields adds named values, aligned.
func (pg *Page) Fields(fields ...Field) {
	nameWidth := 0
	for _, f := range fields {
		if len(f.value) > 0 {
			nameWidth = max(nameWidth, Faint(f.name).Width())
		}
	}
	for _, f := range fields {
		if len(f.value) > 0 {
			pg.Hang(Concat(Spaces(Indent), Faint(f.name).Padded(nameWidth+gutter)), f.value)
		}
	}
}

// Done reports a write that succeeded.
func (pg *Page) Done(parts ...Phrase) {
	var mark Phrase
	if pg.Terminal() {
		mark = Toned(ToneGood, "✓ ")
	}
	pg.Hang(mark, Concat(parts...))
}

// Suggest offers a command under the line before it.
func (pg *Page) Suggest(label string, cmd Phrase) {
	pg.Hang(Spaces(Indent), Labelled(label+":", cmd))
}

// More says how to get what a limit left out.
func More(count int, how Phrase) Phrase { return Labelled(fmt.Sprintf("%d more:", count), how) }

// NoLimit is the flag that lifts a limit.
func NoLimit() Phrase { return Toned(ToneCommand, "--limit 0") }

// Counted puts a number before a noun, in the plural unless it is one.
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
