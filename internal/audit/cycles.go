package audit

import (
	"fmt"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/text"
)

// FindCycle returns a path from one of the starts that ends by meeting itself, or nil.
// cleared holds what is known to lead to no cycle, and gains what this search clears.
func FindCycle[W comparable](starts []W, cleared map[W]bool, next func(W) ([]W, error)) ([]W, error) {
	var trail []W
	onTrail := map[W]bool{}
	var visit func([]W) ([]W, error)
	visit = func(nodes []W) ([]W, error) {
		for _, w := range nodes {
			if onTrail[w] {
				return append(trail[slices.Index(trail, w):], w), nil
			}
			if cleared[w] {
				continue
			}
			following, err := next(w)
			if err != nil {
				return nil, err
			}
			onTrail[w], trail = true, append(trail, w)
			if cycle, err := visit(following); cycle != nil || err != nil {
				return cycle, err
			}
			delete(onTrail, w)
			cleared[w], trail = true, trail[:len(trail)-1]
		}
		return nil, nil
	}
	return visit(starts)
}

func acyclic(c *itemChange) error {
	unlinked := len(c.Is.After)+len(c.Is.Children) == 0 && c.Is.Parent == ""
	same := c.Was != nil && slices.Equal(c.Was.After, c.Is.After) && c.Was.Parent == c.Is.Parent && slices.Equal(c.Was.Children, c.Is.Children)
	if unlinked || same {
		return nil
	}
	if c.acyclic == nil {
		c.acyclic = map[board.Moment]bool{}
	}
	find := c.ItemAfter
	if c.Is.Parent != "" {
		find = c.relative
	}
	cycle, err := FindCycle([]board.Moment{{ID: c.Is.ID()}}, c.acyclic, func(m board.Moment) ([]board.Moment, error) {
		return board.Awaited(find, m)
	})
	if cycle == nil {
		return err
	}
	ids := make([]string, len(cycle))
	for i, m := range cycle {
		ids[i] = m.ID
	}
	return fmt.Errorf("these items wait for each other: %s", text.Shorten(strings.Join(ids, " -> "), 1000))
}
