package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"acop/internal/lazy"
	"acop/internal/strict"
	"acop/internal/text"
)

const (
	phaseWords = `phase|step|stage|milestone|wave|sprint|week|fase|etapa|étape|paso|schritt|этап|фаза|шаг|阶段|フェーズ`
	// headingStart passes over signs, and a remark such as "[x]" or "(done)".
	headingStart = `^(?:[^\pL\pN]*(?:[\[(][\pL ]{1,20}[\])]|DONE:|COMPLETED?:))?[^\pL\pN]*`
	// headingNumber ends with what parts a number from a title.
	headingNumber = `(\d{1,9}[a-z]?(?:[.-]\d{1,9}[a-z]?){0,3}|[A-Z]\d{0,3})(?:[\s*.:：)\]–—-]+|$)`
)

var (
	taskHeading = lazy.Regexp(headingStart +
		`(?:\d+\. )?(?:(?i:task|tarea|tarefa|tâche|aufgabe|задача)[ #-]+|任务 ?|タスク ?)(T?-?)` + headingNumber +
		`|` + headingStart + `(T-?)(\d{1,9}[a-z]?(?:\.\d{1,9})?)(?:[\s*.:)\]–—-]+|$)`)
	storyHeading    = lazy.Regexp(headingStart + `(?:(?i:(?:user )?story) |US-?)` + headingNumber)
	phaseHeading    = lazy.Regexp(headingStart + `(?:[\d.]+ )?(?i:` + phaseWords + `) ?` + headingNumber)
	anyPhase        = lazy.Regexp(`(?i)^\PL*(` + phaseWords + `)\s+\w`)
	numberedHeading = lazy.Regexp(`^[^\pL\pN]*(\d{1,3}(?:\.\d{1,3})+|\d{1,3}[.):])[.:]?\s+`)
	stepBox         = lazy.Regexp(`(?i)^\PL*step \d`)

	// These are matched against a title's plain words.
	workTitle = lazy.Regexp(`^[\d ]*(implementation|(implementation |execution )?(steps|tasks|plan|order)|` +
		`(proposed |code )?changes|plan of work|task (list|breakdown)|tasks subtasks|to ?dos?)$`)
	// noWorkTitle is over boxes that are never tasks.
	noWorkTitle = lazy.Regexp(`^[\d ]*(\S+ ){0,2}((success|acceptance|exit|completion|done|verification) criteria|` +
		`success metrics|definition of done|done when)( (by|for|per|checklist|met|all|must|dod|ac)\b.*)?$|` +
		`^[\d ]*(criteria|acceptance|dod|((status|task|progress) )?(legend|key)|out of scope|non goals|` +
		`crit[eèé]r\S+ d(e |)ac\S+|akzeptanzkriterien|验收标准|完了条件|критерии при[её]мки)$`)
	// checksTitle is over boxes that are no tasks either, if the tasks have numbers.
	checksTitle = lazy.Regexp(`checklist|criteria|^[\d ]*(\S+ )?(verification|validation|prerequisites|` +
		`open questions|self review|quality gates?|sign off|checkpoint|test plan)( \d+)*$`)
	laterTitle = lazy.Regexp(`\b(future|later|optional|deferred)\b`)
)

// heading is a section of the file.
type heading struct {
	level, line int
	// trail has the titles down to this one, and words is the title as [plainWords] gives it.
	title, trail, words string
	// phase is the line of the nearest heading that names a phase.
	phase  int
	intro  string
	parent *heading
	// noWork and checks say that this title or one above it is a noWorkTitle or a checksTitle.
	noWork, checks bool
	// finished is true within a section such as "Completed" or "Phase 1 (done)".
	finished bool
	// These count what the section has, with those below it. boxes leaves out criteria, and numbered needs a full
	// number.
	boxes, numbered, lines int
	// These say what the section has itself.
	hasTasks, hasNumbers, hasSteps, hasCriteria bool
	// task is set if the section is one.
	task *task
}

