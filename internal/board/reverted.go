package board

import (
	"slices"

	"acop/internal/set"
	"acop/lease"
)

// BlockerReverted holds up an item that comes after work which has been reverted. To resolve it is to go on without.
const BlockerReverted = "x.acop.upstream_reverted"

// Foundation is the landed work that an item comes after, however indirectly.
type Foundation struct {
	Landed []*lease.Item `json:"landed,omitempty"`
	// Reverts are the items that take some of that back.
	Reverts []Revert `json:"reverts,omitempty"`
	// Waivers are the summaries of the blockers for reverts that a person has resolved, on the item or below it.
	Waivers []string `json:"waivers,omitempty"`
}

// FoundationOf reads all that an item comes after.
func FoundationOf(find Finder, item *lease.Item) (found Foundation, err error) {
	seen := set.Of([]string{item.ID()})
	for queue := []*lease.Item{item}; len(queue) > 0; queue = queue[1:] {
		rounds, err := Rounds(find, queue[0])
		if err != nil {
			return found, err
		}
		for _, round := range rounds {
			for _, blocker := range round.Resolved {
				if blocker.Code == BlockerReverted {
					found.Waivers = append(found.Waivers, blocker.Summary)
				}
			}
		}
		implied, err := Implied(find, queue[0])
		if err != nil {
			return found, err
		}
		for _, named := range slices.Concat(queue[0].After, implied) {
			id, upstream, err := Current(find, named)
			if err != nil {
				return found, err
			}
			if upstream == nil || !seen.Add(id) {
				continue
			}
			queue = append(queue, upstream)
			if upstream.LandedIn != "" && upstream.Completion != nil && upstream.Completion.Change.HasCode() {
				found.Landed = append(found.Landed, upstream)
			}
		}
	}
	found.Reverts, err = RevertsAmong(find, found.Landed)
	return found, err
}
