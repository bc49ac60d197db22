package web

import (
	"cmp"
	"maps"
	"slices"

	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
	"acop/verbs"
)

const (
	neighboursPerPage = 30
	mostNeighbours    = 60
)

// neighbourhood is a bounded part of the graph.
// The graph verb follows every arrow to its end, which on a large board is most of it.
type neighbourhood struct {
	engine.Reply
	// Centre is nil in the picture of waiting work.
	Centre *lease.Item
	// Total counts what is paged: the centre's own neighbours, or the waiting items.
	Total int
	items []*neighbour
	has   set.Set[string]
	// epic is set on an epic's own page.
	epic *epic
}

// neighbour is an item with its arrows. An epic comes after its children, and a round after the one that it replaces.
type neighbour struct {
	verbs.Node
	before []string
	state  state
}

// add reads one item, unless the picture has it or is full.
func (n *neighbourhood) add(v *engine.View, id string) (*neighbour, error) {
	if len(n.items) >= mostNeighbours || !n.has.Add(id) {
		return nil, nil
	}
	near := &neighbour{Node: verbs.Node{ID: id}, state: stateOf("", nil)}
	n.items = append(n.items, near)
	item, err := v.Find(id)
	if lease.HasCode(err, lease.CodeDamaged) {
		n.Warnings = append(n.Warnings, err.Error())
		return near, nil
	} else if item == nil {
		return near, err
	}
	children, err := v.Below(id)
	if err != nil {
		return nil, err
	}
	dependents, err := v.Dependents(id)
	near.Title, near.Status = item.WorkItem.Title, item.Status()
	near.state = stateOf(item.Status(), item.Blocking())
	near.After = distinct(item.After, []string{item.Supersedes}, unfinishedFirst(children))
	near.before = distinct([]string{item.SupersededBy}, dependents)
	return near, err
}

func unfinishedFirst(items map[string]lease.Status) []string {
	place := func(id string) int {
		if items[id].Finished() {
			return 1
		}
		return 0
	}
	return slices.SortedFunc(maps.Keys(items), func(a, b string) int {
		return cmp.Or(place(a)-place(b), cmp.Compare(a, b))
	})
}

func distinct(lists ...[]string) []string {
	seen := set.Set[string]{}
	return slices.DeleteFunc(slices.Concat(lists...), func(id string) bool { return id == "" || !seen.Add(id) })
}

// beyond counts an item's neighbours that are not in the picture.
func (n *neighbourhood) beyond(near *neighbour) int {
	return len(slices.DeleteFunc(slices.Concat(near.After, near.before), func(id string) bool { return n.has[id] }))
}

// around returns an item, one page of its own neighbours, and what lies further up or down from those, nearest first.
func around(v *engine.View, id string, steps, number int) (*neighbourhood, error) {
	item, err := v.Get(id)
	if err != nil {
		return nil, err
	}
	n := &neighbourhood{Centre: item, has: set.Set[string]{}}
	centre, err := n.add(v, item.ID())
	if err != nil {
		return nil, err
	}
	type step struct {
		id       string
		upstream bool
		distance int
	}
	var queue []step
	own := slices.Concat(centre.After, centre.before)
	n.Total = len(own)
	for i := (number - 1) * neighboursPerPage; i < min(len(own), number*neighboursPerPage); i++ {
		queue = append(queue, step{own[i], i < len(centre.After), 1})
	}
	for ; len(queue) > 0 && len(n.items) < mostNeighbours; queue = queue[1:] {
		at := queue[0]
		near, err := n.add(v, at.id)
		if err != nil {
			return nil, err
		}
		if near == nil || at.distance == steps {
			continue
		}
		further := near.before
		if at.upstream {
			further = near.After
		}
		for _, id := range further {
			queue = append(queue, step{id, at.upstream, at.distance + 1})
		}
	}
	return n, nil
}

// waitingWork returns one page of the blocked items, and what they wait for.
func waitingWork(v *engine.View, number int) (*neighbourhood, error) {
	items, total, err := v.List(engine.ListRequest{
		Statuses: []lease.Status{lease.Blocked}, Offset: (number - 1) * neighboursPerPage, Limit: neighboursPerPage,
	})
	if err != nil {
		return nil, err
	}
	n := &neighbourhood{Total: total, has: set.Set[string]{}}
	for _, item := range items {
		if _, err := n.add(v, item.ID()); err != nil {
			return nil, err
		}
	}
	for _, waiting := range n.items[:len(items)] {
		for _, id := range waiting.After {
			if _, err := n.add(v, id); err != nil {
				return nil, err
			}
		}
	}
	return n, nil
}