func (h *heading) introduction() string {
	if h.parent == nil || h.parent.level < 2 {
		return h.intro
	}
	return h.parent.introduction() + h.intro
}

// within returns the nearest section, from this one up, that passes a test.
func (h *heading) within(test func(*heading) bool) *heading {
	for ; h != nil; h = h.parent {
		if test(h) {
			return h
		}
	}
	return nil
}

// owner returns the task that the section is, or is part of.
func (h *heading) owner() *task {
	if h = h.within(func(h *heading) bool { return h.task != nil }); h != nil {
		return h.task
	}
	return nil
}

// contents is the sections and boxes of a file. It decides which of them are the tasks.
type contents struct {
	lines    []sourceLine
	root     *heading
	headings []*heading
	// byNumber has the tasks that are headings.
	byNumber map[string]*task
}

func newContents(lines []sourceLine) *contents {
	o := &contents{lines: lines, root: &heading{}, byNumber: map[string]*task{}}
	promoteBoldTasks(lines)
	unboxTaskHeadings(lines)
	markCriteria(lines)
	section := o.root
	for i := range lines {
		line := &lines[i]
		if line.level > 0 && line.box == nil && (section.boxes == 0 || indentOf(line.text) == 0) {
			section = o.startSection(section, line, i+1)
		}
		line.section = section
		if line.text != "" && section.line != i+1 {
			section.count(line)
		}
	}
	return o
}

func (o *contents) startSection(parent *heading, line *sourceLine, number int) *heading {
	for parent.level >= line.level {
		parent = parent.parent
	}
	title := text.Shorten(line.title, titleRoom)
	h := &heading{
		level: line.level, line: number, title: line.title, trail: title, words: plainWords(title),
		phase: parent.phase, parent: parent,
	}
	if parent.trail != "" {
		h.trail = parent.trail + " > " + h.trail
	}
	if anyPhase().MatchString(title) || numberedHeading().MatchString(title) {
		h.phase = number
	}
	// The file's title, such as "Release checklist", is over the tasks too.
	if h.level > 1 || len(o.headings) > 0 {
		h.noWork = parent.noWork || noWorkTitle().MatchString(h.words) && !taskHeading().MatchString(title)
		h.checks = parent.checks || checksTitle().MatchString(h.words) && !phaseHeading().MatchString(title)
		parent.hasCriteria = parent.hasCriteria || h.noWork && !parent.noWork
	}
	h.finished = parent.finished || h.level > 1 && stageWords[strings.TrimSuffix(h.words, " tasks")] == stageDone ||
		phaseHeading().MatchString(title) && hasDoneSign(title)
	o.headings = append(o.headings, h)
	return h
}

func (h *heading) count(line *sourceLine) {
	box := line.box
	if box != nil {
		h.hasCriteria = h.hasCriteria || box.criterion && !h.noWork
		h.hasSteps = h.hasSteps || stepBox().MatchString(box.title)
		h.hasNumbers = h.hasNumbers || box.number != ""
		box.criterion = box.criterion || h.noWork && !strings.HasPrefix(box.number, "T")
	}
	for ; h != nil; h = h.parent {
		h.lines++
		if box != nil && !box.criterion {
			h.boxes++
			if strings.ContainsAny(box.number, "T.") {
				h.numbered++
			}
		}
	}
}

// promoteBoldTasks takes a line such as "**Task 1: Store**" for a heading, in a file that has no such heading.
func promoteBoldTasks(lines []sourceLine) {
	if slices.ContainsFunc(
		lines,
		func(l sourceLine) bool { return l.level > 0 && taskHeading().MatchString(l.title) },
	) {
		return
	}
	for i := range lines {
		if l := &lines[i]; !l.code && !l.comment && isBold(l.text) && taskHeading().MatchString(l.text) {
			l.level, l.title = 6, strings.Trim(l.text, "*")
		}
	}
}

func isBold(line string) bool {
	return strings.HasPrefix(line, "**") && strings.HasSuffix(line, "**") && strings.Count(line, "**") == 2
}

