package fleet

import (
	"fmt"

	"acop/internal/ui"
)

// Render writes the result for people.
func (r *Result) Render(pg *ui.Page) {
	if r.Claim != nil {
		pg.Done(ui.Plain("Completed "), ui.Strong(r.Claim.WorkItemID), ui.Plain("; it awaits review"))
		return
	}
	pg.Done(ui.Plain(fmt.Sprintf("Completed %s; %s failed", ui.Counted(len(r.Completed), "item"), ui.Counted(r.FailedRuns, "run"))))
	for _, id := range r.Waiting {
		pg.Bullet(ui.Toned(ui.ToneWarning, "waits for upstream work to land: "), ui.Command("show", id))
	}
	for _, id := range r.Asked {
		pg.Bullet(ui.Toned(ui.ToneWarning, "asked a question: "), ui.Command("show", id))
	}
	for _, id := range r.SetAside {
		pg.Bullet(ui.Toned(ui.ToneWarning, "set aside: "), ui.Command("notes", id))
	}
}
