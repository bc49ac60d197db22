package plan

import (
	"cmp"
	"encoding/json"
	"slices"
)

// dependencies returns, for each issue, the positions of those it waits for, by the rule of bd ready.
// It leaves out any that would block work for ever.
func (in *beadsImport) dependencies(limit int) ([][]int, error) {
	in.findFamilies()
	after := make([][]int, len(in.issues))
	// lastDependent finds a repeated dependency without a search. It holds positions plus one.
	lastDependent := make([]int, len(in.issues))
	own := make([][]int, len(in.issues))
	for i, b := range in.issues {
		own[i] = in.upstream(b)
		limit -= len(own[i])
		if limit < 0 {
			return nil, tooManyEntries(b.line, maxEntries(0))
		}
	}
	lastDescendant := make([]int, len(in.issues))
	for i, b := range in.issues {
		if b.skipped() != "" {
			continue
		}
		// A child waits for all that its open ancestors wait for. Written out, that holds on a board without epics too.
		lastDescendant[i] = i + 1
		for line := []int{i}; len(line) > 0; line = line[1:] {
			for _, on := range own[line[0]] {
				if (line[0] == i || in.issues[on].blocks()) && lastDependent[on] != i+1 {
					lastDependent[on] = i + 1
					if in.keeps(i, on) {
						after[i] = append(after[i], on)
					}
				}
			}
			for _, parent := range in.parents[line[0]] {
				if b.blocks() && in.issues[parent].blocks() && lastDescendant[parent] != i+1 {
					lastDescendant[parent] = i + 1
					line = append(line, parent)
				}
			}
			if line[0] != i {
				limit -= 1 + len(own[line[0]])
			}
			if limit < 0 {
				return nil, tooManyEntries(b.line, maxEntries(0))
			}
		}
	}
	breakCycles(after, in.closesCycle)
	return after, nil
}

func (in *beadsImport) findFamilies() {
	count := len(in.issues)
	in.parents, in.children, in.held = make([][]int, count), make([][]int, count), make([]bool, count)
	for i, b := range in.issues {
		for _, dependency := range b.Dependencies {
			if parent, known := in.position[dependency.On]; known && parent != i && dependency.Type == "parent-child" {
				in.parents[i], in.children[parent] = append(in.parents[i], parent), append(in.children[parent], i)
			}
		}
	}
}

// upstream returns the issues that b's own dependencies make it wait for.
func (in *beadsImport) upstream(b *bead) []int {
	if b.Status == "tombstone" {
		return nil
	}
	var positions []int
	for _, dependency := range b.Dependencies {
		on, known := in.position[dependency.On]
		edge, how := b.ID+" -> "+dependency.On, cmp.Or(dependency.Type, "blocks")
		switch {
		case !slices.Contains([]string{"blocks", "conditional-blocks", "waits-for", "parent-child"}, how):
			in.leftOut.add("dependency_type", quoted(how)+" dependency", edge)
		case !known:
			in.leftOut.add("dangling_dependency", "dependency on an issue that is not in the file", edge)
		case how == "parent-child":
		case how == "waits-for":
			positions = append(positions, in.awaitedChildren(on, dependency, edge)...)
		case how == "conditional-blocks":
			in.mapped.add("dependency_type", `"conditional-blocks" dependency as after, whatever the outcome`, edge)
			fallthrough
		default:
			positions = append(positions, on)
		}
	}
	return positions
}

// awaitedChildren reads a waits-for dependency, which is on the children of an issue and not on the issue itself.
func (in *beadsImport) awaitedChildren(spawner int, dependency beadDependency, edge string) []int {
	var metadata struct {
		Gate string `json:"gate"`
	}
	encoded := string(dependency.Metadata)
	// Metadata that cannot be read leaves the stricter gate, which is all children.
	_ = json.Unmarshal(dependency.Metadata, &encoded)
	_ = json.Unmarshal([]byte(encoded), &metadata)
	children := in.children[spawner]
	if metadata.Gate == "any-children" &&
		slices.ContainsFunc(children, func(i int) bool { return in.issues[i].isClosed() }) {
		in.leftOut.add("met_dependency", `"waits-for" dependency on any child, of which one is closed`, edge)
		return nil
	}
	in.mapped.add("dependency_type", `"waits-for" dependency as after all of the children`, edge)
	return children
}

// keeps reports whether the board can have a dependency.
func (in *beadsImport) keeps(i, on int) bool {
	b, upstream := in.issues[i], in.issues[on]
	edge := b.ID + " -> " + upstream.ID
	switch {
	case on == i:
		in.leftOut.add("self_dependency", "dependency of an issue on itself", edge)
		// Beads refuses such a dependency, but an epic that waits for its child holds that child back.
		in.held[i] = in.held[i] ||
			!slices.ContainsFunc(b.Dependencies, func(d beadDependency) bool { return d.On == b.ID })
	case upstream.skipped() != "":
		in.leftOut.add("skipped_dependency", "dependency on an issue that was left out", edge)
		in.held[i] = in.held[i] || upstream.blocks()
	case upstream.Status == "pinned":
		in.leftOut.add("pinned_dependency", "dependency on a pinned issue, which blocks nothing", edge)
	case b.isClosed() && !upstream.isClosed():
		// Without these, a cycle through closed work never costs open work a real dependency.
		in.leftOut.add("moot_dependency", "dependency of closed work on open work", edge)
	default:
		return true
	}
	return false
}

func (in *beadsImport) closesCycle(i, on int) {
	in.held[i] = true
	in.leftOut.add("cycle", "dependency that closes a cycle", in.issues[i].ID+" -> "+in.issues[on].ID)
}
