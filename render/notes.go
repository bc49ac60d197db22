package render

import (
	"fmt"

	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

func (pg page) notes(r *verbs.NotesResult) {
	switch {
	case r.Total == 0:
		pg.Say(ui.Strong(r.ID), ui.Plain(" has no notes."))
		pg.Suggest("Add one", ui.Command("post", r.ID, "What I found"))
	case len(r.Entries) == 0:
		pg.Say(ui.Strong(r.ID), ui.Plain(" has only "+ui.Counted(r.Total, "note")+"."))
		pg.Suggest("See the newest", ui.Command("notes", r.ID))
	}
	for i := range r.Entries {
		pg.Gap()
		pg.entry(&r.Entries[i], 0, r.ID)
	}
	if next := r.Offset + len(r.Entries); next < r.Total {
		pg.Gap()
		pg.Say(ui.More(r.Total-next, ui.Command("notes", r.ID, "--offset", fmt.Sprint(next))),
			ui.Faint(", or all with "), ui.NoLimit())
	}
	pg.currentRound(r.CurrentRound)
}

// entry names the note's item unless that is the one shown.
func (pg page) entry(e *lease.Entry, margin int, shown string) {
	kind, body := ui.Toned(ui.ToneActive, string(e.Kind)), ui.TonePlain
	var status, on ui.Phrase
	if e.WorkItemID != shown && e.WorkItemID != "" {
		on = ui.Faint("on " + e.WorkItemID)
	}
	if e.Status != lease.EntryActive {
		status = ui.Toned(ui.ToneWarning, string(e.Status))
	}
	if e.Status == lease.EntrySuperseded {
		kind, body = ui.Faint(string(e.Kind)), ui.ToneFaint
	}
	pg.Hang(ui.Spaces(margin), ui.Joined("  ", kind, pg.Signature(e.Author, e.CreatedAt), ui.Faint(e.ID), on, status))

	lead := ui.Spaces(margin + ui.Indent)
	pg.Block(lead, body, e.Summary)
	pg.Block(lead, body, e.Details)
	var confidence ui.Phrase
	if e.Confidence != nil {
		confidence = ui.Plain(fmt.Sprint(*e.Confidence))
	}
	if links := ui.Joined("; ",
		ui.Labelled("confidence", confidence), ui.Labelled("supersedes", ui.Commas(e.Supersedes)),
		ui.Labelled("artifacts", ui.Commas(e.ArtifactIDs)), ui.Labelled("operations", ui.Commas(e.OperationIDs)),
	); len(links) > 0 {
		pg.Hang(lead, links)
	}
}
