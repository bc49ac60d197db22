package ui

import (
	"io"
	"os"
	"strconv"
	"time"
)

const (
	defaultWidth   = 80
	narrowestWidth = 20
)

// Screen is what a stream can show. The zero value is a pipe.
type Screen struct {
	Width int
	// palette is nil where escape codes are not wanted.
	palette *palette
}

// Terminal reports whether the stream is a terminal.
func (s Screen) Terminal() bool { return s.Width > 0 }

// TerminalScreen describes a terminal. It honours COLUMNS, NO_COLOR and TERM=dumb.
func TerminalScreen(w io.Writer, columns int) Screen {
	if chosen, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && chosen > 0 {
		columns = chosen
	}
	if columns <= 0 {
		columns = defaultWidth
	}
	s := Screen{Width: max(columns, narrowestWidth)}
	if os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" {
		s.palette = newPalette(w)
	}
	return s
}

// NewPage starts a page for this screen, with times relative to now.
func (s Screen) NewPage(now time.Time) *Page { return &Page{Screen: s, Now: now} }

// Styled reports whether the screen takes escape codes.
func (s Screen) Styled() bool { return s.palette != nil }

// Paint returns a phrase as the screen shows it.
func (s Screen) Paint(ph Phrase) string { return s.palette.paint(ph) }
