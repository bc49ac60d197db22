package board

import (
	"fmt"

	"acop/internal/text"
	"acop/lease"
)

// undoFeature lets a revert and an overrule complete an item under no claim. An acop that lacks it would take that for
// damage, and would build on reverted work.
const undoFeature = "undo"

// ListsUndo reports whether the board has the feature for reverts and overrules.
func (v *View) ListsUndo() bool { return v.listsFeature(undoFeature) }

// ListUndo gives the board that feature. On a signed board that takes a lead.
func (v *View) ListUndo() error { return v.listFeature(undoFeature) }

// RevertsOf returns the current round of the newest item that reverts a landed one, or nil, and the ID for the next.
// A cancelled one does not count. A landed item never changes, so its reverts are found by their IDs.
func RevertsOf(find Finder, landed *lease.Item) (newest *lease.Item, nextID string, err error) {
	const roomForNumber = 8
	rounds, err := Rounds(find, landed)
	if err != nil {
		return nil, "", err
	}
	stem := "revert-" + rounds[len(rounds)-1].ID()
	if len(stem) > lease.MaxIDBytes-roomForNumber {
		stem = "revert-" + text.Digest(landed.ID(), 12)
	}
	for number, id := 2, stem; ; number, id = number+1, fmt.Sprintf("%s-%d", stem, number) {
		first, err := find(id)
		if first == nil {
			return newest, id, err
		}
		if first.Reverts != landed.ID() {
			continue
		}
		_, current, err := Current(find, id)
		if err != nil {
			return nil, "", err
		}
		if current != nil && current.Status() != lease.Cancelled {
			newest = current
		}
	}
}

// RevertOf returns the item that takes back a landed one, or is about to. A revert that was itself reverted is none.
func RevertOf(find Finder, landed *lease.Item) (*lease.Item, error) {
	revert, _, err := RevertsOf(find, landed)
	if revert == nil || revert.Status() != lease.Consumed {
		return revert, err
	}
	restore, err := RevertOf(find, revert)
	if err != nil || (restore != nil && restore.Status() == lease.Consumed) {
		return nil, err
	}
	return revert, nil
}

// RevertedByItem says who reverts landed work. It names the first round, so that a waiver outlasts the others.
func RevertedByItem(find Finder, revert *lease.Item) (string, error) {
	rounds, err := Rounds(find, revert)
	return rounds[len(rounds)-1].ID() + " reverts", err
}

// RevertWords names landed work and who reverts it. A resolved blocker that has these words waives the revert.
func RevertWords(landedID, by string) string { return landedID + ", which " + by }

// RevertReason is the summary of a [BlockerReverted], given some [RevertWords].
func RevertReason(id, upstream string) string {
	return "comes after " + upstream + "; restore that work or do without it, then: acop unblock " + text.ShellWord(id)
}

// Revert is an item that takes back landed work.
type Revert struct {
	// Of is the landed item, and By is as [RevertedByItem] gives it.
	Of   string      `json:"of"`
	By   string      `json:"by"`
	Item *lease.Item `json:"item"`
}

// RevertsAmong returns what the board knows of reverts of some landed items.
func RevertsAmong(find Finder, landed []*lease.Item) (reverts []Revert, err error) {
	for _, item := range landed {
		revert, err := RevertOf(find, item)
		if err != nil {
			return nil, err
		}
		if revert == nil {
			continue
		}
		by, err := RevertedByItem(find, revert)
		if err != nil {
			return nil, err
		}
		reverts = append(reverts, Revert{Of: item.ID(), By: by, Item: revert})
	}
	return reverts, nil
}
