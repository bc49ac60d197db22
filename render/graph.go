package render

import (
	"slices"

	"acop/internal/ui"
	"acop/verbs"
)

const (
	branchWidth = 3
	deepestTree = 10
)

// graph draws each item once, under the upstream item that it waits for
// longest, and names its other upstream items beside it.
func (pg page) graph(r *verbs.GraphResult) {
	if len(r.Nodes) == 0 {
		pg.Say(ui.Plain("No items to draw."))
		pg.Suggest("Include finished work", ui.Command("graph", "--all"))
		return
	}
	f := newForest(r.Nodes)
	d := drawing{page: pg, forest: f, table: ui.NewTable(ui.Key, ui.Key, ui.Prose, ui.Remark), depthLimit: deepestTree}
	if pg.Terminal() {
		d.depthLimit = min(deepestTree, max(1, pg.Width/4/branchWidth))
	}
	for _, root := range f.roots {
		d.tree(root)
	}
	pg.Table(d.table)
	if pg.Terminal() && len(f.roots) < len(r.Nodes) {
		pg.Gap()
		pg.Say(ui.Faint("Each item waits for the one that it hangs from."))
	}
	if r.More {
		pg.Gap()
		pg.Say(ui.Faint("There is more: add "), ui.NoLimit())
	}
}

// forest is the graph with one upstream edge kept for each node.
type forest struct {
	nodes    []verbs.Node
	roots    []int
	children [][]int
}

// newForest visits nodes level by level, so a node's parent is its deepest
// upstream item. Nodes on a cycle are never reached, and become roots.
func newForest(nodes []verbs.Node) *forest {
	f := &forest{nodes: nodes, children: make([][]int, len(nodes))}
	dependents, waiting := make([][]int, len(nodes)), make([]int, len(nodes))
	for _, e := range edges(nodes) {
		dependents[e.from] = append(dependents[e.from], e.to)
		waiting[e.to]++
	}
	for i := range nodes {
		if waiting[i] == 0 {
			f.roots = append(f.roots, i)
		}
	}
	for queue := slices.Clone(f.roots); len(queue) > 0; queue = queue[1:] {
		parent := queue[0]
		for _, child := range dependents[parent] {
			waiting[child]--
			if waiting[child] == 0 {
				f.children[parent] = append(f.children[parent], child)
				queue = append(queue, child)
			}
		}
	}
	for i := range nodes {
		if waiting[i] > 0 {
			f.roots = append(f.roots, i)
		}
	}
	return f
}

// edge leads from an item to one that waits for it, by their positions among the nodes.
type edge struct{ from, to int }

func edges(nodes []verbs.Node) []edge {
	position := make(map[string]int, len(nodes))
	for i, node := range nodes {
		position[node.ID] = i
	}
	var all []edge
	for to, node := range nodes {
		for _, id := range node.After {
			if from, ok := position[id]; ok {
				all = append(all, edge{from, to})
			}
		}
	}
	return all
}

type drawing struct {
	*forest
	page       page
	table      *ui.Table
	depthLimit int
	// tooDeep holds the nodes that start again at the left edge.
	tooDeep []int
}

func (d *drawing) tree(root int) {
	for d.tooDeep = []int{root}; len(d.tooDeep) > 0; d.tooDeep = d.tooDeep[1:] {
		d.branch(d.tooDeep[0], "", "", "", 0)
	}
}

// branch draws a node after lead, and everything under it after margin.
func (d *drawing) branch(i int, parentID, lead, margin string, depth int) {
	node, children := d.nodes[i], d.children[i]
	label := "also after"
	if depth == 0 {
		label = "after"
	}
	others := slices.DeleteFunc(slices.Clone(node.After), func(id string) bool { return id == parentID })
	note := ui.Labelled(label, ui.Faint(d.page.Some(others, ", ")))
	if depth == d.depthLimit && len(children) > 0 {
		d.tooDeep, children = append(d.tooDeep, children...), nil
		note = ui.Joined("; ", note, ui.Faint("continues below"))
	}
	stem := "  "
	if len(children) > 0 {
		stem = "│ "
	}
	d.table.Rows = append(d.table.Rows, ui.Row{
		Cells: []ui.Phrase{
			ui.Concat(ui.Faint(lead), ui.Strong(node.ID)), ui.StatusOf(node.Status), ui.Plain(node.Title), note,
		},
		Margin: ui.Faint(margin + stem),
	})
	for n, child := range children {
		if n == len(children)-1 {
			d.branch(child, node.ID, margin+"└─ ", margin+"   ", depth+1)
		} else {
			d.branch(child, node.ID, margin+"├─ ", margin+"│  ", depth+1)
		}
	}
}
