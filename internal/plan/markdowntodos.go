package plan

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"acop/internal/text"
)

// matterLines returns the lines between the two rules with which a file may start.
func matterLines(lines []string) []string {
	first := max(0, slices.IndexFunc(lines, func(line string) bool { return line != "" }))
	end := slices.Index(lines[first+1:], "---")
	if lines[first] != "---" || end <= 0 {
		return nil
	}
	matter := lines[first : first+end+2]
	if slices.ContainsFunc(matter, func(line string) bool { return boxOf(line) != nil }) {
		return nil
	}
	return matter
}

// todosIn returns the tasks that Cursor keeps in a plan's front matter.
func todosIn(matter string) ([]*task, error) {
	if !strings.Contains(matter, "\ntodos:") {
		return nil, nil
	}
	var plan struct {
		Todos []struct {
			ID, Content, Status string
			Dependencies        []string
		}
	}
	if len(matter) > 4*pieceBytes {
		return nil, unclearTasks(1, "shorten it", "the front matter is too long")
	}
	if err := yaml.Unmarshal([]byte(matter), &plan); err != nil {
		return nil, unclearTasks(
			1,
			"correct it",
			"the todos of the front matter cannot be read (%s)",
			text.Line(err.Error()),
		)
	}
	tasks, byID, section := make([]*task, len(plan.Todos)), map[string]*task{}, &heading{}
	for i, todo := range plan.Todos {
		title, more, _ := strings.Cut(strings.TrimSpace(todo.Content), "\n")
		if title == "" {
			return nil, unclearTasks(1, "give it one", "todo %d of the front matter has no content", i+1)
		}
		t := &task{line: 1, title: title, dedented: more, listed: true, section: section}
		switch stageOf(todo.Status) {
		case stageOpen, stageStarted:
		case stageDone:
			t.mark = "x"
		default:
			t.mark = "?"
		}
		tasks[i], byID[todo.ID] = t, t
	}
	for i, todo := range plan.Todos {
		for _, id := range todo.Dependencies {
			if on := byID[id]; on != nil {
				tasks[i].waits = append(tasks[i].waits, on)
			} else {
				tasks[i].after = append(tasks[i].after, id)
			}
		}
	}
	return tasks, nil
}
