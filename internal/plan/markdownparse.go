package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"

	"acop/internal/lazy"
	"acop/internal/strict"
	"acop/internal/text"
	"acop/lease"
)

const (
	maxMarkdownBytes = 16 << 20
	// maxMarkdownDepth bounds the spaces and quote marks before a line's text.
	// The parser's time grows with their square.
	maxMarkdownDepth = 200
	// contextRoom is how much of a section's or a parent's text each task repeats.
	contextRoom = 600
)

var (
	// box is wider than GitHub's, as the tools' own patterns are: any indentation, and Kiro's [-] and star.
	box = lazy.Regexp(
		`^([ \t>]*)(#{1,6} +(?:- )?|[-*+]|\d+[.)])[ \t]*\[\s*([xX]|[^\pL\pN\s\]]\x{FE0F}?|)\s*\](\\?\*(?:\s|$))?(.*)`)
	// taskNumber is T001, 2.1 or "2.". A bare number is none, since a title may start with one.
	taskNumber = lazy.Regexp(
		`^(\*\*|\[|)(?:Task )?(T-?\d+[a-zA-Z]?(?:[.-]\d+)*|TXXX|\d+[a-z]?(?:\.\d+[a-z]?)+|\d+[a-z]?[.:)])` +
			`[.:]?(\*\*|\]|)[.:]?(\*?)(?:\s+(?:[-–—]\s+)?|$)`)
	taskTag = lazy.Regexp("^[*`]*" + `[\[(](P|US\d+)[\])]` + "(?:\\*\\*|`)?" + `\s*`)
	// counted starts a title that gives an order, such as "Step 2" or "US-002:".
	counted = lazy.Regexp(`^[*\[]*(?:(?i:` + phaseWords + `) \d|[A-Z]{1,6}-?\d+(?:\.\d+)*[*\]]*(?::|\s[-–—]\s))`)
)

// checklist is a Markdown file, as far as it concerns tasks.
type checklist struct {
	tasks []*task
	// statements are the lines under a heading about dependencies, and graphs the code blocks.
	statements, graphs []string
	// rest is the text that belongs to no task.
	rest []string
}

// task is a line with a box or a heading, and the lines that belong to it.
type task struct {
	line, indent        int
	mark, number, title string
	body, labels        []string
	// listed is true in a numbered list, which gives an order but no name.
	listed, optional, parallel, struck bool
	section                            *heading
	parent                             *task
	children                           []*task
	// needed is true if a child is not optional, and described if the task has details of its own.
	needed, described bool
	dedented          string
	// criterion is true of a box that is no work: a check of the result, or part of a legend.
	criterion bool
	// A heading has steps, which are the boxes below it.
	isHeading, hasStatus bool
	steps, stepsDone     int
	// listsOthers is true while the lines are a list under a label such as "Prerequisites:".
	listsOthers bool
	// waits are the dependencies that the file gives as data.
	waits []*task

	id    string
	after []string
}

func (t *task) done() bool { return strings.ContainsAny(t.mark, "xX✓✔✅☑") }

// isEpic reports whether the task only groups others. One with details of its own is work, which its subtasks follow.
func (t *task) isEpic() bool { return t.needed && !t.described }

func (t *task) details() string {
	if t.dedented != "" || len(t.body) == 0 {
		return t.dedented
	}
	margin := maxMarkdownDepth
	for _, line := range t.body {
		if line != "" {
			margin = min(margin, len(line)-len(strings.TrimLeft(line, " \t")))
		}
	}
	lines := make([]string, len(t.body))
	for i, line := range t.body {
		lines[i] = line[min(margin, len(line)):]
	}
	t.dedented, t.body = strings.Trim(strings.Join(lines, "\n"), "\n"), nil
	return t.dedented
}

// markdownLines blanks the front matter, which it returns, and a fence around the whole file.
// It drops the colours of a plan that was copied from a terminal.
func markdownLines(data []byte) (lines []string, matter string) {
	lines = strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(data)), "\n")
	for i, line := range lines {
		if strings.Contains(line, "\x1b[") {
			line = ansi.Strip(line)
		}
		lines[i] = strings.TrimRight(line, " \t\x1a")
	}
	first := max(0, slices.IndexFunc(lines, func(line string) bool { return line != "" }))
	if language := strings.TrimLeft(lines[first], "`"); language != lines[first] &&
		(language == "markdown" || language == "md") {
		lines[first] = ""
	}
	front := matterLines(lines)
	matter = strings.Join(front, "\n")
	clear(front)
	return lines, matter
}

