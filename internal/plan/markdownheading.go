package plan

import (
	"cmp"
	"slices"
	"strings"

	"acop/internal/lazy"
)

var (
	// doneSign is how a heading says that its work is done. "Complete the form" and "Mark as done" do not.
	doneSign = lazy.Regexp(`\s*(?:[✅✔✓☑]\x{FE0F}?(?:\s*\(?(?i:done|completed?)\)?\s*$)?|\[[xX]\]|` +
		`[(\[](?i:done|completed?|finished)(?:\s*[-–—,:\d][^)\]]*)?[)\]]|[-–—:]\s+(?i:done|completed?)$|` +
		`\b(?:DONE|COMPLETED?)$)`)
	statusLine = lazy.Regexp(`(?i)^[-*_>\s]*status[*_]*:[*_\s]*(.+)`)
	// heldTitle is matched against the plain words of a section's title.
	heldTitle = lazy.Regexp(`^(blocked|deferred|on hold|icebox|someday|parked|wont do|cancell?ed)( tasks| items)?$`)
)

// saysDone reports whether the section's title, or that of a phase around it, says that its work is done.
func (h *heading) saysDone() bool {
	return h.finished || doneSign().MatchString(h.title)
}

func taskOfHeading(h *heading, number, title string) *task {
	t := &task{line: h.line, number: number, section: h.parent, listed: true, isHeading: true}
	if h.saysDone() {
		t.mark = "x"
	}
	t.struck = t.mark == "" && strings.HasPrefix(h.title, "~~")
	t.title = strings.TrimSpace(strings.TrimPrefix(doneSign().ReplaceAllString(title, ""), "[ ]"))
	if strings.Count(t.title, "**") == 1 {
		t.title = strings.Replace(t.title, "**", "", 1)
	}
	t.takeTags()
	t.title = cmp.Or(t.title, h.title)
	return t
}

// takeLine adds a line to a task that is a heading, and notes what it says about progress.
func (t *task) takeLine(line sourceLine) {
	t.body = append(t.body, line.text)
	if line.box != nil {
		t.steps++
		if line.box.done() {
			t.stepsDone++
		}
	}
	if line.code || t.mark != "" || t.hasStatus {
		return
	}
	m := statusLine().FindStringSubmatch(line.text)
	if m == nil {
		return
	}
	status, _, _ := strings.Cut(m[1], "(")
	said := stageOf(status)
	t.hasStatus = said != stageUnknown
	switch {
	case said == stageDone || said == stageUnknown && doneSign().MatchString(status):
		t.mark = "x"
	case slices.Contains([]stage{stageBlocked, stageHeld, stageCancelled}, said):
		t.mark = "?"
	}
}

// settle ticks a heading all of whose boxes are ticked, and holds a task in a section such as "Deferred".
func (t *task) settle() {
	switch {
	case t.mark != "":
	case t.steps > 0 && t.steps == t.stepsDone:
		t.mark = "x"
	case heldTitle().MatchString(t.section.words):
		t.mark = "?"
	}
}
