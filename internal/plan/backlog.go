package plan

import (
	"cmp"
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"acop/internal/lazy"
	"acop/internal/set"
	"acop/internal/strict"
	"acop/lease"
)

var backlogImporter = importer{
	format: "backlog", about: "a Backlog.md folder", folder: true, read: readBacklog,
	holds: func(in *input) bool { return backlogRoot(in.folder) != "" },
}

// backlogTask is the front matter of a task's file.
type backlogTask struct {
	ID, Title, Status, Priority, Type, Milestone string
	Labels, Dependencies, References             yamlWords
	Parent                                       string   `yaml:"parent_task_id"`
	Ordinal                                      *float64 `yaml:"ordinal"`
}

// yamlWords lets a single value stand for a list of one.
type yamlWords []string

func (w *yamlWords) UnmarshalYAML(node *yaml.Node) (err error) {
	*w, err = list("", node, scalar)
	*w = slices.DeleteFunc(*w, func(word string) bool { return word == "" })
	return err
}

var (
	backlogFileName = lazy.Regexp(`^[A-Za-z]+-\d[\d.]* - .*\.md$`)
	frontMatter     = lazy.Regexp(`(?s)\A\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\z)`)
	// Backlog.md takes @name without quotes, which YAML does not.
	bareMention   = lazy.Regexp(`(?m)^((?:assignee|reporter):.*?|\s*- )@.*$`)
	sectionMarker = lazy.Regexp(`(?m)^<!-- [A-Z_:]+:(?:BEGIN|END) -->\n?`)
	paddedNumber  = lazy.Regexp(`\b0+(\d)`)
)

// backlogRoot finds the backlog in a project or in its own folder. It returns "" if there is none.
func backlogRoot(folder fs.FS) string {
	for _, root := range []string{"backlog", ".backlog", "."} {
		for _, place := range []string{"tasks", "completed", "drafts"} {
			entries, _ := fs.ReadDir(folder, path.Join(root, place))
			if slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
				return backlogFileName().MatchString(e.Name())
			}) {
				return root
			}
		}
	}
	return ""
}

// backlogReader takes the files of a folder, within the limits of one import.
type backlogReader struct {
	*input
	list       *taskList
	bytes      int
	lastStatus string
	prefix     string
	tickets    []ticket
	ordinals   map[string]float64
}

func readBacklog(in *input) (File, error) {
	root := cmp.Or(backlogRoot(in.folder), ".")
	r := backlogReader{input: in, list: newTaskList("backlog"), ordinals: map[string]float64{}}
	var config struct {
		Statuses []string
		Prefix   string `yaml:"task_prefix"`
	}
	// Without a readable configuration, a status that is not a usual one blocks its task.
	if data, err := r.readFile(path.Join(root, "config.yml")); err == nil && yaml.Unmarshal(data, &config) == nil {
		r.prefix = strings.ToLower(config.Prefix)
		if len(config.Statuses) > 0 {
			r.lastStatus = config.Statuses[len(config.Statuses)-1]
		}
	}
	for _, place := range []string{"tasks", "completed", "drafts", "archive/tasks", "archive/drafts"} {
		files, _ := fs.Glob(in.folder, path.Join(root, place, "*.md"))
		for _, file := range files {
			if err := r.readTask(place, file); err != nil {
				return File{}, strict.InFile(filepath.Join(in.name, file), err)
			}
		}
	}
	if len(r.tickets) == 0 {
		return File{}, strict.Invalid(0, "", "has no tasks of Backlog.md").
			Hint("name the folder that holds tasks/ and config.yml")
	}
	r.followNewPrefix()
	slices.SortStableFunc(r.tickets, func(a, b ticket) int {
		return cmp.Or(cmp.Compare(r.ordinals[a.file], r.ordinals[b.file]), compareNumbered(a.id, b.id))
	})
	return r.list.addTickets(r.tickets)
}

