package render

import (
	"fmt"

	"acop/internal/engine"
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
		if place := r.Places[item.ID]; place != nil {
			who = ui.Joined("; ", who, progress(place.Progress), ui.Labelled("labels", ui.Commas(place.Labels)))
		}
		t.Add(ui.Strong(item.ID), ui.StatusOf(item.Status), ui.PriorityOf(item.Priority), ui.Plain(item.Title),
			ui.Joined("; ", paused(item.ID, r.Pauses[item.ID]), who, pg.WhyBlocked(r.Blockers[item.ID])))
	}
	pg.Table(t)
	if hidden := r.Total - r.Offset - len(r.WorkItems); hidden > 0 {
		pg.Gap()
		pg.Say(ui.More(hidden, ui.Labelled("add", ui.NoLimit())))
	}
}

func progress(p *engine.Progress) (phrase ui.Phrase) {
	switch {
	case p == nil:
		return phrase
	case p.Cancelled > 0:
		return ui.Plain(fmt.Sprintf("%d of %d done, %d cancelled", p.Done, p.Total, p.Cancelled))
	}
	return ui.Plain(fmt.Sprintf("%d of %d done", p.Done, p.Total))
}

func paused(id string, pause *lease.Paused) ui.Phrase {
	if pause == nil {
		return nil
	}
	return ui.Toned(ui.ToneWarning, pause.Reason(id))
}
