package gate

import (
	"fmt"
	"strings"

	"acop/internal/ui"
)

// Render writes the result for people.
func (r *Result) Render(pg *ui.Page) {
	verdict := "The gate is open"
	if r.Head != "" {
		verdict += fmt.Sprintf(": %.12s..%.12s holds what was accepted, and nothing else", r.Base, r.Head)
	}
	pg.Done(ui.Plain(verdict))
	for _, item := range r.Items {
		pg.Bullet(ui.Joined("  ", ui.Strong(item.ID), ui.Plain(item.Title),
			ui.Faint("by "+item.Worker+", accepted by "+item.AcceptedBy)))
	}
	if len(r.Exempt) > 0 {
		pg.Bullet(ui.Faint("exempt: "), ui.Commas(r.Exempt))
	}
	pg.BoardKind(r.Board)
}

// Render writes the result for people.
func (r *ConsumeResult) Render(pg *ui.Page) {
	if len(r.Consumed) == 0 {
		pg.Done(ui.Plain(fmt.Sprintf("Nothing to consume in %.12s", r.Head)))
	} else {
		pg.Done(ui.Plain("Consumed "), ui.Commas(r.Consumed))
	}
	pg.Reasons(r.Skipped)
}

// Markdown returns the verdict for a CI job's summary.
func (r *Result) Markdown() string {
	var out strings.Builder
	out.WriteString("### acop gate: open\n\n" + ui.MarkdownRow("Item", "Title", "Worker",
		"Accepted by") + "| --- | --- | --- | --- |\n")
	for _, item := range r.Items {
		out.WriteString(ui.MarkdownRow(item.ID, item.Title, item.Worker, item.AcceptedBy))
	}
	fmt.Fprintf(&out, "\nExempt files changed: %d. %s\n", len(r.Exempt), ui.BoardKind(r.Board))
	return out.String()
}
