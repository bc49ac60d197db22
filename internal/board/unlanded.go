package board

import (
	"strings"

	"acop/lease"
)

// BlockerUnlanded holds up an item that cannot start before its accepted upstream work has landed.
const BlockerUnlanded = "x.acop.upstream_not_landed"

// IsUnlanded reports whether a blocker is one that the landing of upstream work resolves.
func IsUnlanded(b lease.Blocker) bool { return b.Code == BlockerUnlanded }

// Unlanded is what the index knows of a completed or accepted change.
type Unlanded struct {
	ID    string
	Files []string
	// LaterRound says that the item took over from another.
	LaterRound bool
}

// Unlanded returns the changes that are completed or accepted. It reads no item.
func (v *View) Unlanded() ([]Unlanded, error) {
	var changes []Unlanded
	err := v.each(key(tagUnlanded, "", ""), func(id, value []byte) (bool, error) {
		fields := strings.Split(string(value), "\x00")
		changes = append(changes, Unlanded{ID: string(id), LaterRound: fields[0] != "", Files: fields[1:]})
		return true, nil
	})
	return changes, err
}

func unlandedPosting(item *lease.Item) posting {
	fields := append([]string{item.Supersedes}, item.Completion.Change.Paths()...)
	return posting{key(tagUnlanded, "", item.ID()), []byte(strings.Join(fields, "\x00"))}
}
