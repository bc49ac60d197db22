package plan

import (
	"cmp"
	"slices"
	"strings"

	"acop/internal/lazy"
)

const (
	doneWords = `(?i:done|completed?|finished)`
	heldWords = `(?i:cancell?ed|skipped|deferred|blocked|dropped|obsolete|postponed|on hold|won'?t (?:do|fix))`
)

var (
	// doneSign is how a heading may say that its work is done. "Complete the form" and "Mark as done" do not.
	doneSign = lazy.Regexp(`\s*(?:[-–—|]\s+(?i:status):\s*)?(?:[✅✔✓☑]\x{FE0F}?(?:\s*\(?` + doneWords + `\)?\s*$)?|` +
		`\[[xX]\]|[(\[]` + doneWords + `(?:\s*[-–—,:\d][^)\]]*)?[)\]]|[-–—:]\s+(?i:done|completed?)$|` +
		`\b(?:DONE|COMPLETED?)$|^(?:DONE|COMPLETED?):)`)
	heldSign = lazy.Regexp(`[(\[]` + heldWords + `(?:\s*[-–—,:][^)\]]*)?[)\]]|\s[-–—]\s+` + heldWords + `$`)
	// unfinishedPhrase is text that takes what follows as a part of its sentence.
	unfinishedPhrase = lazy.Regexp("(?:\\s(?:a|an|the|to|as|with|of|for|on|when|if|is|or|and|status|state|green|" +
		"(?i:not|partly|partially|mostly|nearly|almost|half)|\\d+%)|\\s[\"'`“])$")
	nextWord   = lazy.Regexp("^[\\s`\"']*(\\pL+)")
	statusLine = lazy.Regexp(`(?i)^[-*_>\s]*status[*_]*:[*_\s]*(.+)`)
	// statusEnd parts a status from its date, its reason or its alternatives.
	statusEnd = lazy.Regexp(`[(|,;/–—\d]|\s-\s|\s(?:on|in|by)\s(?:\d|PR|commit)`)
	// otherThings is a label over boxes and statuses that are not the task's own.
	otherThings = lazy.Regexp(`\b(prerequisites?|preconditions?|dependencies|expect\w*|responses?|returns|examples?)\b`)
	// heldTitle is matched against the plain words of a section's title.
	heldTitle = lazy.Regexp(`^(blocked|deferred|on hold|icebox|someday|parked|wont do|cancell?ed)( tasks| items)?$`)
)

// cutDoneSigns returns a heading's text without the signs that say that it is done, and whether it had one.
// A sign within a sentence, as in "Show a ✅ on success", is what the task is about.
func cutDoneSigns(title string) (rest string, found bool) {
	const mostSigns = 8
	kept := 0
	for _, at := range doneSign().FindAllStringIndex(title, mostSigns) {
		before, after := title[:at[0]], title[at[1]:]
		if plainWords(withoutNumber(before)) != "" {
			next := nextWord().FindStringSubmatch(after)
			if unfinishedPhrase().MatchString(before) || next != nil && stageOf(next[1]) != stageDone {
				continue
			}
		}
		rest, kept, found = rest+title[kept:at[0]], at[1], true
	}
	return rest + title[kept:], found
}

// withoutNumber drops a start such as "Task 2:" or "Phase 1".
func withoutNumber(title string) string {
	start := cmp.Or(
		taskHeading().FindString(title), storyHeading().FindString(title), phaseHeading().FindString(title))
	return strings.TrimLeft(title[len(start):], "0123456789.")
}

func hasDoneSign(title string) bool {
	_, found := cutDoneSigns(title)
	return found
}

// saysDone reports whether the section's title, or that of a phase around it, says that its work is done.
func (h *heading) saysDone() bool { return h.finished || hasDoneSign(h.title) }

// mark returns the sign that a task would have in its box, going by its heading.
func (h *heading) mark() string {
	switch box := boxOf("# " + h.title); {
	case box != nil && box.mark != "":
		return box.mark
	case heldSign().MatchString(h.title):
		return "?"
	case h.saysDone():
		return "x"
	}
	return ""
}

// markOfStatus returns the sign that a status in words stands for, and whether it is a known one.
func markOfStatus(status string) (mark string, known bool) {
	said := stageOf(status)
	if said == stageUnknown {
		status = statusEnd().Split(status, 2)[0]
		said = stageOf(status)
	}
	switch {
	case said == stageDone || said == stageUnknown && hasDoneSign(status):
		return "x", true
	case said == stageBlocked || said == stageHeld || said == stageCancelled || plainWords(status) == "skipped":
		return "?", true
	}
	return "", said != stageUnknown && status != ""
}

// takeLine adds a line to a task that is a heading, and notes what it says about progress.
func (t *task) takeLine(line sourceLine) {
	t.body = append(t.body, line.text)
	if line.code || line.text == "" {
		return
	}
	if !listEntry().MatchString(line.text) {
		t.listsOthers = (line.level > 0 || isLabel(line.text)) && otherThings().MatchString(plainWords(line.text))
	}
	// A prerequisite that is met is no progress.
	if line.box != nil && (!t.listsOthers || !line.box.done()) {
		t.steps++
		if line.box.done() {
			t.stepsDone++
		}
	}
	if t.mark != "" || t.hasStatus || t.listsOthers {
		return
	}
	if m := statusLine().FindStringSubmatch(line.text); m != nil {
		t.mark, t.hasStatus = markOfStatus(m[1])
	}
}

// readProgressTables takes the status of tasks that are headings from the tables outside them.
func (o *contents) readProgressTables() {
	var header []string
	for _, line := range o.lines {
		if line.code || line.comment || !strings.HasPrefix(line.text, "|") || line.section.owner() != nil {
			header = nil
			continue
		}
		cells := strings.Split(line.text[1:], "|")
		if header == nil {
			header = cells
			for i := range header {
				header[i] = plainWords(header[i])
			}
			continue
		}
		at := slices.IndexFunc(header, func(name string) bool { return name == "status" || name == "done" })
		if at < 0 || at >= len(cells) {
			continue
		}
		if t := o.taskOfRow(header, cells); t != nil && t.mark == "" {
			t.mark, _ = markOfStatus(strings.TrimSpace(cells[at]))
		}
	}
}

// taskOfRow returns the task that a table's row is about, or nil. A bare number counts only in a table of tasks.
func (o *contents) taskOfRow(header, cells []string) *task {
	name := strings.Trim(cells[0], " *`")
	if m := taskHeading().FindStringSubmatch(name); m != nil {
		return o.byNumber[strings.Join(m[1:], "")]
	}
	if slices.Contains(header, "task") {
		return o.byNumber[name]
	}
	return nil
}

// settle ticks a heading all of whose boxes are ticked, and holds a task within a section such as "Deferred".
func (t *task) settle() {
	isHeld := func(h *heading) bool { return (h == t.section || h.level > 1) && heldTitle().MatchString(h.words) }
	switch {
	case t.mark != "":
	case t.steps > 0 && t.steps == t.stepsDone:
		t.mark = "x"
	case t.section.within(isHeld) != nil:
		t.mark = "?"
	}
}
