package deliver

import (
	"fmt"
	"strings"

	"acop/internal/ui"
)

// Render writes the result for people.
func (r *Result) Render(pg *ui.Page) {
	if len(r.Landed) > 0 {
		pg.Done(ui.Plain("Landed "), ui.Commas(r.Landed))
		runs := ui.Counted(r.CheckRuns, "run")
		pg.Bullet(ui.Faint(fmt.Sprintf("%s is at %.12s, after %s of the checks", r.Branch, r.Head, runs)))
	} else if len(r.Returned)+len(r.Waiting) == 0 && !r.failed {
		pg.Done(ui.Plain("Nothing to land"))
	}
	for _, note := range r.Notes {
		pg.Bullet(ui.Plain(note))
	}
	for _, returned := range r.Returned {
		lines := strings.Split(returned.Reason, "\n")
		pg.Bullet(ui.Toned(ui.ToneBad, "returned "), ui.Strong(returned.ID), ui.Plain(": "+lines[0]))
		for _, line := range lines[1:] {
			pg.Line(ui.Spaces(4), ui.Faint(line))
		}
	}
	for _, waiting := range r.Waiting {
		pg.Bullet(ui.Strong(waiting.ID), ui.Toned(ui.ToneWarning, " waits"), ui.Plain(": "+waiting.Reason))
	}
}
