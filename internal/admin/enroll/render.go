package enroll

import "acop/internal/ui"

// Render writes the result for people.
func (r *Request) Render(pg *ui.Page) {
	if r.Status == Denied {
		pg.Done(ui.Plain("Denied "), ui.Strong(r.Agent))
		return
	}
	pg.Done(ui.Plain("Approved "), ui.Strong(r.Agent), ui.Plain(" as "), ui.Commas(r.Roles),
		ui.Plain("; its next poll gets the key"))
}
