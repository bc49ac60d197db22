package web

import (
	"cmp"
	"fmt"
	"slices"

	"acop/internal/text"
)

const (
	boxWidth, boxHeight = 200, 48
	layerGap, rowGap    = 48, 14
	drawingMargin       = 4
	longestLabel        = 28
)

// node is one box to draw.
type node struct {
	ID string
	// Title and Detail are the two lines of its label.
	Title, Detail string
	Class         string
	// Link is optional.
	Link string
	// After names the upstream nodes. Unknown IDs, and arrows that would close a cycle, are left out.
	After []string
}

// drawing is a laid-out graph, which the template "drawing" turns into SVG.
type drawing struct {
	Label                              string
	Width, Height, BoxWidth, BoxHeight int
	Boxes                              []box
	Edges                              []edge
}

type box struct {
	X, Y                                int
	Title, Detail, Tooltip, Class, Link string
}

type edge struct {
	Path  string
	Arrow bool
}

// slot is a place in a layer: a node's box, or a lane that takes its arrows past the boxes there.
type slot struct {
	// node is nil for a lane.
	node          *node
	layer, middle int
	from          []*slot
	// lane continues this slot into the next layer.
	lane *slot
}

// draw lays nodes out in layers from left to right, each after its upstream nodes. The caller bounds their number.
func draw(label string, nodes []node) drawing {
	d := drawing{Label: label, BoxWidth: boxWidth, BoxHeight: boxHeight}
	for _, layer := range layers(nodes) {
		d.Height = max(d.Height, stack(layer)+drawingMargin)
		for _, s := range layer {
			d.add(s)
		}
	}
	return d
}

func layers(nodes []node) [][]*slot {
	byID := map[string]*node{}
	for i := range nodes {
		byID[nodes[i].ID] = &nodes[i]
	}
	var all [][]*slot
	put := func(s *slot) *slot {
		if s.layer == len(all) {
			all = append(all, nil)
		}
		all[s.layer] = append(all[s.layer], s)
		return s
	}
	// A node under way maps to nil, which is what breaks a cycle.
	placed := map[string]*slot{}
	var place func(id string) *slot
	place = func(id string) *slot {
		if s, seen := placed[id]; seen || byID[id] == nil {
			return s
		}
		placed[id] = nil
		s := &slot{node: byID[id]}
		for _, upstream := range s.node.After {
			if from := place(upstream); from != nil {
				s.from, s.layer = append(s.from, from), max(s.layer, from.layer+1)
			}
		}
		for i, from := range s.from {
			for ; from.layer < s.layer-1; from = from.lane {
				if from.lane == nil {
					from.lane = put(&slot{layer: from.layer + 1, from: []*slot{from}})
				}
			}
			s.from[i] = from
		}
		placed[id] = put(s)
		return s
	}
	for i := range nodes {
		place(nodes[i].ID)
	}
	return all
}

// stack puts each slot as nearly level with its sources as room allows, and returns the layer's bottom.
func stack(layer []*slot) int {
	for _, s := range layer {
		for _, from := range s.from {
			s.middle += from.middle
		}
		s.middle /= max(1, len(s.from))
	}
	slices.SortStableFunc(layer, func(a, b *slot) int { return cmp.Compare(a.middle, b.middle) })
	bottom := drawingMargin - rowGap
	for _, s := range layer {
		half := 0
		if s.node != nil {
			half = boxHeight / 2
		}
		s.middle = max(s.middle, bottom+rowGap+half)
		bottom = s.middle + half
	}
	return bottom
}

func (d *drawing) add(s *slot) {
	left := drawingMargin + s.layer*(boxWidth+layerGap)
	d.Width = max(d.Width, left+boxWidth+drawingMargin)
	end := left + boxWidth
	if n := s.node; n != nil {
		end = left
		title, detail := text.Line(text.Shorten(n.Title, longestLine)), text.Line(text.Shorten(n.Detail, longestLine))
		d.Boxes = append(d.Boxes, box{
			X: left, Y: s.middle - boxHeight/2, Class: n.Class, Link: n.Link,
			Title: text.Shorten(title, longestLabel), Detail: text.Shorten(detail, longestLabel),
			Tooltip: title + "\n" + detail,
		})
	}
	// The curve ends early, so that the arrowhead sits on a level stretch.
	const level = 8
	start, bend := left-layerGap, left-(layerGap+level)/2
	for _, from := range s.from {
		path := fmt.Sprintf("M%d %d C%d %d %d %d %d %d H%d",
			start, from.middle, bend, from.middle, bend, s.middle, left-level, s.middle, end)
		d.Edges = append(d.Edges, edge{path, s.node != nil})
	}
}
