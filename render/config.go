package render

import (
	"strconv"

	"acop/internal/ui"
	"acop/verbs"
)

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
