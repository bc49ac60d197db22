package render

import (
	"strings"

	"acop/internal/engine"
	"acop/internal/ui"
	"acop/lease"
)

// Error prints a failure: its message and code, each reason, and what to try next.
func (p *Printer) Error(failure *lease.Error) {
	pg := p.newPage()
	message := strings.TrimSpace(failure.Message)
	if expiry := failure.Details.ExpiresAt; pg.Terminal() && !expiry.IsZero() {
		message = strings.Replace(message, "until "+ui.ExactTime(expiry), "for another "+ui.Roughly(expiry.Sub(pg.Now)),
			1)
	}
	lead := ui.Toned(ui.ToneBad, "error: ")
	first, rest, _ := strings.Cut(message, "\n")
	pg.Hang(lead, ui.Concat(ui.Plain(strings.TrimSuffix(first, "\r")), ui.Faint(" ["+string(failure.Code)+"]")))
	pg.Block(ui.Spaces(lead.Width()), ui.TonePlain, rest)
	pg.Reasons(failure.Details.Reasons)
	if reasons := failure.Details.Reasons; len(reasons) == 0 || reasons[0].Hint != failure.Details.Hint {
		pg.Hint(nil, failure.Details.Hint)
	}
	pg.BoardKind(failure.Details.Board)
	// There is nowhere left to report a failure to print one.
	_ = p.print(pg)
}

// Warnings prints a reply's warnings, and says so if the reply is stale.
func (p *Printer) Warnings(reply *engine.Reply) {
	pg := p.newPage()
	lead := ui.Toned(ui.ToneWarning, "warning: ")
	for _, warning := range reply.Warnings {
		pg.Block(lead, ui.TonePlain, warning)
	}
	if reply.Stale {
		notice := "this may be stale: it is the board as last seen"
		if age := reply.StaleAgeSeconds; age != nil && pg.Terminal() {
			notice += " " + ui.Roughly(ui.Seconds(*age)) + " ago"
		} else if age != nil {
			notice += " " + ui.Exactly(ui.Seconds(*age)) + " ago"
		}
		pg.Hang(lead, ui.Plain(notice))
	}
	_ = p.print(pg)
}
