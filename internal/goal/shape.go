package goal

import (
	"fmt"
	"slices"

	"acop/internal/set"
	"acop/internal/ui"
	"acop/lease"
)

// Shape says how much of a plan's open work can go on at once. Epics are no work.
type Shape struct {
	// CriticalPath is the longest chain of items that wait for each other, first to last.
	CriticalPath []string `json:"critical_path"`
	// Width is the most items of which none waits for another.
	Width int `json:"width"`
	// Overlaps has the pairs that own the same path, and of which neither waits for the other.
	Overlaps []Overlap `json:"overlaps"`
}

// Overlap is two items, and a path or symbol of the second that the first may own too.
type Overlap struct {
	IDs  []string `json:"work_item_ids"`
	Path string   `json:"path"`
}

// order knows the items of a plan by their positions.
type order struct {
	drafts []lease.Draft
	// direct lists what each item waits for, and waits[i][j] says whether i does for j, however indirectly.
	direct [][]int
	waits  [][]bool
	isWork []bool
	// chains has the longest chain of work that ends with each item.
	chains [][]string
}

// Measure leaves out the items that are done. It fails on a cycle.
func Measure(drafts []lease.Draft, done set.Set[string]) (Shape, error) {
	o := newOrder(drafts, done)
	shape := Shape{CriticalPath: []string{}, Overlaps: []Overlap{}}
	var work []int
	for i := range drafts {
		if err := o.visit(i, make([]bool, len(drafts))); err != nil {
			return Shape{}, err
		}
		if len(o.chains[i]) > len(shape.CriticalPath) {
			shape.CriticalPath = o.chains[i]
		}
		if o.isWork[i] {
			work = append(work, i)
		}
	}
	shape.Width = o.width(work)
	for n, i := range work {
		first := drafts[i].WorkItem
		var claim lease.Grant
		claim.Paths, claim.Symbols = first.Paths, first.Symbols
		for _, j := range work[n+1:] {
			if o.waits[i][j] || o.waits[j][i] {
				continue
			}
			second := drafts[j].WorkItem
			if shared := claim.Overlap(second.Paths, second.Symbols); shared != "" {
				shape.Overlaps = append(shape.Overlaps, Overlap{[]string{first.ID, second.ID}, shared})
			}
		}
	}
	return shape, nil
}

func newOrder(drafts []lease.Draft, done set.Set[string]) *order {
	n := len(drafts)
	o := &order{
		drafts: drafts, direct: make([][]int, n), waits: make([][]bool, n), isWork: make([]bool, n),
		chains: make([][]string, n),
	}
	position := map[string]int{}
	for i, d := range drafts {
		position[d.WorkItem.ID], o.isWork[i] = i, !done[d.WorkItem.ID]
	}
	for i, d := range drafts {
		if parent, found := position[d.Parent]; found {
			o.direct[parent], o.isWork[parent] = append(o.direct[parent], i), false
		}
		// What holds an epic back holds its children.
		seen := set.Set[int]{}
		for at, found := i, true; found && seen.Add(at); at, found = position[drafts[at].Parent] {
			for _, id := range drafts[at].After {
				if on, inPlan := position[id]; inPlan {
					o.direct[i] = append(o.direct[i], on)
				}
			}
		}
	}
	return o
}

func (o *order) visit(i int, onPath []bool) error {
	if o.waits[i] != nil {
		return nil
	}
	id := o.drafts[i].WorkItem.ID
	if onPath[i] {
		return fault(&o.drafts[i], "after", "%s waits for itself, through a cycle of dependencies", id)
	}
	onPath[i] = true
	waits := make([]bool, len(o.drafts))
	var longest []string
	for _, on := range o.direct[i] {
		if err := o.visit(on, onPath); err != nil {
			return err
		}
		waits[on] = true
		for j, further := range o.waits[on] {
			waits[j] = waits[j] || further
		}
		if len(o.chains[on]) > len(longest) {
			longest = o.chains[on]
		}
	}
	if o.isWork[i] {
		longest = append(slices.Clone(longest), id)
	}
	o.waits[i], o.chains[i] = waits, longest
	return nil
}

// width is, by Dilworth's theorem, the fewest chains that cover the work. Each match joins two chains.
func (o *order) width(work []int) int {
	follower := map[int]int{}
	var match func(i int, tried []bool) bool
	match = func(i int, tried []bool) bool {
		for _, j := range work {
			if !o.waits[i][j] || tried[j] {
				continue
			}
			tried[j] = true
			if other, taken := follower[j]; !taken || match(other, tried) {
				follower[j] = i
				return true
			}
		}
		return false
	}
	for _, i := range work {
		match(i, make([]bool, len(o.drafts)))
	}
	return len(work) - len(follower)
}

// Render writes the shape for people.
func (s Shape) Render(pg *ui.Page) {
	const overlapsShown = 20
	var path []ui.Phrase
	for _, id := range s.CriticalPath {
		path = append(path, ui.Plain(id))
	}
	pg.Say(ui.Labelled("Critical path:", ui.Joined(" -> ", path...)))
	pg.Say(ui.Labelled("Width:", ui.Plain(ui.Counted(s.Width, "item")+" at once")))
	if len(s.Overlaps) == 0 {
		pg.Say(ui.Labelled("Overlapping paths:", ui.Plain("none")))
		return
	}
	pg.Say(ui.Labelled("Overlapping paths:", ui.Plain("these items have to take turns")))
	for _, overlap := range s.Overlaps[:min(len(s.Overlaps), overlapsShown)] {
		pg.Bullet(ui.Joined(": ", ui.Strong(overlap.Path), ui.Commas(overlap.IDs)))
	}
	if more := len(s.Overlaps) - overlapsShown; more > 0 {
		pg.Bullet(ui.Faint(fmt.Sprintf("and %d more, which --json lists", more)))
	}
}
