package render

import (
	"io"
	"slices"
	"strings"

	"acop/internal/text"
	"acop/internal/ui"
	"acop/verbs"
)

// The task, and what people have told its agents, are never cut.
// Its past and its epics get pastBudget bytes, and no part starves a later one.
const (
	pastBudget  = 24 << 10
	partReserve = 4 << 10
	// The newest reason and answer may be long.
	// Other texts get usualText, and all but the newest shortText where a part would not fit.
	longText  = 8 << 10
	usualText = 2 << 10
	shortText = 400
)

// Brief writes what a command under acop run needs to know about its item. A preset has its instructions from its
// prompt, and may be unable to run acop, so its brief has neither instructions nor commands.
func Brief(w io.Writer, item *verbs.ShowResult, forPreset bool) error {
	printer := New(w, nil)
	pg := printer.newPage()
	if forPreset {
		facts := *item
		facts.Checkpoint, item = nil, &facts // Only acop checkout would fetch it.
	} else {
		pg.howToWork(item)
	}
	pg.task(item)
	for _, p := range threadParts(item, func(s string) string { return s }) {
		if p.whole {
			pg.part(p, func(func(page)) bool { return true })
		}
	}

	size := func(pieces ...func(page)) int {
		scratch := printer.newPage()
		for _, piece := range pieces {
			piece(scratch)
		}
		return len(scratch.String())
	}
	parts := func(limit int) []part { return briefParts(item, limit, forPreset) }
	long, usual, short := parts(longText), parts(usualText), parts(shortText)
	left := pastBudget
	for i, p := range usual {
		reserved := 0
		for _, later := range usual[i+1:] {
			reserved += min(partReserve, size(later.pieces...))
		}
		if p.instructs && len(p.pieces) > 0 && size(long[i].pieces[0]) <= left-reserved {
			p.pieces[0] = long[i].pieces[0]
		}
		if size(p.pieces...) > left-reserved {
			copy(p.pieces[1:], short[i].pieces[1:]) // The newest keeps its length.
		}
		pg.part(p, func(piece func(page)) bool {
			cost := size(piece)
			if cost > left-reserved {
				return false
			}
			left -= cost
			return true
		})
	}
	_, err := io.WriteString(w, pg.String())
	return err
}

func (pg page) howToWork(item *verbs.ShowResult) {
	opening := "You hold this work item, and acop renews the lease for you."
	if len(item.WorkItem.Paths) > 0 {
		opening += " Edit only the paths that it owns."
	}
	pg.Say(ui.Plain(opening))
	pg.Say(ui.Plain("Commit your work and exit 0 when it is done; exit with another status to give it back."))
	pg.Say(ui.Plain("Leave findings with: "), ui.Command("post", item.WorkItem.ID, "TEXT"))
	pg.Say(ui.Plain("If only a person can decide something, ask, and then exit: "),
		ui.Command("ask", item.WorkItem.ID, "QUESTION"))
	pg.Gap()
}

// briefParts is the item's past and its epics, with no text above limit.
// Nobody works on an epic, so only its children can heed it.
func briefParts(item *verbs.ShowResult, limit int, forPreset bool) []part {
	cut := func(source string) func(string) string {
		if forPreset {
			return clipTo(limit, "[cut]")
		}
		return clipTo(limit, "[cut; "+source+" has all of it]")
	}
	epics := part{
		title: "Part of these epics, nearest first", instructs: true,
		more: ui.Command("show", item.WorkItem.ID, "--json"),
	}
	for _, epic := range item.Epics {
		clip := cut("acop show " + text.ShellWord(epic.ID))
		epics.pieces = append(epics.pieces, func(pg page) {
			pg.Hang(ui.Spaces(ui.Indent), ui.Joined("  ", ui.Strong(epic.ID), ui.Plain(clip(epic.Title))))
			if epic.Summary != "" {
				pg.Block(ui.Spaces(2*ui.Indent), ui.TonePlain, clip(epic.Summary))
			}
		})
	}
	// The reasons and answers come first, since they correct what the plan said.
	parts := slices.Insert(threadParts(item, cut("acop notes")), 3, epics)
	if forPreset {
		for i := range parts {
			parts[i].more = nil
		}
	}
	return slices.DeleteFunc(parts, func(p part) bool { return p.whole })
}

// clipTo cuts the middle out of a long text, since a traceback has its cause at one end or the other.
func clipTo(limit int, mark string) func(string) string {
	return func(s string) string {
		if len(s) <= limit {
			return s
		}
		return strings.ToValidUTF8(s[:limit/2]+"\n"+mark+"\n"+s[len(s)-limit/2:], "")
	}
}
