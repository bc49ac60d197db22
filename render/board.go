package render

import (
	"strconv"

	"acop/internal/admin"
	"acop/internal/ui"
	"acop/verbs"
)

func (pg page) initialized(r *admin.InitResult) {
	action := "Created the board"
	switch r.Outcome {
	case "adopted":
		action = "Found the board"
	case "published":
		action = "Published the board"
	case "switched":
		action = "Switched to a signed board"
	}
	audience := "shared by this repository's worktrees, and published nowhere"
	if r.Remote == "" {
		pg.Done(ui.Plain(action + " in this repository"))
	} else {
		pg.Done(ui.Plain(action+" on "), ui.Strong(r.Remote))
		audience = "visible to everybody who can fetch from the remote"
	}
	settings := ui.Faint(".acop.yaml was not written; nothing needs it")
	if r.SettingsFile != "" {
		settings = ui.Toned(ui.ToneWarning,
			"wrote "+r.SettingsFile+"; commit it, so that other clones find the same board")
	}
	pg.Fields(
		ui.Named("URL", ui.Plain(r.URL)),
		ui.Named("Ref", ui.Concat(ui.Plain(r.Ref), ui.Faint(", "+audience))),
		ui.Named("Signed", ui.Labelled("from", ui.Plain(r.Trust))),
		ui.Named("Settings", settings),
		ui.Named("You", ui.Plain(r.Agent)),
	)
	if r.Trust != "" {
		pg.Suggest("Let others in", ui.Command("agents", "add", "NAME", "--key", "FILE", "--role", "worker"))
	}
	if r.Outcome == "created" {
		pg.Suggest("Next", ui.Command("create", "Fix the login form"))
	} else {
		pg.Suggest("Next", ui.Command("status"))
	}
}

func (pg page) config(r *verbs.ConfigResult) {
	t := ui.NewTable(ui.Key, ui.Key)
	t.Add(ui.Plain("default-ttl"), ui.Strong(ui.Exactly(ui.Seconds(r.Policy.DefaultTTLSeconds))))
	t.Add(ui.Plain("max-ttl"), ui.Strong(ui.Exactly(ui.Seconds(r.Policy.MaxTTLSeconds))))
	t.Add(ui.Plain("self-acceptance"), ui.Strong(strconv.FormatBool(r.Policy.SelfAcceptance)))
	t.Add(ui.Plain("daily-budget"), ui.Strong(r.Policy.DailyBudget.String()))
	t.Add(ui.Plain("item-budget"), ui.Strong(r.Policy.ItemBudget.String()))
	t.Add(ui.Plain("run-budget"), ui.Strong(r.Policy.RunBudget.String()))
	pg.Table(t)
}
