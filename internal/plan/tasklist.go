package plan

import (
	"fmt"

	"acop/lease"
)

// taskList gathers the tasks of another tool, and mends what real files get wrong: repeated IDs, dangling
// dependencies and cycles.
type taskList struct {
	format Format
	drafts []lease.Draft
	// copies has the positions of the tasks that the file gave each ID.
	copies                    map[string][]int
	mapped, leftOut, warnings remarks
	// resolved is true if After holds the IDs that add returned, so that a repeated ID means its first task alone.
	resolved bool
}

func newTaskList(format Format) *taskList {
	return &taskList{
		format: format, copies: map[string][]int{}, mapped: remarks{}, leftOut: remarks{}, warnings: remarks{},
	}
}

// add takes the next task, and returns its ID on the board, which differs if the ID is repeated.
// A finished task has the status accepted. After may name tasks that come later, or never.
func (l *taskList) add(d lease.Draft) (string, error) {
	given, at := d.WorkItem.ID, len(l.drafts)
	switch {
	case at == lease.MaxImportItems:
		return "", tooManyItems(d.Line)
	case textBytes(&d) > lease.MaxRecordBytes:
		return "", recordTooBig(d.Line, "description")
	}
	if earlier := len(l.copies[given]); earlier > 0 {
		for n := earlier + 1; len(l.copies[d.WorkItem.ID]) > 0; n++ {
			d.WorkItem.ID = fmt.Sprintf("%s_%d", given, n)
		}
		l.copies[d.WorkItem.ID] = []int{at}
		l.warnings.add("repeated_id", "repeated ID, so the later task got another", d.WorkItem.ID)
		for i := range d.Entries {
			d.Entries[i].WorkItemID = d.WorkItem.ID
		}
	}
	l.copies[given] = append(l.copies[given], at)
	l.drafts = append(l.drafts, d)
	return d.WorkItem.ID, atLine(d.Line, lease.CheckID("id", d.WorkItem.ID))
}

// file mends the dependencies, and returns the tasks with the report.
func (l *taskList) file() (File, error) {
	after, err := l.dependencies(l.parents())
	if err != nil {
		return File{}, err
	}
	breakCycles(after, l.closesCycle)
	for i := range l.drafts {
		// The empty list makes a repeat drop a dependency that has left the file.
		l.drafts[i].After = make([]string, len(after[i]))
		for j, on := range after[i] {
			l.drafts[i].After[j] = l.id(on)
		}
	}
	report := &Report{
		Format: l.format, Mapped: l.mapped.sorted(), LeftOut: l.leftOut.sorted(), Warnings: l.warnings.sorted(),
	}
	return File{Drafts: l.drafts, Report: report}, nil
}

func (l *taskList) id(i int) string { return l.drafts[i].WorkItem.ID }

func (l *taskList) finished(i int) bool { return l.drafts[i].WorkItem.Status.Finished() }

// dependencies returns, for each task, the positions of those it waits for.
// To wait for a repeated ID is to wait for every copy.
func (l *taskList) dependencies(related func(a, b int) bool) ([][]int, error) {
	after := make([][]int, len(l.drafts))
	// lastDependent finds a repeated dependency without a search. It holds positions plus one.
	lastDependent := make([]int, len(l.drafts))
	entries, limit := 0, maxEntries(0)
	for i := range l.drafts {
		for _, name := range l.drafts[i].After {
			edge := l.id(i) + " -> " + name
			copies := l.copies[name]
			if len(copies) == 0 {
				l.warnings.add("dangling_dependency", "dropped a dependency on a task that is not in the file", edge)
			} else if l.resolved {
				copies = copies[:1]
			}
			entries += len(copies)
			if entries > limit {
				return nil, tooManyEntries(l.drafts[i].Line, limit)
			}
			for _, on := range copies {
				switch {
				case on == i:
					l.warnings.add("self_dependency", "dropped a dependency of a task on itself", edge)
				case related(i, on):
					l.warnings.add("parent_dependency", "dropped a dependency between a task and one that contains it",
						edge)
				case l.finished(i) && !l.finished(on):
					// Without these, a cycle through finished work never costs open work a real dependency.
					l.leftOut.add("moot_dependency", "dependency of finished work on open work", edge)
				case lastDependent[on] != i+1:
					lastDependent[on] = i + 1
					after[i] = append(after[i], on)
				}
			}
		}
	}
	return after, nil
}

// closesCycle makes open work that has lost a dependency wait for a person, since its order is unknown.
func (l *taskList) closesCycle(i, on int) {
	edge := l.id(i) + " -> " + l.id(on)
	if l.finished(i) {
		l.warnings.add("cycle", "dropped a dependency that closes a cycle of finished tasks", edge)
		return
	}
	l.warnings.add("open_cycle", "dropped a dependency that closes a cycle, and blocked the task until acop unblock",
		edge)
	l.drafts[i].Blockers = append(l.drafts[i].Blockers, lease.Blocker{
		Code: lease.BlockerDecision, Severity: "medium", Summary: "was in a cycle of dependencies with " + l.id(on),
	})
}

// parents drops those that are not in the file or that form a cycle.
// Its result tells whether one of two tasks contains the other.
func (l *taskList) parents() (related func(a, b int) bool) {
	children := make([][]int, len(l.drafts))
	for i := range l.drafts {
		if d := &l.drafts[i]; len(l.copies[d.Parent]) > 0 {
			children[l.copies[d.Parent][0]] = append(children[l.copies[d.Parent][0]], i)
		} else if d.Parent != "" {
			l.warnings.add("dangling_parent", "dropped a parent that is not in the file", l.id(i)+" -> "+d.Parent)
			d.Parent = ""
		}
	}
	// A task contains those that the walk enters before it leaves the task.
	entered, left, step := make([]int, len(l.drafts)), make([]int, len(l.drafts)), 0
	var walk func(i int)
	walk = func(i int) {
		step++
		entered[i] = step
		for _, child := range children[i] {
			if entered[child] == 0 {
				walk(child)
			}
		}
		left[i] = step
	}
	for i := range l.drafts {
		if l.drafts[i].Parent == "" {
			walk(i)
		}
	}
	for i := range l.drafts {
		if d := &l.drafts[i]; entered[i] == 0 {
			l.warnings.add("parent_cycle", "dropped a parent that leads into a cycle of parents",
				l.id(i)+" -> "+d.Parent)
			d.Parent = ""
			walk(i)
		}
	}
	return func(a, b int) bool { return entered[a] <= left[b] && entered[b] <= left[a] }
}
