package render

import (
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

func (pg page) list(r *verbs.ListResult) {
	if len(r.WorkItems) == 0 {
		// A pipe gets no lines for no items, so that counting them works.
		if pg.Terminal() {
			pg.Say(ui.Plain("No items match."))
			pg.Suggest("See everything", ui.Command("list", "--all"))
		}
		return
	}
	claims := make(map[string]*lease.Claim, len(r.Claims))
	for i := range r.Claims {
		claims[r.Claims[i].WorkItemID] = &r.Claims[i]
	}
	t := ui.NewTable(ui.Key, ui.Key, ui.Optional, ui.Prose, ui.Remark)
	if pg.Terminal() {
		t.Add(ui.Faint("ID"), ui.Faint("STATUS"), ui.Faint("PRIORITY"), ui.Faint("TITLE"))
	}
	for i := range r.WorkItems {
		item := &r.WorkItems[i]
		who := ui.Labelled("for", ui.Plain(item.TargetAgent))
		if claim := claims[item.ID]; claim != nil {
			who = ui.Joined(", ", ui.Plain(claim.Worker), pg.TimeLeft(claim))
		}
		t.Add(ui.Strong(item.ID), ui.StatusOf(item.Status), ui.PriorityOf(item.Priority), ui.Plain(item.Title),
			ui.Joined("; ", who, pg.WhyBlocked(r.Blockers[item.ID])))
	}
	pg.Table(t)
	if hidden := r.Total - len(r.WorkItems); hidden > 0 {
		pg.Gap()
		pg.Say(ui.More(hidden, ui.Labelled("add", ui.NoLimit())))
	}
}