// isLabel reports whether a line of text introduces what follows.
func isLabel(line string) bool {
	line = strings.TrimSpace(line)
	return len(line) < titleRoom && (isBold(line) || strings.HasSuffix(strings.TrimRight(line, "*_"), ":"))
}

// markCriteria finds the boxes of a legend, and those that follow a line such as "Acceptance criteria:".
func markCriteria(lines []sourceLine) {
	labelled, indent := false, -1
	for i, line := range lines {
		switch box := line.box; {
		case box != nil:
			labelled = labelled && box.indent >= indent && !strings.HasPrefix(box.number, "T")
			if indent < 0 {
				indent = box.indent
			}
			box.criterion = labelled
			if i > 0 && explainsMark(box) && explainsMark(lines[i-1].box) && box.mark != lines[i-1].box.mark {
				box.criterion, lines[i-1].box.criterion = true, true
			}
		case line.text == "":
			labelled = labelled && indent < 0
		case indent < 0 || indentOf(line.text) <= indent || !labelled:
			labelled = !line.code && isLabel(line.text) && noWorkTitle().MatchString(plainWords(line.text))
			indent = -1
		}
	}
}

func explainsMark(box *task) bool {
	return box != nil && box.title != "" && len(box.title) < 30 &&
		!slices.Contains([]stage{stageHeld, stageUnknown}, stageOf(box.title))
}

// chooseTasks makes tasks of the headings that are. It refuses a file that can be read in two ways.
func (o *contents) chooseTasks() error {
	named := o.take(func(h *heading) (number, title string, ok bool) {
		m := taskHeading().FindStringSubmatch(h.title)
		if m == nil || h.numbered > 0 || o.isTitle(h) && h.boxes > 0 {
			return "", "", false
		}
		return m[1] + m[2] + m[3] + m[4], h.title[len(m[0]):], true
	})
	if named {
		return cmp.Or(o.checkFences(), o.takeUnnumbered())
	}
	if o.root.numbered > 0 {
		return nil
	}
	if o.takeSeveral(numberedBy(storyHeading().FindStringSubmatch)) ||
		o.takeSeveral(func(h *heading) (string, string, bool) { return "", h.title, h.hasSteps }) {
		return nil
	}
	if slices.ContainsFunc(o.lines, func(l sourceLine) bool { return l.box != nil && o.mayBeTask(l) }) {
		return o.checkPhases()
	}
	// The only boxes are checks of the result.
	if o.take(numberedBy(phaseHeading().FindStringSubmatch)) || o.take(numberedWork) {
		return cmp.Or(o.checkRepeats(), o.checkFences())
	}
	o.takeSeveral(func(h *heading) (string, string, bool) { return "", h.title, h.hasCriteria && !o.isTitle(h) })
	return nil
}

func (o *contents) isTitle(h *heading) bool {
	return h.level == 1 && h == o.headings[0] && h.lines+1 >= o.root.lines
}

// mayBeTask is false for a box that only checks the work of others, and is in no phase.
func (*contents) mayBeTask(line sourceLine) bool {
	return !line.box.criterion && (!line.section.checks || line.box.number != "")
}

// headingReader returns the number and the title of a heading that is a task.
type headingReader func(*heading) (number, title string, ok bool)

func numberedBy(match func(string) []string) headingReader {
	return func(h *heading) (string, string, bool) {
		m := match(h.title)
		if m == nil {
			return "", "", false
		}
		number := strings.TrimRight(m[1], ".):")
		// Steps count from 1 in each phase.
		if outer := match(h.parent.title); outer != nil && !strings.Contains(number, ".") {
			number = strings.TrimRight(outer[1], ".):") + "." + number
		}
		return number, h.title[len(m[0]):], true
	}
}

// numberedWork reads "### 2. Add the route" under a heading such as "Implementation steps".
func numberedWork(h *heading) (number, title string, ok bool) {
	if !workTitle().MatchString(h.parent.words) {
		return "", "", false
	}
	return numberedBy(numberedHeading().FindStringSubmatch)(h)
}

