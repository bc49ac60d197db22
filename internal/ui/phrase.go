package ui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/rivo/uniseg"

	"acop/internal/text"
)

// Phrase is one line of text in several tones. Views build phrases with the
// functions below and never from spans, so that all text is escaped.
type Phrase []span

type span struct {
	text string
	tone Tone
}

// Toned is escaped text in a tone.
func Toned(t Tone, s string) Phrase {
	if s == "" {
		return nil
	}
	return Phrase{{text.Line(s), t}}
}

// Plain is ordinary text.
func Plain(s string) Phrase { return Toned(TonePlain, s) }

// Faint is text of lesser weight.
func Faint(s string) Phrase { return Toned(ToneFaint, s) }

// Strong is text that stands out.
func Strong(s string) Phrase { return Toned(toneStrong, s) }

// Spaces is n spaces.
func Spaces(n int) Phrase { return Plain(strings.Repeat(" ", max(n, 0))) }

// Command is an acop command line, quoted so that it can be pasted into a shell.
func Command(args ...string) Phrase {
	line := "acop"
	for _, arg := range args {
		line += " " + text.ShellWord(arg)
	}
	return Toned(ToneCommand, line)
}

// Concat puts phrases one after another.
func Concat(parts ...Phrase) Phrase { return slices.Concat(parts...) }

// Joined puts a separator between the parts that are not empty.
func Joined(separator string, parts ...Phrase) Phrase {
	var out Phrase
	for _, part := range parts {
		if len(out) > 0 && len(part) > 0 {
			out = append(out, Plain(separator)...)
		}
		out = append(out, part...)
	}
	return out
}

// Labelled puts a faint label before a value, unless the value is empty.
func Labelled(label string, value Phrase) Phrase {
	if len(value) == 0 {
		return nil
	}
	return Concat(Faint(label+" "), value)
}

// Commas lists words.
func Commas[T ~string](words []T) Phrase {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return Plain(strings.Join(texts, ", "))
}

// Width counts terminal cells.
func (ph Phrase) Width() int {
	total := 0
	for _, s := range ph {
		total += lipgloss.Width(s.text)
	}
	return total
}

// Padded adds spaces up to a width.
func (ph Phrase) Padded(width int) Phrase { return Concat(ph, Spaces(width-ph.Width())) }

// Cut shortens the phrase to a width, ending it with an ellipsis if it was longer.
func (ph Phrase) Cut(width int) Phrase {
	if ph.Width() <= width {
		return ph
	}
	var out Phrase
	for _, s := range ph {
		head, rest := splitAtWidth(s.text, width-1)
		if rest != "" {
			return append(out, span{strings.TrimRight(head, " ") + "…", s.tone})
		}
		out = append(out, s)
		width -= lipgloss.Width(head)
	}
	return out
}

// splitAtWidth splits s after the last whole character that fits.
func splitAtWidth(s string, width int) (head, rest string) {
	for rest = s; rest != ""; {
		_, after, cells, _ := uniseg.FirstGraphemeClusterInString(rest, -1)
		width -= cells
		if width < 0 {
			break
		}
		rest = after
	}
	return s[:len(s)-len(rest)], rest
}
