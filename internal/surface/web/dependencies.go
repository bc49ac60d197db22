package web

import (
	"cmp"

	"acop/internal/engine"
)

const (
	graphItemsRead  = 200
	graphItemsDrawn = 60
)

// dependencies is the picture of which items wait for which.
type dependencies struct {
	Drawing drawing
	// Partial is true when the bounds left items out.
	Partial bool
}

// drawDependencies draws the items that have an arrow, and marks the current one.
func drawDependencies(graph *engine.GraphResult, root, current string) dependencies {
	byID := map[string]engine.Node{}
	for _, item := range graph.Nodes {
		byID[item.ID] = item
	}
	var nodes []node
	drawn, partial := map[string]bool{}, graph.More
	add := func(item engine.Node) {
		if drawn[item.ID] {
			return
		}
		if len(nodes) == graphItemsDrawn {
			partial = true
			return
		}
		n := node{
			ID: item.ID, Title: cmp.Or(item.Title, item.ID), Detail: statusWords(item.Status) + " · " + item.ID,
			Class: string(item.Status), After: item.After,
		}
		if item.Status != "" {
			n.Link = root + itemPlace(item.ID)
		}
		if item.ID == current {
			n.Class += " current"
		}
		drawn[item.ID], nodes = true, append(nodes, n)
	}
	for _, item := range graph.Nodes {
		for _, upstream := range item.After {
			add(item)
			add(byID[upstream])
		}
	}
	return dependencies{draw("Which items wait for which", nodes), partial}
}
