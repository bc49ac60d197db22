package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	taskTag      = lazy.Regexp("^[*`]*" + `\[(P|US\d+)\]` + "(?:\\*\\*|`)?" + `\s*`)
	phaseHeading = lazy.Regexp(`(?i)^\PL*(phase|step|stage|milestone|wave|sprint)\s+\w`)
	// reviewHeading starts the checks with which spec-kit reviews the list itself.
	reviewHeading = lazy.Regexp(`(?i)checklist|criteria|definition of done`)
)

// checklist is a Markdown file, as far as it concerns tasks.
type checklist struct {
	tasks []*task
	// statements are the lines under a heading about dependencies, and graphs the code blocks.
	statements, graphs []string
}

// heading is a section of the file.
type heading struct {
	level int
	// trail has the titles down to this one. phase is the line of the nearest that names a phase.
	trail                string
	phase                int
	intro                string
	parent               *heading
	hasTasks, hasNumbers bool
}

func (h *heading) introduction() string {
	if h.parent == nil || h.parent.level < 2 {
		return h.intro
	}
	return h.parent.introduction() + h.intro
}

// task is a line with a box, and the lines that belong to it.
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

// markdownLines blanks front matter, and a fence around the whole file.
func markdownLines(data []byte) []string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(data)), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t\x1a")
	}
	first := max(0, slices.IndexFunc(lines, func(line string) bool { return line != "" }))
	if language := strings.TrimLeft(lines[first], "`"); language != lines[first] &&
		(language == "markdown" || language == "md") {
		lines[first] = ""
		first = min(first+1, len(lines)-1)
	}
	if end := slices.Index(lines[first+1:], "---"); lines[first] == "---" && end > 0 {
		if matter := lines[first : first+end+2]; !slices.ContainsFunc(matter, func(line string) bool {
			return boxOf(line) != nil
		}) {
			clear(matter)
		}
	}
	return lines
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
			kind = lineKind{level: node.Level, title: strings.TrimSpace(string(segments.Value(source)))}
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
	t.listed = m[2][0] >= '0'
	if m[2][0] == '#' {
		// All that follows a heading belongs to it.
		t.indent = strings.Count(m[2], "#") - 7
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
	section *heading
	// open are the tasks that the next line may belong to, outermost first.
	open     []*task
	byNumber map[string]*task
	specKit  bool
}

func parseChecklist(data []byte, list *taskList) (*checklist, error) {
	if len(data) > maxMarkdownBytes {
		return nil, strict.TooLarge(0, "a Markdown file takes at most %d MiB", maxMarkdownBytes>>20).
			Hint("split the file")
	}
	lines := markdownLines(data)
	if len(lines) > strict.MaxValues {
		return nil, strict.TooLarge(0, "a Markdown file takes at most %d lines", strict.MaxValues).
			Hint("split the file")
	}
	kinds, blocks, err := classify(lines)
	if err != nil {
		return nil, err
	}
	p := checklistParser{
		checklist: checklist{graphs: blocks}, list: list, section: &heading{}, byNumber: map[string]*task{},
	}
	for i, line := range lines {
		kind, t := kinds[i], boxOf(line)
		if t != nil && (kind.code || kind.comment) {
			list.leftOut.add("example", "box in a code block or a comment", fmt.Sprintf("line %d", i+1))
			t = nil
		}
		switch {
		case kind.comment:
		case t != nil:
			t.line = i + 1
			p.addTask(t, line)
		case kind.level > 0 && (len(p.open) == 0 || indentOf(line) == 0):
			p.startSection(kind, i+1)
		default:
			p.addText(line, i > 0 && lines[i-1] != "", kind.code)
		}
		if len(p.tasks) > lease.MaxImportItems {
			return nil, tooManyItems(i + 1)
		}
	}
	return &p.checklist, nil
}

func (p *checklistParser) startSection(kind lineKind, line int) {
	parent := p.section
	for parent.level >= kind.level {
		parent = parent.parent
	}
	h := &heading{level: kind.level, trail: text.Shorten(kind.title, titleRoom), phase: parent.phase, parent: parent}
	if parent.trail != "" {
		h.trail = parent.trail + " > " + h.trail
	}
	if phaseHeading().MatchString(kind.title) {
		h.phase = line
	}
	p.section, p.open = h, nil
}

// enclosing closes the tasks that a line at this indentation is outside of, and returns the innermost of the rest.
func (p *checklistParser) enclosing(indent int) *task {
	for ; len(p.open) > 0; p.open = p.open[:len(p.open)-1] {
		if last := p.open[len(p.open)-1]; last.indent < indent {
			return last
		}
	}
	return nil
}

func (p *checklistParser) addTask(t *task, line string) {
	place := fmt.Sprintf("line %d", t.line)
	t.section, t.parent = p.section, p.enclosing(t.indent)
	t.title = cmp.Or(t.title, t.number)
	switch {
	case t.number == "" && t.parent != nil && t.parent.number != "":
		// These are the task's steps or its acceptance criteria.
		t.parent.body, t.parent.described = append(t.parent.body, line), true
		return
	case t.title == "":
		p.list.leftOut.add("empty", "box with no text", place)
		return
	case !t.done() && strings.HasPrefix(t.title, "~~") && strings.Count(t.title, "~~") == 2,
		t.parent != nil && t.parent.struck:
		p.list.leftOut.add("struck_out", "task that is struck out", place)
		t.struck, p.open = true, append(p.open, t)
		return
	case t.number == "" && p.specKit && !p.section.hasNumbers && reviewHeading().MatchString(p.section.trail):
		p.list.leftOut.add("review_checklist", "box of a checklist that has no task numbers", place)
		return
	}
	if dot := strings.LastIndexByte(t.number, '.'); t.parent == nil && dot > 0 {
		// Kiro often writes 2.1 at the same depth as 2.
		t.parent = p.byNumber[t.number[:dot]]
	}
	if parent := t.parent; parent != nil {
		parent.children, parent.needed = append(parent.children, t), parent.needed || !t.optional
		t.optional = t.optional || parent.optional
	}
	if t.number != "" {
		p.byNumber[t.number], p.section.hasNumbers, p.specKit = t, true, p.specKit || t.number[0] == 'T'
	}
	p.tasks, p.open, p.section.hasTasks = append(p.tasks, t), append(p.open, t), true
}

func (p *checklistParser) addText(line string, followsText, code bool) {
	content := strings.TrimSpace(line)
	rule := !code && len(content) > 2 && strings.Trim(content, "-=*_") == ""
	// A line that follows directly continues a task, however it is indented, unless it starts another entry.
	continues := content == "" || code ||
		followsText && !rule && !startsWith([]byte(content), "-") && !startsWith([]byte(content), "*")
	if !continues {
		p.enclosing(indentOf(line))
	}
	switch h := p.section; {
	case rule:
	case len(p.open) > 0:
		t := p.open[len(p.open)-1]
		t.body = append(t.body, line)
		t.described = t.described || content != "" && !annotation().MatchString(content)
	case content == "" || code:
	case strings.Contains(strings.ToLower(h.trail), "dependenc") && !h.hasTasks:
		p.statements = append(p.statements, content)
	case !h.hasTasks && len(h.intro) < contextRoom:
		h.intro += text.Shorten(content, contextRoom) + "\n"
	}
}