// sourceLine is a line of the file, with what is known about it.
type sourceLine struct {
	lineKind
	text    string
	box     *task
	section *heading
}

// lineKind is what the Markdown parser says of a line.
type lineKind struct {
	// level and title are those of a heading.
	level         int
	title         string
	code, comment bool
}

// classify finds the headings, code and comments. It also returns the text of each code block.
func classify(lines []string) (kinds []lineKind, blocks []string, err error) {
	for i, line := range lines {
		margin := line[:len(line)-len(strings.TrimLeft(line, " \t>-*+.)0123456789"))]
		if strings.Count(margin, " ")+strings.Count(margin, "\t")+strings.Count(margin, ">") > maxMarkdownDepth {
			return nil, nil, strict.TooLarge(i+1, "a line of Markdown is indented by at most %d characters",
				maxMarkdownDepth)
		}
	}
	source := []byte(strings.Join(lines, "\n") + "\n")
	hasHashes := slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "## ") })
	kinds, at := make([]lineKind, len(lines)), lineCounter{data: source}
	root := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(mdtext.NewReader(source))
	err = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering || node.Type() != ast.TypeBlock || node.Lines().Len() == 0 {
			return ast.WalkContinue, nil
		}
		var kind lineKind
		segments := node.Lines()
		switch node := node.(type) {
		case *ast.Heading:
			// Among headings with hashes, dashes under a paragraph are meant as a rule.
			if !hasHashes || node.Level == 1 ||
				strings.Contains(lines[at.at(max(at.offset, segments.At(0).Start))-1], "#") {
				kind = lineKind{level: node.Level, title: strings.TrimSpace(string(segments.Value(source)))}
			}
		case *ast.FencedCodeBlock:
			kind.code, blocks = true, append(blocks, string(segments.Value(source)))
		case *ast.HTMLBlock:
			kind.comment = node.HTMLBlockType == ast.HTMLBlockType2
			if node.HasClosure() {
				segments.Append(node.ClosureLine)
			}
		}
		for i := range segments.Len() {
			kinds[at.at(max(at.offset, segments.At(i).Start))-1] = kind
		}
		return ast.WalkSkipChildren, nil
	})
	return kinds, blocks, err
}

// boxOf returns the task that a line starts, or nil.
func boxOf(line string) *task {
	m := box().FindStringSubmatch(line)
	if m == nil || strings.HasPrefix(m[5], "(") && m[4] == "" {
		return nil
	}
	t := &task{indent: indentOf(m[1]), mark: m[3], optional: m[4] != "", title: strings.TrimSpace(m[5])}
	t.listed = m[2][0] >= '0' || counted().MatchString(t.title)
	if m[2][0] == '#' {
		t.indent = headingIndent(strings.Count(m[2], "#"))
	}
	t.takeTags()
	if n := taskNumber().FindStringSubmatch(t.title); n != nil && len(n[2]) < 40 {
		t.number, t.title, t.optional = strings.TrimRight(n[2], ".:)"), t.title[len(n[0]):], t.optional || n[4] != ""
		t.takeTags()
		if n[1] == "**" && n[3] == "" {
			t.title = strings.Replace(t.title, "**", "", 1)
		}
	}
	return t
}

func (t *task) takeTags() {
	for m := taskTag().FindStringSubmatch(t.title); m != nil; m = taskTag().FindStringSubmatch(t.title) {
		t.title = t.title[len(m[0]):]
		if m[1] == "P" {
			t.parallel = true
		} else {
			t.labels = append(t.labels, m[1])
		}
	}
}

func indentOf(line string) int {
	margin := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	return len(margin) + 3*strings.Count(margin, "\t")
}

// checklistParser follows the lines of a file.
type checklistParser struct {
	checklist
	list    *taskList
	outline *contents
	// open are the tasks that the next line may belong to, outermost first.
	open     []*task
	byNumber map[string]*task
	// hasHeadings is true if some tasks are headings, and hasNumbers if some are boxes with a number.
	hasHeadings, hasNumbers bool
}

