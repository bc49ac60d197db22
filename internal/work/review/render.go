package review

import "acop/internal/ui"

// Render writes a line for each verdict, and for each review that waits for a person.
func (r *Result) Render(pg *ui.Page) {
	if len(r.Reviews) == 0 {
		pg.Say(ui.Plain("No review waits for you."))
	}
	for _, review := range r.Reviews {
		switch id := review.WorkItem.ID; {
		case review.Verdict == Accept:
			pg.Done(ui.Plain("Accepted "), ui.Strong(id))
		case review.Verdict == Reject:
			pg.Done(ui.Plain("Rejected "), ui.Strong(id), ui.Plain("; the next round is "), ui.Strong(review.Successor))
		case review.SetAside:
			pg.Bullet(ui.Toned(ui.ToneWarning, "no verdict, so it waits for a person: "), ui.Command("notes", id))
		}
	}
}
