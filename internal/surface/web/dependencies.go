package web

import (
	"context"
	"slices"

	"acop/internal/engine"
)

// dependencies is an item's neighbourhood on its page.
type dependencies struct {
	// State is the item's own.
	State state
	// Epic is nil for any other item. Its children are a list, and in no picture.
	Epic *epic
	// Drawing has no boxes for an epic, or for an item without neighbours.
	Drawing drawing
	// After and Before are the item's own neighbours, for a screen that is too narrow for the picture.
	After, Before []linkedItem
	// Partial is true when some of the item's own neighbours are left out.
	Partial bool
	// Root leads to the pages, and Graph to the one that has all the neighbours.
	Root, Graph string
}

func readNeighbourhood(ctx context.Context, board *engine.Board, id string) (*neighbourhood, error) {
	return engine.Read(ctx, board, func(v *engine.View) (*neighbourhood, error) {
		near, err := around(v, id, usualSteps, 1)
		if err != nil {
			return nil, err
		}
		near.epic, err = readEpic(v, near.Centre)
		return near, err
	})
}

func drawDependencies(near *neighbourhood, root string) dependencies {
	item, centre := near.Centre, near.items[0]
	d := dependencies{
		State: centre.state, Epic: near.epic, Partial: near.Total > neighboursPerPage,
		Root: root, Graph: root + graphPlace(item.ID()),
	}
	for _, other := range near.items[1:] {
		row := linkedItem{ID: other.ID, Title: other.Title, State: other.state}
		if slices.Contains(item.After, other.ID) {
			d.After = append(d.After, row)
		} else if slices.Contains(centre.before, other.ID) && other.ID != item.SupersededBy {
			d.Before = append(d.Before, row)
		}
	}
	if near.Total > 0 && near.epic == nil {
		d.Drawing = draw("Which items wait for which", near.nodes(root, itemPlace))
	}
	return d
}
