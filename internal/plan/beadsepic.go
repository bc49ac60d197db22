package plan

import (
	"slices"

	"acop/lease"
)

// findEpics marks the issues that become epics on the board. An epic that cannot start holds its children and one that
// can ends with them, so an issue for which either would differ from Beads is set aside instead.
func (in *beadsImport) findEpics(after [][]int) {
	in.epic = make([]bool, len(in.issues))
	tangled := in.reachesCycle(after)
	for i, b := range in.issues {
		open := in.openChildren(i)
		in.epic[i] = len(open) > 0 && !tangled[i] && !in.held[i] && b.Status != "blocked" && !b.isClosed() &&
			b.skipped() == "" &&
			in.setAside(i) == "" &&
			!slices.ContainsFunc(open, func(child int) bool { return in.parents[child][0] != i })
	}
}

func (in *beadsImport) openChildren(i int) []int {
	return slices.DeleteFunc(slices.Clone(in.children[i]), func(child int) bool {
		return !in.issues[child].blocks() || in.issues[child].skipped() != ""
	})
}

// reachesCycle marks the issues that would wait for ever if every parent waited for its children.
func (in *beadsImport) reachesCycle(after [][]int) []bool {
	visited, tangled := make([]bool, len(after)), make([]bool, len(after))
	var visit func(i int) bool
	visit = func(i int) bool {
		if !visited[i] && !in.issues[i].isClosed() {
			// The mark stands while the issue is on the walk's path.
			visited[i], tangled[i] = true, true
			tangled[i] = slices.ContainsFunc(after[i], visit) || slices.ContainsFunc(in.children[i], visit)
		}
		return tangled[i]
	}
	for i := range after {
		visit(i)
	}
	return tangled
}

// place gives a draft its epic and its labels.
func (in *beadsImport) place(d *lease.Draft, i int, after [][]int) {
	b := in.issues[i]
	for n, parent := range in.parents[i] {
		// An epic may wait for work that came after its closed child, which as a child would wait for that in turn.
		fits := b.blocks() || (b.isClosed() && len(after[parent]) == 0 && len(in.parents[parent]) == 0)
		if n == 0 && in.epic[parent] && fits {
			d.Parent = in.issues[parent].ID
		} else {
			in.leftOut.add("dependency_type", `"parent-child" dependency`, b.ID+" -> "+in.issues[parent].ID)
		}
	}
	d.Labels = slices.DeleteFunc(slices.Clone(b.Labels), func(label string) bool {
		return lease.CheckLabel("labels", label) != nil
	})
}
