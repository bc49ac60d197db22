package web

import (
	"context"

	"acop/internal/engine"
)

// dependencies is the picture of its neighbourhood on an item's page.
type dependencies struct {
	// Drawing has no boxes for an item without neighbours.
	Drawing drawing
	// Partial is true when some of the item's own neighbours are left out.
	Partial bool
	// Graph is the address of the page that has them all.
	Graph string
}

func readNeighbourhood(ctx context.Context, board *engine.Board, id string) (*neighbourhood, error) {
	return engine.Read(ctx, board, func(v *engine.View) (*neighbourhood, error) { return around(v, id, usualSteps, 1) })
}

func drawDependencies(near *neighbourhood, root string) dependencies {
	d := dependencies{Partial: near.Total > neighboursPerPage, Graph: root + graphPlace(near.Centre.ID())}
	if near.Total > 0 {
		d.Drawing = draw("Which items wait for which", near.nodes(root, itemPlace))
	}
	return d
}
