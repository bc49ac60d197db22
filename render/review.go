package render

import (
	"acop/internal/ui"
	"acop/verbs"
)

func (pg page) reviewLease(r *verbs.ReviewResult) {
	id := r.WorkItem.ID
	if r.Review.ExpiresAt.IsZero() {
		pg.Done(ui.Plain("Released the review of "), ui.Strong(id))
		return
	}
	pg.Done(ui.Plain("You hold the review of "), ui.Strong(id), ui.Plain(", "+pg.Until(r.Review.ExpiresAt)))
	pg.Suggest("Read the task", ui.Command("show", id))
	if r.Completion.Change != nil {
		pg.Suggest("Read the change", ui.Command("diff", id))
	}
	pg.Suggest("Accept it", ui.Command("accept", id))
	pg.Suggest("Send it back", ui.Command("reject", id, "--reason", "TEXT"))
	pg.Suggest("Take longer", ui.Command("review", id, "--renew"))
}
