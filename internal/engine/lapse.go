package engine

import "acop/lease"

// lapse is a claim that has expired by this clock, and is stored as active. The
// clock may be fast, so a write stores the expiry only if it cannot do without.
type lapse struct {
	grant *lease.Grant
	// held is the item as it is stored, under the claim.
	held lease.Item
	// final is set by a write that needs the claim to have ended, though it leaves the item waiting.
	final bool
}

// ToStore returns the item as a write stores it, and the claim that ends with that, if any.
// A lapsed claim stays on an item that is still the same work, and still waits for a worker.
func (v *View) ToStore(item *lease.Item) (*lease.Item, *lease.Grant) {
	l := v.lapsed[item.ID()]
	if l == nil {
		return item, nil
	}
	// The end of a claim that was ahead has brought blockers back, which the claim cannot stand beside.
	if l.final || l.held.Ahead != nil || !item.Status().Waiting() || !item.SameTerms(&l.held) ||
		item.Lane != l.held.Lane {
		return item, l.grant
	}
	kept := *item
	kept.WorkItem.Status, kept.ClaimID, kept.PastClaims = l.held.Status(), l.held.ClaimID, l.held.PastClaims
	return &kept, nil
}

// EndOwnLapse makes the write store the expiry of the caller's own claim on an item, if that has lapsed.
func (tx *Tx) EndOwnLapse(id string) {
	if l := tx.lapsed[id]; l != nil && l.grant.Claim.Worker == tx.Agent {
		l.final = true
	}
}

// RecordLapse makes the write store the end of an item's lapsed claim.
func (tx *Tx) RecordLapse(item *lease.Item) {
	tx.lapsed[item.ID()].final = true
	tx.Save(item)
}
