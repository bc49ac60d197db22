package setup

import "acop/internal/ui"

// Render writes the result for people.
func (r *Result) Render(pg *ui.Page) {
	if len(r.Files) == 0 {
		pg.Done(ui.Plain("There was nothing to change"))
	}
	for _, file := range r.Files {
		pg.Say(ui.Faint(file.Outcome).Padded(len("unchanged ")), ui.Plain(file.Path))
	}
}
