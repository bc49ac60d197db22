package engine

import (
	"slices"

	"acop/internal/board"
	"acop/internal/set"
	"acop/lease"
)

// MayBuildOn reports whether work may start on an item that is not accepted, with so many levels allowed.
// The item and all below it must be completed, and none may have been left to a person.
func (v *View) MayBuildOn(upstream *lease.Item, levels int) (bool, error) {
	if levels < 1 || upstream.Status() != lease.Completed {
		return false, nil
	}
	stack, err := board.StackUnder(v.Find, upstream)
	if err != nil || stack.Levels >= levels || !stack.IsCompleted() {
		return false, err
	}
	for _, item := range append(stack.Items, upstream) {
		if item.Hold != nil || item.Review.SetAside() || item.Completion.ChangeUnknown {
			return false, nil
		}
		if paused, err := board.PauseOf(v.Peek, item); paused != nil || err != nil {
			return false, err
		}
	}
	return true, nil
}

// MayStartAhead reports whether a blocked item waits for nothing but work that it may build on.
func (v *View) MayStartAhead(item *lease.Item, levels int) (bool, error) {
	blocking := item.Blocking()
	if item.Status() != lease.Blocked || len(blocking) == 0 || len(item.Children) > 0 {
		return false, nil
	}
	for _, blocker := range blocking {
		if !blocker.IsDependency() {
			return false, nil
		}
		upstream, err := v.Find(blocker.DependsOn)
		if upstream == nil {
			return false, err
		}
		if may, err := v.MayBuildOn(upstream, levels); !may || err != nil {
			return false, err
		}
	}
	// Below upstream work that is accepted, some may have been sent back since.
	stack, err := board.StackUnder(v.Find, item)
	return err == nil && stack.IsCompleted() && stack.Levels <= levels, err
}

// StartableAhead returns the rows of the items that may start ahead, best first. It reads only the dependents of
// completed work.
func (v *View) StartableAhead(levels int) (rows []*board.Row, err error) {
	if levels < 1 {
		return nil, nil
	}
	var completed []string
	err = v.ScanNow(lease.Completed, func(row *board.Row) bool {
		completed = append(completed, row.ID)
		return true
	})
	if err != nil {
		return nil, err
	}
	seen := set.Set[string]{}
	for _, upstream := range completed {
		dependents, err := v.Dependents(upstream)
		if err != nil {
			return nil, err
		}
		for _, id := range dependents {
			if !seen.Add(id) {
				continue
			}
			item, err := v.Get(id)
			if err != nil {
				return nil, err
			}
			if may, err := v.MayStartAhead(item, levels); err != nil {
				return nil, err
			} else if may {
				rows = append(rows, board.RowOf(item))
			}
		}
	}
	slices.SortFunc(rows, board.CompareRank)
	return rows, nil
}

// ScanAhead returns a [View.ScanNow] for ready work, which also visits the items that may start ahead.
func (v *View) ScanAhead(levels int) func(lease.Status, func(*board.Row) bool) error {
	return func(status lease.Status, visit func(*board.Row) bool) error {
		rows, err := v.StartableAhead(levels)
		if err != nil {
			return err
		}
		more := true
		err = v.ScanNow(status, func(row *board.Row) bool {
			for more && len(rows) > 0 && board.CompareRank(rows[0], row) < 0 {
				more, rows = visit(rows[0]), rows[1:]
			}
			more = more && visit(row)
			return more
		})
		for ; err == nil && more && len(rows) > 0; rows = rows[1:] {
			more = visit(rows[0])
		}
		return err
	}
}

// stillAheadOn returns the current rounds of the work that an item is ahead on, and still comes after.
func (v *View) stillAheadOn(item *lease.Item, after []string) (on []string, err error) {
	for _, named := range item.Ahead.Upstream() {
		id, _, err := board.Current(v.Find, named)
		if err != nil {
			return nil, err
		}
		if slices.Contains(after, id) && !slices.Contains(on, id) {
			on = append(on, id)
		}
	}
	return on, nil
}
