package ui

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// Tone is what a piece of text means, which decides how it looks.
type Tone int

// The tones.
const (
	TonePlain Tone = iota
	ToneFaint
	toneStrong
	ToneGood
	ToneActive
	ToneReview
	ToneWarning
	ToneBad
	ToneCommand
	toneCount
)

type palette [toneCount]lipgloss.Style

// newPalette uses the basic ANSI colours, which the user's theme has already
// matched to its background. It returns nil if the terminal cannot show them.
func newPalette(w io.Writer) *palette {
	// A Windows console takes escape codes only on request. Elsewhere this does nothing.
	if _, err := termenv.EnableVirtualTerminalProcessing(termenv.NewOutput(w,
		termenv.WithProfile(termenv.ANSI))); err != nil {
		return nil
	}
	renderer := lipgloss.NewRenderer(w)
	renderer.SetColorProfile(termenv.ANSI)
	base := renderer.NewStyle()
	colour := func(c termenv.ANSIColor) lipgloss.Style { return base.Foreground(lipgloss.ANSIColor(c)) }
	return &palette{
		TonePlain:   base,
		ToneFaint:   base.Faint(true),
		toneStrong:  base.Bold(true),
		ToneGood:    colour(termenv.ANSIGreen),
		ToneActive:  colour(termenv.ANSICyan),
		ToneReview:  colour(termenv.ANSIMagenta),
		ToneWarning: colour(termenv.ANSIYellow),
		ToneBad:     colour(termenv.ANSIRed),
		ToneCommand: colour(termenv.ANSICyan),
	}
}

func (p *palette) paint(ph Phrase) string {
	var out strings.Builder
	for _, s := range ph {
		if p == nil || s.tone == TonePlain || s.text == "" {
			out.WriteString(s.text)
		} else {
			out.WriteString(p[s.tone].Render(s.text))
		}
	}
	return out.String()
}
