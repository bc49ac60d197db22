package plan

import (
	"fmt"
	"strings"

	"acop/internal/ui"
)

// A report is cut even in a pipe, because an export may hold thousands of issues.
const (
	remarksShown  = 20
	subjectsShown = 3
)

// Render writes the result for people.
func (r *Report) Render(pg *ui.Page) {
	if r == nil {
		return
	}
	addRemarks(pg, "Mapped", r.Mapped)
	addRemarks(pg, "Left out", r.LeftOut)
	addRemarks(pg, "Warnings", r.Warnings)
	pg.Gap()
}

func addRemarks(pg *ui.Page, title string, remarks []Remark) {
	if len(remarks) == 0 {
		return
	}
	pg.Section(title)
	for _, remark := range remarks[:min(len(remarks), remarksShown)] {
		count := len(remark.Subjects)
		examples := strings.Join(remark.Subjects[:min(count, subjectsShown)], ", ")
		if count > subjectsShown {
			examples += fmt.Sprintf(" and %d more", count-subjectsShown)
		}
		pg.Bullet(ui.Plain(remark.Message+": "), ui.Faint(examples))
	}
	if hidden := len(remarks) - remarksShown; hidden > 0 {
		pg.Bullet(ui.More(hidden, ui.Toned(ui.ToneCommand, "--json")))
	}
}
