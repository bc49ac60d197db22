package render

import (
	"fmt"
	"slices"

	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

func (pg page) question(verb string, r *verbs.QuestionResult) {
	id := r.WorkItem.ID
	if verb == "answer" {
		state := ui.Joined(": ", ui.StatusOf(r.WorkItem.Status), pg.WhyBlocked(r.Blockers))
		pg.Done(ui.Plain("Answered "), ui.Strong(id), ui.Faint(" ("), state, ui.Faint(")"))
		pg.suggestFor(&r.WorkItem)
		return
	}
	pg.Done(ui.Plain("Asked about "), ui.Strong(id), ui.Plain("; stop work on it until a person answers"))
	pg.Suggest("They answer with", ui.Command("answer", id, "TEXT"))
}

// currentRound leads from an old round to the one that stands for it now.
func (pg page) currentRound(id string) {
	if id != "" {
		pg.Gap()
		pg.Say(ui.Plain("The current round is "), ui.Strong(id), ui.Plain(": "), ui.Command("show", id))
	}
}

// part is a section of an item's past, as one function for each thing in it.
type part struct {
	title  string
	pieces []func(page)
	// instructs says that the newest piece tells the worker what to do.
	instructs bool
	// unread counts what the result left out, and more is the command that has it all.
	unread int
	more   ui.Phrase
	// whole says that a brief neither cuts this part nor counts it.
	whole bool
}

// threadParts is an item's past, with what matters most first. clip is applied to every text.
func threadParts(r *verbs.ShowResult, clip func(string) string) []part {
	allNotes := ui.Command("notes", r.WorkItem.ID, "--limit", "0")
	entries := func(list []lease.Entry) (pieces []func(page)) {
		for _, e := range list {
			e.Summary, e.Details = clip(e.Summary), clip(e.Details)
			pieces = append(pieces, func(pg page) { pg.entry(&e, ui.Indent, r.WorkItem.ID) })
		}
		return pieces
	}
	var reasons []func(page)
	for _, round := range r.Earlier {
		said := round.ID + " was superseded"
		if round.Completed {
			said = round.ID + " was rejected"
		}
		if round.Reason != "" {
			said += ": " + clip(round.Reason)
		}
		reasons = append(reasons, func(pg page) { pg.Block(ui.Spaces(ui.Indent), ui.TonePlain, said) })
	}
	told := slices.Clone(r.Told)
	slices.Reverse(told)
	notes := slices.DeleteFunc(slices.Clone(r.Entries), func(note lease.Entry) bool {
		return slices.ContainsFunc(r.Earlier, func(round verbs.PastRound) bool { return round.Explains(note) }) ||
			slices.ContainsFunc(told, func(word lease.Entry) bool { return word.ID == note.ID }) ||
			slices.ContainsFunc(r.Answers, func(answer lease.Entry) bool { return answer.ID == note.ID })
	})
	return []part{
		{title: "Earlier rounds, newest first", pieces: reasons, instructs: true, more: allNotes},
		{
			title: "Instructions from people, newest first", pieces: entries(told),
			instructs: true, whole: true, more: allNotes,
		},
		{title: "Answers", pieces: entries(r.Answers), instructs: true, more: allNotes},
		{
			title: "Decisions of upstream work", pieces: entries(r.UpstreamDecisions),
			more: ui.Command("show", r.WorkItem.ID),
		},
		{title: "Notes", pieces: entries(notes), unread: r.EntriesTotal - len(r.Entries), more: allNotes},
	}
}

// part writes the pieces that fits allows, and says how many more there are.
func (pg page) part(p part, fits func(piece func(page)) bool) {
	if len(p.pieces)+p.unread == 0 {
		return
	}
	pg.Section(p.title)
	for _, piece := range p.pieces {
		if fits(piece) {
			piece(pg)
		} else {
			p.unread++
		}
	}
	switch {
	case p.unread == 0:
	case p.more == nil:
		pg.Hang(ui.Spaces(ui.Indent), ui.Plain(fmt.Sprintf("%d more, not shown", p.unread)))
	default:
		pg.Hang(ui.Spaces(ui.Indent), ui.More(p.unread, p.more))
	}
}
