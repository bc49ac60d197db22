package verbs

import (
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// These bound the cost of a claim on a large board: how many items are
// compared at a time, and of how many the dependents are looked up in all.
const (
	chainsCompared = 1000
	chainLookups   = 10000
)

// chains measures, from the index alone, the longest chain of dependents that waits for an item.
type chains struct {
	view    *engine.View
	source  func(lease.Status, func(*board.Row) bool) error
	lengths map[string]int
}

// scan is [View.scan] with the longest chain first within a priority.
func (c *chains) scan(status lease.Status, visit func(*board.Row) bool) error {
	var rows []*board.Row
	var failure error
	flush := func() bool {
		for _, row := range rows {
			if _, failure = c.length(row.ID); failure != nil {
				return false
			}
		}
		slices.SortStableFunc(rows, func(a, b *board.Row) int { return c.lengths[b.ID] - c.lengths[a.ID] })
		return !slices.ContainsFunc(rows, func(row *board.Row) bool { return !visit(row) })
	}
	more := true
	err := c.source(status, func(row *board.Row) bool {
		if len(rows) == chainsCompared || (len(rows) > 0 && !row.SharesPriority(rows[0])) {
			more, rows = flush(), nil
		}
		rows = append(rows, row)
		return more
	})
	if err != nil {
		return err
	}
	if more {
		flush()
	}
	return failure
}

func (c *chains) length(id string) (int, error) {
	if length, known := c.lengths[id]; known || len(c.lengths) >= chainLookups {
		return length, nil
	}
	c.lengths[id] = 0 // Ends a cycle.
	dependents, err := c.view.Dependents(id)
	if err != nil {
		return 0, err
	}
	for _, dependent := range dependents {
		below, err := c.length(dependent)
		if err != nil {
			return 0, err
		}
		c.lengths[id] = max(c.lengths[id], below+1)
	}
	return c.lengths[id], nil
}
