package plan

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"acop/internal/lazy"
	"acop/internal/text"
	"acop/lease"
)

const markdownFormat Format = "markdown"

const titleRoom = 200

var markdownImporter = importer{
	format: markdownFormat, about: "a checklist, or tasks.md of Kiro, OpenSpec or spec-kit",
	usualFiles: []string{"tasks.md"},
	holds:      holdsChecklist, read: readMarkdown, hasDocuments: true,
}

var (
	// planLine is a sign of a YAML plan, whose summaries may have checklists of their own.
	planLine = lazy.Regexp(`^((\s*-\s+)?(title|id)|items|defaults):|^[\s-]*\w+:\s+[|>][-+]?\s*$`)
	// archived is what OpenSpec puts into the path of a change when it is done.
	archived = lazy.Regexp(`changes/archive/\d{4}-\d\d-\d\d-`)
	filePath = lazy.Regexp(`^(\./)?([\pL\pN_.@()\[\]-]+/)+([\pL\pN_.\[\]-]*\.\pL[\pL\pN]{0,9})?$`)
)

func holdsChecklist(in *input) bool {
	lines, matter := markdownLines(in.data[:min(len(in.data), 4*pieceBytes)])
	extension := strings.ToLower(filepath.Ext(in.name))
	named, mayBe := extension == ".md" || extension == ".markdown", extension != ".yaml" && extension != ".yml"
	// Headings and bullets alone are YAML too: a list of titles, with comments.
	hasSections, hasProse := false, false
	for _, line := range lines {
		isHeading := strings.HasPrefix(line, "##")
		hasSections = hasSections || isHeading
		switch {
		case strings.Contains(line, "[") && boxOf(line) != nil,
			isHeading && mayBe && taskHeading().MatchString(line),
			isHeading && named && (phaseHeading().MatchString(line) || stageOf(line) == stageDone):
			return true
		case strings.Contains(line, ":") && planLine().MatchString(line) && (!named || !hasSections || !hasProse):
			return false
		}
		hasProse = hasProse || line != "" && !strings.ContainsAny(line[:1], "#-`~ \t")
	}
	return strings.Contains(matter, "\ntodos:") ||
		named && hasSections && hasProse && !bytes.Contains(in.data, []byte("\nitems:"))
}

func readMarkdown(in *input) (File, error) {
	list := newTaskList(markdownFormat)
	list.resolved = true
	doc, err := parseChecklist(in.data, list)
	if err != nil {
		return File{}, err
	}
	if len(doc.tasks) == 0 {
		return File{}, unclearTasks(
			0,
			`start each task with a box, as in "- [ ] Fix the parser", or a heading such as "## Task 1"`,
			"the file has no tasks, as boxes or as headings",
		)
	}
	source, prefix := doc.origin(in.path)
	if in.path == "" {
		list.warnings.add("no_path",
			"read from a pipe, so the IDs depend on the first task; name the file to keep them stable", prefix+"*")
	}
	for _, t := range doc.tasks {
		key := t.number
		if key == "" {
			key = stableID(norm.NFC.String(t.title))
		}
		t.id, err = list.add(t.draft(prefix+key, source, list))
		if err != nil {
			return File{}, err
		}
	}
	if err := doc.order(prefix); err != nil {
		return File{}, err
	}
	for i, t := range doc.tasks {
		list.drafts[i].After = t.after
		// An epic that is finished takes no open work.
		if p := t.parent; p != nil && p.isEpic() && (t.done() || !p.done()) {
			list.drafts[i].Parent = p.id
		}
	}
	file, err := list.file()
	file.around.rest = doc.background()
	file.Prefix = prefix
	return file, err
}