// followNewPrefix mends references to task-7 in a project that has since given its tasks another prefix.
func (r *backlogReader) followNewPrefix() {
	ids := set.By(r.tickets, func(t ticket) string { return t.id })
	mend := func(id *string) {
		if number, old := strings.CutPrefix(*id, "task-"); old && !ids[*id] && ids[r.prefix+"-"+number] {
			*id = r.prefix + "-" + number
		}
	}
	for i := range r.tickets {
		mend(&r.tickets[i].parent)
		for j := range r.tickets[i].after {
			mend(&r.tickets[i].after[j])
		}
	}
}

func (r *backlogReader) readFile(name string) ([]byte, error) {
	if info, err := fs.Stat(r.folder, name); err != nil || !info.Mode().IsRegular() {
		return nil, lease.Errorf(lease.CodeUsage, "is not a file that can be read")
	}
	file, err := r.folder.Open(name)
	if err != nil {
		return nil, lease.Errorf(lease.CodeUsage, "cannot be read: %v", err)
	}
	defer file.Close()
	data, err := r.encoding.ReadText(file)
	r.bytes += len(data)
	if r.bytes > lease.MaxImportBytes {
		return nil, tooManyBytes(0)
	}
	return data, err
}

func (r *backlogReader) readTask(place, file string) error {
	if strings.HasPrefix(place, "archive") {
		// Backlog.md gives an archived task's ID to a new one.
		r.list.leftOut.add("archived", "archived file", file)
		return nil
	}
	data, err := r.readFile(file)
	if err != nil {
		return err
	}
	content := strings.ReplaceAll(string(data), "\r\n", "\n")
	match := frontMatter().FindStringSubmatch(content)
	if match == nil {
		r.list.leftOut.add("file", "file with no front matter", file)
		return nil
	}
	var task backlogTask
	if err := strict.CheckPiece([]byte(match[1]), 2); err != nil {
		return err
	}
	if err := yaml.Unmarshal([]byte("\n"+bareMention().ReplaceAllStringFunc(match[1], withoutMention)),
		&task); err != nil {
		return strict.Invalid(0, "", "the front matter is not valid: %v", err).
			Hint("put quotes around a title that has a colon")
	}
	fromName, _, _ := strings.Cut(strings.TrimSuffix(path.Base(file), ".md"), " - ")
	id := backlogID(cmp.Or(task.ID, fromName), fromName)
	t := ticket{
		id: id, title: task.Title, status: task.Status, priority: task.Priority, kind: task.Type, labels: task.Labels,
		parent: backlogID(task.Parent, id), file: filepath.Join(r.name, file), line: 1,
		summary: paragraphs([2]string{"", sectionMarker().ReplaceAllString(content[len(match[0]):], "")},
			[2]string{"Milestone: ", task.Milestone}, [2]string{"References: ", strings.Join(task.References, ", ")}),
	}
	for _, on := range task.Dependencies {
		t.after = append(t.after, backlogID(on, id))
	}
	switch known := stageOf(t.status); {
	case place == "drafts":
		t.hold = "it is a draft"
	case known == stageCancelled:
	case place == "completed", known == stageUnknown && strings.EqualFold(t.status, r.lastStatus):
		t.stage = stageDone
	}
	r.ordinals[t.file] = math.Inf(1)
	if task.Ordinal != nil {
		r.ordinals[t.file] = *task.Ordinal
	}
	r.tickets = append(r.tickets, t)
	return nil
}

// withoutMention drops a line's value if it names people, who are not imported, and quotes it otherwise.
func withoutMention(line string) string {
	if key, _, _ := strings.Cut(line, ":"); key == "assignee" || key == "reporter" {
		return key + ":"
	}
	indent, value, _ := strings.Cut(line, "- ")
	return indent + "- '" + strings.ReplaceAll(value, "'", "''") + "'"
}

// backlogID spells alike what Backlog.md takes for one ID: TASK-007, task-7, and 7 beside another task.
func backlogID(given, neighbour string) string {
	id := paddedNumber().ReplaceAllString(strings.ToLower(strings.TrimSpace(given)), "$1")
	if prefix, _, found := strings.Cut(strings.ToLower(neighbour), "-"); found && id != "" &&
		strings.Trim(id, "0123456789.") == "" {
		return prefix + "-" + id
	}
	return id
}

// compareNumbered puts task-2 before task-2.1, and that before task-10.
func compareNumbered(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(x, y string) int {
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	})
}
