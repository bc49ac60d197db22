package admin

import (
	"strconv"

	"acop/internal/signing"
	"acop/internal/ui"
)

// Render writes the result for people.
func (r *RosterResult) Render(pg *ui.Page) {
	t := ui.NewTable(ui.Key, ui.Key, ui.Remark)
	for _, member := range r.Agents {
		roles, keys := ui.Commas(member.Roles), ui.Phrase(nil)
		if len(member.Keys) == 0 {
			roles = ui.Toned(ui.ToneBad, "removed")
		}
		for _, key := range member.Keys {
			keys = ui.Joined(" ", keys, ui.Faint(signing.Fingerprint(key)))
		}
		t.Add(ui.Strong(member.Name), roles, keys)
	}
	pg.Table(t)
}

// Render writes the result for people.
func (r *UpgradeResult) Render(pg *ui.Page) {
	action := "The board already has format "
	if r.Changed {
		action = "Upgraded the board to format "
	}
	pg.Done(ui.Plain(action + strconv.Itoa(r.FormatVersion)))
}