func parseChecklist(data []byte, list *taskList) (*checklist, error) {
	if len(data) > maxMarkdownBytes {
		return nil, strict.TooLarge(0, "a Markdown file takes at most %d MiB", maxMarkdownBytes>>20).
			Hint("split the file")
	}
	texts, matter := markdownLines(data)
	if len(texts) > strict.MaxValues {
		return nil, strict.TooLarge(0, "a Markdown file takes at most %d lines", strict.MaxValues).
			Hint("split the file")
	}
	if todos, err := todosIn(matter); err != nil || len(todos) > 0 {
		return &checklist{tasks: todos, rest: texts}, err
	}
	kinds, blocks, err := classify(texts)
	if err != nil {
		return nil, err
	}
	lines, err := findBoxes(texts, kinds, list)
	if err != nil {
		return nil, err
	}
	p := checklistParser{
		checklist: checklist{graphs: blocks}, list: list, outline: newContents(lines), byNumber: map[string]*task{},
	}
	if err := p.outline.chooseTasks(); err != nil {
		return nil, err
	}
	p.hasHeadings = p.outline.hasHeadingTasks()
	p.hasNumbers = slices.ContainsFunc(lines, func(l sourceLine) bool {
		return l.box != nil && l.box.number != "" && !l.box.criterion
	})
	for i := range lines {
		if err := p.addLine(i); err != nil {
			return nil, err
		}
		if len(p.tasks) > lease.MaxImportItems {
			return nil, tooManyItems(i + 1)
		}
	}
	p.outline.readProgressTables()
	for _, t := range p.tasks {
		t.settle()
	}
	return &p.checklist, nil
}

// findBoxes leaves out the boxes that are only examples.
func findBoxes(texts []string, kinds []lineKind, list *taskList) ([]sourceLine, error) {
	lines := make([]sourceLine, len(texts))
	// unclosed is the line of a box in a code block that has not ended yet.
	unclosed := 0
	for i, line := range texts {
		kind, t := kinds[i], boxOf(line)
		if !kind.code && line != "" {
			unclosed = 0
		}
		if t != nil && (kind.code || kind.comment) {
			list.leftOut.add("example", "box in a code block or a comment", fmt.Sprintf("line %d", i+1))
			if kind.code {
				unclosed = cmp.Or(unclosed, i+1)
			}
			t = nil
		} else if t != nil {
			t.line = i + 1
		}
		lines[i] = sourceLine{lineKind: kind, text: line, box: t}
	}
	if unclosed > 0 {
		return nil, unclearTasks(unclosed, "close the block", "this box is in a code block that never ends")
	}
	return lines, nil
}

func (p *checklistParser) addLine(i int) error {
	line := p.outline.lines[i]
	owner := line.section.owner()
	switch {
	case line.comment && owner == nil:
	case owner != nil && owner.line == i+1:
		p.open = nil
		if owner.struck {
			p.list.leftOut.add("struck_out", "task that is struck out", fmt.Sprintf("line %d", i+1))
		} else {
			p.tasks, owner.section.hasTasks = append(p.tasks, owner), true
		}
	case owner != nil:
		owner.takeLine(line)
	case line.box != nil:
		return p.addBox(line)
	case line.section.line == i+1 && (len(p.open) == 0 || p.open[0].indent >= headingIndent(line.level)):
		p.open, p.rest = nil, append(p.rest, line.text)
	default:
		p.addText(i)
	}
	return nil
}

// headingIndent is below that of any other line, since all that follows a heading belongs to it.
func headingIndent(level int) int { return 2*level - 14 }

// enclosing closes the tasks that a line at this indentation is outside of, and returns the innermost of the rest.
// One space is a slip, which Markdown ignores.
func (p *checklistParser) enclosing(indent int) *task {
	for ; len(p.open) > 0; p.open = p.open[:len(p.open)-1] {
		if last := p.open[len(p.open)-1]; last.indent+1 < indent {
			return last
		}
	}
	return nil
}

