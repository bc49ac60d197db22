package engine

import (
	"slices"

	"acop/internal/board"
	"acop/lease"
)

// The index knows stored statuses only. Whether a claimed item is still held
// depends on the time, so those rows are worked out from the active claims.
// So are those of ready work that an extension finds outdated.

// ScanNow visits the items with a status, best first, until visit returns false.
func (v *View) ScanNow(status lease.Status, visit func(*board.Row) bool) error {
	rows, gone, err := v.corrections(status)
	if err != nil {
		return err
	}
	more := true
	if !status.Held() {
		err = v.Scan(status, func(row *board.Row) bool {
			for more && len(rows) > 0 && board.CompareRank(rows[0], row) < 0 {
				more, rows = visit(rows[0]), rows[1:]
			}
			more = more && (gone[row.ID] != nil || visit(row))
			return more
		})
	}
	for ; err == nil && more && len(rows) > 0; rows = rows[1:] {
		more = visit(rows[0])
	}
	return err
}

// CountNow counts the items in a status, corrected for what the index does not know yet.
func (v *View) CountNow(status lease.Status) (int, error) {
	rows, gone, err := v.corrections(status)
	if err != nil || status.Held() {
		return len(rows), err
	}
	stored, err := v.Count(status)
	return stored + len(rows) - len(gone), err
}

// corrections returns, in order, the rows that the index lacks under a status, and the items that it has wrongly.
func (v *View) corrections(status lease.Status) (rows []*board.Row, gone map[string]*lease.Item, err error) {
	if rows, err = v.claimedRows(status); err == nil && (status == lease.Ready || status == lease.Blocked) {
		gone, err = v.outdated()
	}
	if status == lease.Blocked {
		for _, item := range gone {
			rows = append(rows, board.RowOf(item))
		}
		gone = nil
	}
	slices.SortFunc(rows, board.CompareRank)
	return rows, gone, err
}

// claimedRows returns the items stored as claimed that have this status now.
func (v *View) claimedRows(status lease.Status) ([]*board.Row, error) {
	if !status.Held() && status != lease.Ready && status != lease.Blocked {
		return nil, nil
	}
	active, err := v.ActiveGrants()
	if err != nil {
		return nil, err
	}
	var rows []*board.Row
	for _, grant := range active {
		if grant.Live(v.Now) != status.Held() {
			continue
		}
		item, err := v.Find(grant.Claim.WorkItemID)
		if lease.HasCode(err, lease.CodeDamaged) {
			continue // The index reports it.
		}
		if err != nil {
			return nil, err
		}
		if item == nil {
			return nil, v.Disowned(grant)
		}
		if item.Status() == status {
			row := board.RowOf(item)
			if status.Held() {
				row.Worker = grant.Claim.Worker
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}
