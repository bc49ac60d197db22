package watch

import (
	"fmt"
	"time"

	"acop/internal/agent"
	"acop/internal/engine"
	"acop/internal/text"
	"acop/internal/transcript"
	"acop/internal/ui"
	"acop/lease"
)

// Result is where the item stood when the watch ended.
type Result struct {
	engine.Reply
	// ID is the live round.
	ID     string        `json:"work_item_id"`
	Status lease.Status  `json:"work_item_status"`
	Pause  *lease.Paused `json:"pause,omitempty"`
	// Events is for the caller to fill, if it has not printed them as they came.
	Events []transcript.Event `json:"events"`

	shown bool
}

// Render writes the last line of a watch.
func (r *Result) Render(pg *ui.Page) {
	if !r.shown {
		pg.Say(ui.Plain("This clone has no transcript of " + r.ID + ". One stays on the machine that ran the item."))
	}
	pg.Say(ui.Strong(r.ID), ui.Plain(" is "), ui.StatusOf(r.Status))
	if r.Pause != nil {
		pg.Say(ui.Toned(ui.ToneWarning, r.Pause.Reason(r.ID)+": "), ui.Toned(ui.ToneCommand, r.Pause.Remedy()))
	}
}

// Lines is events as text for people.
type Lines []transcript.Event

// Render writes each event after its time, round and stage.
func (events Lines) Render(pg *ui.Page) {
	for _, event := range events {
		var at ui.Phrase
		if !event.At.IsZero() {
			at = ui.Faint(event.At.Local().Format(time.TimeOnly))
		}
		pg.Line(ui.Joined(" ", at, ui.Strong(event.Item), ui.Faint(event.Stage), ui.Faint("|"), describe(event.Event)))
	}
}

func describe(event agent.Event) ui.Phrase {
	said := text.Line(event.Text)
	switch event.Type {
	case agent.EventUsage:
		return ui.Faint("used " + describeUsage(event.Usage))
	case agent.EventLimit:
		limit := "at its usage limit"
		if !event.Until.IsZero() {
			limit += " until " + ui.ExactTime(event.Until)
		}
		return ui.Joined(": ", ui.Toned(ui.ToneWarning, limit), ui.Plain(said))
	case agent.EventNote:
		return ui.Faint("acop: " + said)
	}
	return ui.Plain(said)
}

func describeUsage(usage lease.Usage) string {
	cost := "an unknown cost"
	if usage.USD != nil {
		cost = fmt.Sprintf("$%.4f", *usage.USD)
	}
	if tokens := usage.Tokens(); tokens != nil {
		return fmt.Sprintf("%d tokens, at %s", *tokens, cost)
	}
	return cost
}
