package render

import (
	"acop/internal/ui"
	"acop/verbs"
)

const shortHash = 8

func (pg page) log(r *verbs.LogResult) {
	t := ui.NewTable(ui.Optional, ui.Key, ui.Key, ui.Prose)
	for _, event := range r.Events {
		commit := event.Commit
		if pg.Terminal() {
			commit = commit[:min(len(commit), shortHash)]
		}
		t.Add(ui.Faint(commit), ui.Faint(pg.When(event.At)),
			ui.Joined(" ", ui.Toned(ui.ToneActive, event.Agent), ui.Labelled("via", ui.Plain(event.Relay))),
			ui.Plain(event.Subject))
	}
	pg.Table(t)
	if r.More {
		pg.Gap()
		pg.Say(ui.Faint("There is more: add "), ui.NoLimit())
	}
	pg.period(r.Since)
	pg.currentRound(r.CurrentRound)
}
