package plan

import (
	"cmp"
	"slices"
	"strings"

	"acop/internal/lazy"
	"acop/internal/text"
)

// unnumberedTask starts a heading such as "Final task:" or "Tasks 2-3:".
var unnumberedTask = lazy.Regexp(`(?i)^[^\pL\pN]*(?:(?:[\pL-]+ )?task|tasks \d[\d\s,&+–-]*)(?::|\s[-–—])\s+`)

func taskOfHeading(h *heading, number, title string) *task {
	t := &task{line: h.line, number: number, section: h.parent, listed: true, isHeading: true, mark: h.mark()}
	isStruck := strings.HasPrefix(h.title, "~~") || strings.HasPrefix(title, "~~") && strings.HasSuffix(title, "~~")
	t.struck = !t.done() && isStruck
	if hasDoneSign(h.title) {
		title, _ = cutDoneSigns(title)
		title = strings.TrimLeft(title, ": ")
	}
	t.title = strings.TrimSpace(strings.TrimPrefix(title, "[ ]"))
	if strings.Count(t.title, "**") == 1 {
		t.title = strings.Replace(t.title, "**", "", 1)
	}
	t.takeTags()
	t.title = cmp.Or(t.title, h.title)
	return t
}

// unboxTaskHeadings takes "## [x] Task 2" for a heading like its neighbours, in a file where some have no box.
func unboxTaskHeadings(lines []sourceLine) {
	isTask := func(l sourceLine) bool { return l.level > 0 && taskHeading().MatchString(l.title) }
	if !slices.ContainsFunc(lines, func(l sourceLine) bool { return l.box == nil && isTask(l) }) {
		return
	}
	for i := range lines {
		if lines[i].box != nil && isTask(lines[i]) {
			lines[i].box = nil
		}
	}
}

// takeUnnumbered adds the headings beside the tasks that call themselves tasks, but have no number of their own.
// It refuses a phase without tasks beside phases that have them, whose work would be left out.
func (o *contents) takeUnnumbered() error {
	hasTasks, taskLevel := map[*heading]bool{}, map[*heading]int{}
	for _, h := range o.headings {
		if h.task != nil {
			taskLevel[h.parent] = h.level
		}
		for above := h; above != nil && (h.task != nil || h.boxes > 0); above = above.parent {
			hasTasks[above] = true
		}
	}
	read := numberedBy(phaseHeading().FindStringSubmatch)
	covered, hasPhases := map[string]bool{}, map[*heading]bool{}
	for _, h := range o.headings {
		if start := unnumberedTask().FindString(h.title); start != "" && taskLevel[h.parent] == h.level &&
			h.task == nil && taskLevel[h] == 0 && h.numbered == 0 && !h.noWork {
			h.task = taskOfHeading(h, "", h.title[len(start):])
		}
		if number, _, isPhase := read(h); isPhase && hasTasks[h] {
			covered[number], hasPhases[h.parent] = true, true
		}
	}
	for _, h := range o.headings {
		number, _, isPhase := read(h)
		if isPhase && hasPhases[h.parent] && !covered[number] && h.owner() == nil && h.isDue() {
			return unclearTasks(h.line, "give its work a task's heading", "%q has no tasks, and other phases have",
				text.Shorten(h.title, 60))
		}
	}
	return nil
}

// isDue reports whether a phase describes work that is neither done nor put off.
func (h *heading) isDue() bool {
	return h.lines > 0 && h.mark() == "" && !laterTitle().MatchString(h.words)
}
