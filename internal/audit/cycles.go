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

// ParentCycle returns a chain of parents above one of the items that meets itself, or nil. Finished items count too.
func ParentCycle(find board.Finder, ids []string, cleared map[string]bool) ([]string, error) {
	return FindCycle(ids, cleared, func(id string) ([]string, error) {
		item, err := find(id)
		if item == nil {
			return nil, err
		}
		epic, err := board.EpicOf(find, item)
		if epic == nil {
			return nil, err
		}
		return []string{epic.ID()}, nil
	})
}

// parentsEnd follows a successor too, since it inherits the children of the item that it replaces.
func parentsEnd(c *itemChange) error {
	var moved []string
	if c.Is.Parent != "" && (c.Was == nil || c.Was.Parent != c.Is.Parent) {
		moved = append(moved, c.Is.ID())
	}
	if c.Is.SupersededBy != "" && (c.Was == nil || c.Was.SupersededBy != c.Is.SupersededBy) {
		moved = append(moved, c.Is.SupersededBy)
	}
	if len(moved) == 0 {
		return nil
	}
	if c.rooted == nil {
		c.rooted = map[string]bool{}
	}
	cycle, err := ParentCycle(c.relative, moved, c.rooted)
	if cycle == nil {
		return err
	}
	return fmt.Errorf("these items are each other's parents: %s", text.Shorten(strings.Join(cycle, " -> "), 1000))
}

func acyclic(c *itemChange) error {
	if err := parentsEnd(c); err != nil {
		return err
	}
	unlinked := len(c.Is.After)+len(c.Is.Children) == 0 && c.Is.Parent == ""
	same := c.Was != nil && slices.Equal(c.Was.After, c.Is.After) && c.Was.Parent == c.Is.Parent &&
		slices.Equal(c.Was.Children, c.Is.Children)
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
