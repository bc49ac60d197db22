package web

import (
	"context"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"acop/internal/secret"
	"acop/internal/text"
	"acop/internal/transcript"
	"acop/lease"
)

// extent bounds the end of a transcript: the bytes that are read, and the lines and their length that are shown.
type extent struct {
	bytes        int64
	lines, width int
}

var (
	// glimpse is for each job of the fleet, and longRead for one item.
	glimpse  = extent{bytes: 48 << 10, lines: 30, width: longestLine}
	longRead = extent{bytes: 256 << 10, lines: 500, width: 2000}
)

// transcriptPart is the end of a transcript.
type transcriptPart struct {
	Lines []transcriptLine
	// Cut says that there are earlier lines, and Withheld that the caller may see none.
	Cut, Withheld bool
	// Failure says why it could not be read. The rest of the page does not depend on it.
	Failure string
}

type transcriptLine struct {
	At         time.Time
	Type, Text string
}

// transcripts returns those of the clone that serves the pages, or nil outside one.
func (s *Site) transcripts(ctx context.Context) (*transcript.Store, error) {
	if known := s.local.Load(); known != nil || s.board.Here() == nil {
		return known, nil
	}
	store, err := transcript.Of(ctx, s.board.Here())
	s.local.Store(store)
	return store, err
}

// transcriptOf returns nil if this clone has nothing of these rounds.
// A transcript holds whatever an agent has read on this machine, so a server shows it to leads alone.
func (v *visit) transcriptOf(local *transcript.Store, rounds []string, bound extent) *transcriptPart {
	if local == nil {
		return nil
	}
	events, cut, err := local.Tail(rounds, bound.bytes)
	switch {
	case err == nil && len(events) == 0:
		return nil
	case !v.local && !v.session.has(lease.RoleLead):
		return &transcriptPart{Withheld: true}
	case err != nil:
		return &transcriptPart{Failure: err.Error()}
	}
	var lines []transcriptLine
	for _, event := range events {
		if said := event.String(); said != "" {
			lines = append(lines, transcriptLine{At: event.At.UTC(), Type: event.Type, Text: said})
		}
	}
	part := &transcriptPart{Lines: lines[max(0, len(lines)-bound.lines):], Cut: cut || len(lines) > bound.lines}
	for i, line := range part.Lines {
		// Colours may have split a secret, and hidden it from the first masking.
		plain := secret.Redact(ansi.Strip(strings.ToValidUTF8(line.Text, "\ufffd")))
		part.Lines[i].Text = text.Block(text.Shorten(plain, bound.width))
	}
	return part
}
