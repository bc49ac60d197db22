package plan

import "slices"

// breakCycles walks the tasks in file order, and drops and reports each dependency that leads back onto
// the walk's path.
func breakCycles(after [][]int, dropped func(task, on int)) {
	visited, onPath := make([]bool, len(after)), make([]bool, len(after))
	var visit func(i int)
	visit = func(i int) {
		if visited[i] {
			return
		}
		visited[i], onPath[i] = true, true
		after[i] = slices.DeleteFunc(after[i], func(on int) bool {
			if onPath[on] {
				dropped(i, on)
			}
			return onPath[on]
		})
		for _, on := range after[i] {
			visit(on)
		}
		onPath[i] = false
	}
	for i := range after {
		visit(i)
	}
}
