// Package render turns the results of verbs into text for people.
//
// Start with [New]. On a terminal the text is styled, fitted to the width, and
// gives times relative to now. Anywhere else it is plain, never cut, and gives
// exact times. Programs should read JSON instead: this layout may change.
package render

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/charmbracelet/x/term"

	"acop/internal/engine"
	"acop/internal/ui"
	"acop/verbs"
)

// Printer writes to one stream. It is safe for concurrent use.
type Printer struct {
	out    io.Writer
	now    func() time.Time
	screen ui.Screen

	// lines keeps a Line together with the progress line that follows it.
	lines         sync.Mutex
	mu            sync.Mutex
	progress      string
	progressWidth int
}

// New returns a printer for w. It honours COLUMNS, NO_COLOR and TERM=dumb.
// A nil now means the system's clock.
func New(w io.Writer, now func() time.Time) *Printer {
	if now == nil {
		now = time.Now
	}
	p := &Printer{out: w, now: now}
	if file, ok := w.(interface{ Fd() uintptr }); ok && term.IsTerminal(file.Fd()) {
		// A terminal that does not know its size gets the default width.
		columns, _, _ := term.GetSize(file.Fd())
		p.screen = ui.TerminalScreen(w, columns)
	}
	return p
}

// Terminal reports whether the text is styled for a terminal.
func (p *Printer) Terminal() bool { return p.newPage().Terminal() }

// Result prints the result of the named command, such as "renew".
// Results from outside the core carry their own text, and need no case here.
func (p *Printer) Result(verb string, result engine.Result) error {
	pg := p.newPage()
	switch r := result.(type) {
	case *verbs.StatusResult:
		pg.status(r)
	case *verbs.ListResult:
		pg.list(r)
	case *verbs.ShowResult:
		pg.show(r)
	case *verbs.NotesResult:
		pg.notes(r)
	case *verbs.LogResult:
		pg.log(r)
	case *verbs.GraphResult:
		pg.graph(r)
	case *verbs.ConfigResult:
		pg.config(r)
	case *verbs.ClaimResult:
		pg.claim(verb, r)
	case *verbs.ItemResult:
		pg.item(verb, r)
	case *verbs.ImportResult:
		pg.imported(r)
	case *verbs.QuestionResult:
		pg.question(verb, r)
	case *verbs.PostResult:
		pg.posted(r)
	case *verbs.AcceptResult:
		pg.accepted(r)
	case *verbs.ReviewResult:
		pg.reviewLease(r)
	case *verbs.SupersedeResult:
		pg.superseded(verb, r)
	case ui.View:
		r.Render(pg.Page)
	default:
		return fmt.Errorf("render: no view for %T", result)
	}
	return p.print(pg)
}

// Report prints what an import mapped or left out. It prints nothing for nil.
func (p *Printer) Report(report ui.View) error {
	pg := p.newPage()
	if report != nil {
		report.Render(pg.Page)
	}
	return p.print(pg)
}

// page adds the views of the core's results.
type page struct{ *ui.Page }

func (p *Printer) newPage() page { return page{p.screen.NewPage(p.now())} }

func (p *Printer) print(pg page) error {
	if pg.String() == "" {
		return nil
	}
	p.Progress("")
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err := io.WriteString(p.out, pg.String())
	return err
}
