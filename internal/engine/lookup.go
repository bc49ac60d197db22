package engine

import (
	"slices"
	"time"

	"acop/internal/text"
	"acop/lease"
)

// Find returns the item as it stands now, or nil if there is none.
func (v *View) Find(id string) (*lease.Item, error) {
	if item, ok := v.items[id]; ok {
		return item, nil
	}
	item, err := v.Item(id)
	if item == nil {
		return nil, err
	}
	grant, err := v.GrantOf(item)
	if err != nil {
		return nil, err
	}
	if grant != nil && !grant.Live(v.Now) {
		v.lapsed[id] = &lapse{grant: grant, held: *item}
		item.End(grant, lease.ClaimExpired, "", v.Now)
	}
	if err := v.await(item); err != nil {
		return nil, err
	}
	v.items[id] = item
	return item, nil
}

// Peek returns an item as Find last gave it or else as it is stored, and asks no extension.
func (v *View) Peek(id string) (*lease.Item, error) {
	if item, ok := v.items[id]; ok {
		return item, nil
	}
	return v.Item(id)
}

// Get is like find, but a missing item is an error.
func (v *View) Get(id string) (*lease.Item, error) {
	if err := lease.CheckID("work_item_id", id); err != nil {
		return nil, err
	}
	item, err := v.Find(id)
	if item == nil && err == nil {
		err = lease.Errorf(lease.CodeNotFound, "there is no work item %s", id).Hint("acop list --all").About(id)
	}
	return item, err
}

// LiveGrants returns the claims that hold an item now. The caller must not change them.
func (v *View) LiveGrants() ([]*lease.Grant, error) {
	active, err := v.ActiveGrants()
	return slices.DeleteFunc(active, func(g *lease.Grant) bool { return !g.Live(v.Now) }), err
}

// ClaimRef says which claim a verb means. With both fields empty it means the
// one claim that the caller holds.
type ClaimRef struct {
	// Ref is a claim ID or an item ID.
	Ref string `json:"ref,omitempty" arg:"REF"`
	// Inherited is the claim that the process was started under (ACOP_CLAIM). It
	// wins over an item ID, so that a process never picks up its successor's lease.
	Inherited string `json:"inherited_claim_id,omitempty" env:"ACOP_CLAIM"`
}

// ResolveClaim finds the claim that ref means, and its item.
func (v *View) ResolveClaim(ref ClaimRef) (*lease.Item, *lease.Grant, error) {
	if ref.Inherited != "" {
		item, grant, err := v.ItemAndClaim(ref.Inherited)
		if ref.Ref == "" || (err == nil && item.ID() == ref.Ref) {
			return item, grant, err
		}
	}
	if ref.Ref == "" {
		id, err := v.soleClaim()
		if err != nil {
			return nil, nil, err
		}
		return v.ItemAndClaim(id)
	}
	item, grant, err := v.ItemAndClaim(ref.Ref)
	if !lease.HasCode(err, lease.CodeClaimNotFound) {
		return item, grant, err
	}
	if item, err = v.Find(ref.Ref); err != nil {
		return nil, nil, err
	}
	if item == nil {
		return nil, nil, noClaim("there is no claim or work item %s", ref.Ref)
	}
	return v.claimOn(item)
}

// claimOn prefers the caller's own claim, ended or not, to somebody else's.
func (v *View) claimOn(item *lease.Item) (*lease.Item, *lease.Grant, error) {
	current, err := v.GrantOf(item)
	if err != nil || (current != nil && current.Claim.Worker == v.Agent) {
		return item, current, err
	}
	for _, past := range item.PastClaims {
		if past.Worker == v.Agent {
			return v.ItemAndClaim(past.ClaimID)
		}
	}
	if current == nil {
		return nil, nil, noClaim(
			"nobody holds %s",
			item.ID(),
		).Hint("acop claim %s", text.ShellWord(item.ID())).
			About(item.ID())
	}
	return item, current, nil
}

// ItemAndClaim returns the claim with an ID, and its item.
func (v *View) ItemAndClaim(id string) (*lease.Item, *lease.Grant, error) {
	grant, err := v.Grant(id)
	if err != nil {
		return nil, nil, err
	}
	if grant == nil {
		return nil, nil, noClaim("there is no claim %s", id)
	}
	item, err := v.Get(grant.Claim.WorkItemID)
	if err != nil {
		return nil, nil, err
	}
	if lapsed := v.lapsed[item.ID()]; lapsed != nil && lapsed.grant.Claim.ID == id {
		return item, lapsed.grant, nil
	}
	if grant.Claim.Status == lease.ClaimActive && item.ClaimID != id {
		return nil, nil, v.Disowned(grant)
	}
	return item, grant, nil
}

// soleClaim returns the caller's one live claim or, failing that, the lease it
// lost most recently, so that a late worker is told to stop.
func (v *View) soleClaim() (string, error) {
	active, err := v.ActiveGrants()
	if err != nil {
		return "", err
	}
	var live []string
	var lost lease.PastClaim
	for _, grant := range active {
		switch c := &grant.Claim; {
		case c.Worker != v.Agent:
		case grant.Live(v.Now):
			live = append(live, c.ID)
		case c.ExpiresAt.After(lost.EndedAt):
			lost = lease.PastClaim{ClaimID: c.ID, EndedAt: c.ExpiresAt}
		}
	}
	switch {
	case len(live) == 1:
		return live[0], nil
	case len(live) > 1:
		return "", lease.Errorf(lease.CodeUsage, "%s holds %d claims; name the item or the claim", v.Agent, len(live)).
			Hint("acop list --mine")
	case lost.ClaimID == "":
		if lost, err = v.LastLost(v.Agent); err != nil {
			return "", err
		}
	}
	if v.Now.Sub(lost.EndedAt) > 24*time.Hour {
		return "", noClaim("%s holds no claim", v.Agent).Hint("acop claim --next")
	}
	return lost.ClaimID, nil
}

// HeldClaim is like resolve, but refuses unless the caller holds the claim now.
func (v *View) HeldClaim(ref ClaimRef) (*lease.Item, *lease.Grant, error) {
	item, grant, err := v.ResolveClaim(ref)
	if err != nil {
		return nil, nil, err
	}
	return item, grant, grant.CheckHolder(v.Agent)
}

func noClaim(format, subject string) *lease.Error {
	return lease.Errorf(lease.CodeClaimNotFound, format, subject).Hint("acop list --mine")
}