// background returns the text outside the tasks, unless that is only headings.
func (c *checklist) background() string {
	if !slices.ContainsFunc(c.rest, func(line string) bool { return line != "" && line[0] != '#' }) {
		return ""
	}
	lines := slices.CompactFunc(c.rest, func(a, b string) bool { return a == "" && b == "" })
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// InRepository reports whether a folder is in a git repository.
func InRepository(folder string) bool {
	return !filepath.IsAbs(inRepository(filepath.Join(folder, "file")))
}

// origin names the file as every clone would, and returns what the IDs of its tasks start with.
// Changing that would duplicate the tasks of every file that was imported before.
func (c *checklist) origin(file string) (source, prefix string) {
	if file == "" {
		first := c.tasks[0]
		return "", "tasks-" + text.Digest(first.section.trail+"\n"+first.title, 4) + "-"
	}
	source = inRepository(file)
	return source, prefixOf(source)
}

// inRepository returns the path from the root of the file's repository, or the whole path if it is in none.
func inRepository(file string) string {
	if folder, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil {
		file = filepath.Join(folder, filepath.Base(file))
	}
	for root := filepath.Dir(file); root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, ".git")); err == nil {
			return filepath.ToSlash(file[len(root)+1:])
		}
	}
	return filepath.ToSlash(file)
}

func (t *task) draft(id, source string, list *taskList) lease.Draft {
	d := lease.Draft{Line: t.line, Labels: t.labels, Task: ownText(t.details())}
	d.WorkItem = lease.WorkItem{
		ID: id, Title: text.Shorten(t.title, titleRoom), Summary: t.summary(source), Status: lease.Ready,
	}
	// The files in the title of a heading are seldom all that its text names.
	if !t.isEpic() && !t.isHeading {
		d.WorkItem.Paths = pathsIn(t.title)
	}
	if level, found := strings.CutSuffix(t.section.words, " priority"); found {
		d.WorkItem.Priority = priorityWords[level]
	}
	if t.optional {
		d.WorkItem.Priority, d.Labels = "low", append(d.Labels, "optional")
		list.mapped.add("optional", "optional task as low priority, which no other task waits for", id)
	}
	switch {
	case t.done():
		d.WorkItem.Status = lease.Accepted
		list.mapped.add("done", "ticked as accepted and marked as imported, which no gate honours", id)
	case t.mark == "":
	case t.mark == "-" || t.mark == "~" || t.mark == "/":
		list.mapped.add("status", "task under way as free to claim", id)
	default:
		d.WorkItem.Status = lease.RequiresAttention
		// A repeat changes no status, so this is what stops work that was set aside since the last import.
		d.Blockers = []lease.Blocker{
			{Code: lease.BlockerDecision, Severity: "medium", Summary: "set aside in the imported file"},
		}
		list.mapped.add("status", fmt.Sprintf("box [%s] as requires_attention", t.mark), id)
	}
	return d
}

// summary has no line or task number, so that an edit elsewhere in the file leaves it as it is.
func (t *task) summary(source string) string {
	var parts []string
	if text.Shorten(t.title, titleRoom) != t.title {
		parts = append(parts, t.title)
	}
	parts = append(parts, t.details())
	if t.parent != nil {
		parts = append(parts, strings.TrimSpace("Part of: "+text.Shorten(t.parent.title, titleRoom)+"\n"+
			text.Shorten(t.parent.details(), contextRoom)))
	}
	if t.section.trail != "" {
		parts = append(parts, strings.TrimSpace("Section: "+t.section.trail+"\n"+t.section.introduction()))
	}
	if source != "" && t.number != "" {
		parts = append(parts, "From "+source+". Any specification and design are in the same folder.")
	} else if source != "" {
		parts = append(parts, "From "+source+".")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// pathsIn returns the files and folders that a title names with a slash.
func pathsIn(title string) []string {
	const most = 32
	var paths []string
	for word := range strings.FieldsFuncSeq(title, func(r rune) bool { return strings.ContainsRune(" \t`\"',;", r) }) {
		word = strings.TrimRight(strings.TrimLeft(word, "(*"), ".:)*")
		if !strings.Contains(word, "/") || !filePath().MatchString(word) || strings.Contains(word, "..") {
			continue
		}
		// A bracket in a file's name would be read as a pattern.
		word = strings.NewReplacer("[", "?", "]", "?").Replace(strings.TrimPrefix(word, "./"))
		if len(paths) < most && !slices.Contains(paths, word) && lease.CheckPath("paths", word) == nil {
			paths = append(paths, word)
		}
	}
	return paths
}