// addBox tells the boxes that are tasks from the others.
func (p *checklistParser) addBox(line sourceLine) error {
	t, place := line.box, fmt.Sprintf("line %d", line.box.line)
	checks := t.number == "" && line.section.checks && !line.section.hasNumbers && (p.hasNumbers || p.hasHeadings)
	switch described := p.outline.byNumber[t.number]; {
	case t.criterion && len(p.open) > 0:
		last := p.open[len(p.open)-1]
		last.body, last.described = append(last.body, line.text), true
	case described != nil && !t.criterion:
		// An overview of the tasks that are headings, in which their progress is kept.
		described.mark = cmp.Or(described.mark, t.mark)
	case t.criterion || checks || p.hasHeadings && t.number == "" && t.done() && len(p.open) == 0:
		p.list.leftOut.add("review_checklist", "box that checks the work or explains a sign, and is no task", place)
		p.rest = append(p.rest, line.text)
	case p.hasHeadings && t.number == "" && len(p.open) == 0:
		return unclearTasks(t.line, `move it under a task, or under a heading such as "Success criteria"`,
			"the file has tasks that are headings, and this box is part of none")
	default:
		p.addTask(line)
	}
	return nil
}

func (p *checklistParser) addTask(line sourceLine) {
	t, place := line.box, fmt.Sprintf("line %d", line.box.line)
	t.section, t.parent = line.section, p.enclosing(t.indent)
	t.title = cmp.Or(t.title, t.number)
	// The tasks of a BMAD story are in order, with or without numbers.
	t.listed = t.listed || t.section.words == "tasks subtasks"
	switch {
	case t.number == "" && t.parent != nil && t.parent.number != "":
		// These are the task's steps or its acceptance criteria.
		t.parent.body, t.parent.described = append(t.parent.body, line.text), true
		return
	case t.title == "":
		p.list.leftOut.add("empty", "box with no text", place)
		return
	case !t.done() && strings.HasPrefix(t.title, "~~") && strings.Count(t.title, "~~") == 2,
		t.parent != nil && t.parent.struck:
		p.list.leftOut.add("struck_out", "task that is struck out", place)
		t.struck, p.open = true, append(p.open, t)
		return
	}
	if dot := strings.LastIndexByte(t.number, '.'); t.parent == nil && dot > 0 {
		// Kiro often writes 2.1 at the same depth as 2.
		t.parent = p.byNumber[t.number[:dot]]
	}
	if parent := t.parent; parent != nil {
		parent.children, parent.needed = append(parent.children, t), parent.needed || !t.optional
		t.optional = t.optional || parent.optional
		// T002 is no part of T001, however it is indented, so T001 is work.
		isPeer := strings.HasPrefix(parent.number, "T") && !strings.HasPrefix(t.number, parent.number)
		parent.described = parent.described || isPeer
	}
	if t.number != "" {
		p.byNumber[t.number] = t
	}
	p.tasks, p.open, t.section.hasTasks = append(p.tasks, t), append(p.open, t), true
}

// introducesBoxes reports whether a line is a label over further tasks, and so no part of the task above it.
func (p *checklistParser) introducesBoxes(i int) bool {
	lines := p.outline.lines
	if !isLabel(lines[i].text) {
		return false
	}
	next := slices.IndexFunc(lines[i+1:], func(l sourceLine) bool { return l.text != "" })
	if next < 0 {
		return false
	}
	box := lines[i+1+next].box
	return box != nil && !box.criterion && box.indent <= p.open[0].indent+1
}

// addText gives a line to the task above it, whether it is indented or not, up to a rule or the next heading.
func (p *checklistParser) addText(i int) {
	line := p.outline.lines[i]
	content, indent := strings.TrimSpace(line.text), indentOf(line.text)
	rule := !line.code && len(content) > 2 && strings.Trim(content, "-=*_") == ""
	outside := len(p.open) > 0 && indent <= p.open[0].indent
	switch {
	case content == "" || line.code || len(p.open) == 0:
	case outside && (rule || p.introducesBoxes(i) || strings.HasPrefix(content, "**Checkpoint")):
		p.open = nil
	case !outside && (p.outline.lines[i-1].text == "" || strings.ContainsAny(content[:1], "-*")):
		p.enclosing(indent + 1)
	}
	if rule {
		return
	}
	if len(p.open) > 0 {
		t := p.open[len(p.open)-1]
		t.body = append(t.body, line.text)
		t.described = t.described || content != "" && !annotation().MatchString(content)
		return
	}
	p.rest = append(p.rest, line.text)
	switch h := line.section; {
	case content == "" || line.code || h.hasTasks:
	case strings.Contains(strings.ToLower(h.trail), "dependenc"):
		p.statements = append(p.statements, content)
	case len(h.intro) < contextRoom:
		h.intro += text.Shorten(content, contextRoom) + "\n"
	}
}
