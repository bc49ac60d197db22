package audit

import (
	"fmt"
	"slices"
	"strings"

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
	if len(c.Is.After) == 0 || (c.Was != nil && slices.Equal(c.Was.After, c.Is.After)) {
		return nil
	}
	if c.acyclic == nil {
		c.acyclic = map[string]bool{}
	}
	cycle, err := FindCycle([]string{c.Is.ID()}, c.acyclic, func(id string) ([]string, error) {
		item, err := c.ItemAfter(id)
		if item == nil || item.Status().Finished() {
			return nil, err
		}
		return item.After, nil
	})
	if cycle != nil {
		return fmt.Errorf("these items wait for each other: %s", text.Shorten(strings.Join(cycle, " -> "), 1000))
	}
	return err
}
