package render

import (
	"io"
	"strings"

	"acop/internal/ui"
	"acop/verbs"
)

// Line prints one line of news, above any progress line.
func (p *Printer) Line(label, line string) {
	pg := p.newPage()
	pg.Line(ui.Faint(label+" | "), ui.Plain(line))
	p.lines.Lock()
	defer p.lines.Unlock()
	p.mu.Lock()
	progress := p.progress
	p.mu.Unlock()
	_ = p.print(pg)
	p.Progress(progress)
}

// Follow returns a function that shows one status after another: in place on a
// terminal, and elsewhere whenever it has changed.
func (p *Printer) Follow() func(*verbs.StatusResult) error {
	var shown string
	return func(r *verbs.StatusResult) error {
		pg := p.newPage()
		pg.status(r)
		if r.Stale {
			pg.Say(ui.Toned(ui.ToneWarning, "The owner is out of reach; this is the last state seen."))
		}
		view, between := pg.String(), strings.Repeat("\n", min(len(shown), 1))
		if view == shown {
			return nil
		}
		shown = view
		if p.screen.Styled() {
			between = "\x1b[H\x1b[2J"
		}
		_, err := io.WriteString(p.out, between+view)
		return err
	}
}
