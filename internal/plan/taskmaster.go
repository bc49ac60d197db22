package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"acop/internal/lazy"
	"acop/internal/strict"
)

var taskmasterImporter = importer{
	format: "taskmaster", about: "Taskmaster's tasks.json", holds: holdsTaskmaster, read: readTaskmaster,
	hasDocuments: true,
	usualFiles:   []string{".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json"},
}

const defaultTag = "master"

var taskmasterKey = lazy.Regexp(`"(?:testStrategy|subtasks|details|status)"\s*:`)

type taskmasterTask struct {
	ID           looseText        `json:"id"`
	Title        string           `json:"title"`
	Description  looseText        `json:"description"`
	Details      looseText        `json:"details"`
	TestStrategy looseText        `json:"testStrategy"`
	Criteria     looseText        `json:"acceptanceCriteria"`
	Status       string           `json:"status"`
	Priority     looseText        `json:"priority"`
	Dependencies []looseText      `json:"dependencies"`
	Subtasks     []taskmasterTask `json:"subtasks"`
}

// looseText takes what models write where text belongs: a number as it was typed, or a list as lines.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	var lines []string
	switch {
	case data[0] == '"' || data[0] == 'n':
		return json.Unmarshal(data, (*string)(t))
	case json.Unmarshal(data, &lines) == nil:
		*t = looseText(strings.Join(lines, "\n"))
	default:
		*t = looseText(bytes.TrimSuffix(data, []byte(".0")))
	}
	return nil
}

// holdsTaskmaster looks for a list of tasks at the top, where old files have it, or under a tag.
func holdsTaskmaster(in *input) bool {
	head := in.data[:min(len(in.data), pieceBytes)]
	tokens := strict.Tokens(head)
	if token, err := tokens.ReadToken(); err != nil || token.Kind() != '{' {
		return false
	}
	for tokens.StackDepth() > 0 {
		token, err := tokens.ReadToken()
		if err != nil {
			return false
		}
		if tokens.StackDepth() > 2 || token.Kind() != '"' {
			continue
		}
		if at := tokens.StackPointer(); at == "/items" {
			return false
		} else if at.LastToken() == "tasks" && tokens.PeekKind() == '[' {
			// A plan may call its items tasks too.
			return at != "/tasks" || taskmasterKey().Match(head)
		}
	}
	return false
}

func readTaskmaster(in *input) (File, error) {
	var tags map[string]json.RawMessage
	if _, err := strict.Tokens(in.data).ReadValue(); err != nil {
		return File{}, strict.SyntaxError(in.data, err)
	}
	if json.Unmarshal(in.data, &tags) != nil {
		return File{}, strict.Invalid(1, "", "must be one JSON object, with tasks or with tags that have tasks")
	}
	if bytes.HasPrefix(tags["tasks"], []byte("[")) && tags[defaultTag] == nil {
		tags[defaultTag] = slices.Concat([]byte(`{"tasks":`), tags["tasks"], []byte("}"))
		delete(tags, "tasks")
	}
	l, found := newTaskList("taskmaster"), false
	heading := cmp.Or(headingIn(tags["metadata"]), headingIn(tags["meta"]))
	var tickets []ticket
	for _, tag := range slices.SortedFunc(maps.Keys(tags), defaultTagFirst) {
		var content struct {
			Tasks    []taskmasterTask `json:"tasks"`
			Metadata json.RawMessage  `json:"metadata"`
		}
		if err := json.Unmarshal(tags[tag], &content); err != nil && tags[tag][0] == '{' {
			return File{}, wrongType(err)
		}
		if content.Tasks == nil {
			l.leftOut.add("key", "key that is not a tag with tasks", tag)
			continue
		}
		found = true
		top := ticket{id: "tm-"}
		if tag != defaultTag {
			top = ticket{id: "tm-" + tag + "-", labels: []string{tag}}
		} else {
			heading = cmp.Or(heading, headingIn(content.Metadata))
		}
		tickets = appendTaskmaster(tickets, top.id, &top, content.Tasks)
	}
	if !found {
		return File{}, strict.Invalid(1, "tasks", "is required, at the top or under a tag")
	}
	file, err := l.addTickets(tickets)
	file.Heading = heading
	return file, err
}

func defaultTagFirst(a, b string) int {
	return cmp.Or(cmp.Compare(strings.TrimPrefix(a, defaultTag), strings.TrimPrefix(b, defaultTag)), cmp.Compare(a, b))
}

// appendTaskmaster adds tasks and their subtasks. A tag's prefix stands in as the parent of its top tasks.
func appendTaskmaster(tickets []ticket, prefix string, parent *ticket, tasks []taskmasterTask) []ticket {
	isSubtask := parent.id != prefix
	// A bare number means a sibling, and a dotted one counts from the top.
	resolve := func(id looseText) string {
		if given := strings.TrimSpace(string(id)); !isSubtask || strings.Contains(given, ".") {
			return prefix + given
		}
		return parent.id + "." + strings.TrimSpace(string(id))
	}
	siblings := make(map[string]bool, len(tasks))
	for i := range tasks {
		tasks[i].ID = cmp.Or(tasks[i].ID, looseText(stableID(tasks[i].Title)))
		siblings[resolve(tasks[i].ID)] = true
	}
	for _, task := range tasks {
		t := ticket{
			id: resolve(task.ID), title: task.Title, status: task.Status, labels: parent.labels,
			priority: cmp.Or(string(task.Priority), parent.priority),
			summary: paragraphs([2]string{"", string(task.Description)}, [2]string{"Details:\n", string(task.Details)},
				[2]string{"Acceptance criteria:\n", string(task.Criteria)}, [2]string{
					"Test strategy:\n", string(task.TestStrategy),
				}),
		}
		for _, on := range task.Dependencies {
			if on == "" {
				continue
			}
			id := resolve(on)
			if !siblings[id] {
				// With no such sibling, the number can only mean a top task.
				id = prefix + strings.TrimSpace(string(on))
			}
			t.after = append(t.after, id)
		}
		if isSubtask {
			t.parent = parent.id
			if stageOf(parent.status) == stageDone {
				t.hold = "its parent is done"
			}
		}
		tickets = appendTaskmaster(append(tickets, t), prefix, &t, task.Subtasks)
	}
	return tickets
}