// innermost returns the headings that a reader accepts, less those that only group others.
func (o *contents) innermost(read headingReader) []*heading {
	var found []*heading
	groups := map[*heading]bool{}
	for _, h := range o.headings {
		if _, _, ok := read(h); ok && !h.noWork {
			found = append(found, h)
			for above := h.parent; above != nil; above = above.parent {
				groups[above] = true
			}
		}
	}
	return slices.DeleteFunc(found, func(h *heading) bool { return groups[h] })
}

func (o *contents) takeSeveral(read headingReader) bool {
	return len(o.innermost(read)) > 1 && o.take(read)
}

func (o *contents) take(read headingReader) bool {
	found := o.innermost(read)
	for _, h := range found {
		number, title, _ := read(h)
		h.task = taskOfHeading(h, number, title)
		if number != "" {
			o.byNumber[number] = h.task
		}
	}
	return len(found) > 0
}

func (o *contents) hasHeadingTasks() bool {
	return slices.ContainsFunc(o.headings, func(h *heading) bool { return h.task != nil })
}

// checkPhases refuses a list of boxes that would leave out a whole phase.
func (o *contents) checkPhases() error {
	read := numberedBy(phaseHeading().FindStringSubmatch)
	phases, covered := o.innermost(read), map[string]bool{}
	for _, h := range phases {
		number, _, _ := read(h)
		covered[number] = covered[number] || h.boxes > 0
	}
	for _, line := range o.lines {
		if line.box != nil {
			if m := phaseHeading().FindStringSubmatch(line.box.title); m != nil {
				covered[m[1]] = true
			}
		}
	}
	for _, h := range phases {
		number, _, _ := read(h)
		inPhaseWithBoxes := h.parent.boxes > 0 && phaseHeading().MatchString(h.parent.title)
		if !covered[number] && !inPhaseWithBoxes && h.isDue() {
			return unclearTasks(h.line, "give its work boxes", "%q has no boxes, and other parts of the file have",
				text.Shorten(h.title, 60))
		}
	}
	return nil
}

// checkRepeats refuses phases that are listed twice, as in an overview and in full, or in two alternatives,
// and those that count down, as in a log of past work.
func (o *contents) checkRepeats() error {
	previous := 0
	for _, h := range o.headings {
		if h.task == nil {
			continue
		}
		if number, err := strconv.Atoi(h.task.number); err == nil && number < previous {
			return unclearTasks(h.line, "put the tasks in order", "number %d comes after %d", number, previous)
		} else if err == nil {
			previous = number
		}
		if o.byNumber[h.task.number] != h.task {
			return unclearTasks(h.line, `start the heading of each task with "Task" and a number`,
				"the heading on line %d has the same number", o.byNumber[h.task.number].line)
		}
	}
	return nil
}

// checkFences refuses a file whose next task has got into a code block, as a fence within a fence causes.
func (o *contents) checkFences() error {
	previous := 0
	for i, line := range o.lines {
		if t := line.section.task; t != nil && t.line == i+1 {
			previous, _ = strconv.Atoi(t.number) // Other numbers have no known successor.
		}
		if !line.code || previous == 0 || !strings.HasPrefix(line.text, "##") {
			continue
		}
		next := strconv.Itoa(previous + 1)
		isNext := slices.Contains(taskHeading().FindStringSubmatch(line.text), next) ||
			slices.Contains(phaseHeading().FindStringSubmatch(line.text), next)
		if isNext && o.byNumber[next] == nil {
			return unclearTasks(i+1, "close the block, and give a fence around other fences four backticks",
				"task %s is inside a code block", next)
		}
	}
	return nil
}

// unclearTasks refuses a file whose tasks would be a guess.
func unclearTasks(line int, fix, format string, args ...any) error {
	return strict.Invalid(line, "", "cannot tell what the tasks are: %s", fmt.Sprintf(format, args...)).
		Hint("%s, or have an agent rewrite the plan: acop plan --revise FILE", fix)
}
