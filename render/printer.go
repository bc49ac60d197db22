// Package render turns the results of verbs into text for people.
//
// Start with [New]. On a terminal the text is styled, fitted to the width, and
// gives times relative to now. Anywhere else it is plain, never cut, and gives
// exact times. Programs should read JSON instead: this layout may change.
package render

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/charmbracelet/x/term"

	"acop/internal/admin"
	"acop/internal/admin/enroll"
	"acop/internal/admin/setup"
	"acop/internal/service"
	"acop/internal/work/fleet"
	"acop/internal/work/gate"
	"acop/verbs"
)

const (
	defaultWidth   = 80
	narrowestWidth = 20
)

// Printer writes to one stream. It is safe for concurrent use.
type Printer struct {
	out io.Writer
	now func() time.Time
	screen

	// lines keeps a Line together with the progress line that follows it.
	lines         sync.Mutex
	mu            sync.Mutex
	progress      string
	progressWidth int
}

// screen is what a stream can show. The zero value is a pipe.
type screen struct {
	width int
	// palette is nil where escape codes are not wanted.
	palette *palette
}

func (s screen) terminal() bool { return s.width > 0 }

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
		p.screen = terminalScreen(w, columns)
	}
	return p
}

func terminalScreen(w io.Writer, columns int) screen {
	if chosen, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && chosen > 0 {
		columns = chosen
	}
	if columns <= 0 {
		columns = defaultWidth
	}
	s := screen{width: max(columns, narrowestWidth)}
	if os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" {
		s.palette = newPalette(w)
	}
	return s
}

// Result prints the result of the named command, such as "renew".
func (p *Printer) Result(verb string, result verbs.Result) error {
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
	case *verbs.InitResult:
		pg.initialized(r)
	case *admin.UpgradeResult:
		pg.upgraded(r)
	case *verbs.ConfigResult:
		pg.config(r)
	case *verbs.ClaimResult:
		pg.claim(verb, r)
	case *verbs.ItemResult:
		pg.item(verb, r)
	case *verbs.ImportResult:
		pg.imported(r)
	case *verbs.PostResult:
		pg.posted(r)
	case *verbs.AcceptResult:
		pg.accepted(r)
	case *verbs.SupersedeResult:
		pg.superseded(verb, r)
	case *verbs.DoctorResult:
		pg.diagnosed(r)
	case *verbs.VerifyResult:
		pg.verified(r)
	case *verbs.RecoverResult:
		pg.recovered(r)
	case *verbs.TokenResult:
		pg.tokenCreated(r)
	case *verbs.TokensResult:
		pg.tokens(r)
	case *verbs.RosterResult:
		pg.roster(r)
	case *verbs.FlowResult:
		pg.flowChanged(r)
	case *verbs.FlowsResult:
		pg.flows(r)
	case *verbs.FlowQueryResult:
		pg.flowRows(r)
	case *verbs.ComplianceResult:
		pg.recorded(r)
	case *verbs.MatrixResult:
		pg.matrix(r)
	case *enroll.Request:
		pg.decided(r)
	case *fleet.Result:
		pg.ran(r)
	case *service.Primer:
		pg.primer(r)
	case *gate.Result:
		pg.gatePassed(r)
	case *gate.ConsumeResult:
		pg.consumedMerged(r)
	case *setup.Result:
		pg.setUp(r)
	default:
		return fmt.Errorf("render: no view for %T", result)
	}
	return p.print(pg)
}

func (p *Printer) newPage() *page { return &page{screen: p.screen, now: p.now()} }

func (p *Printer) print(pg *page) error {
	if pg.out.Len() == 0 {
		return nil
	}
	p.Progress("")
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err := io.WriteString(p.out, pg.out.String())
	return err
}
