package board

import (
	"fmt"

	"acop/lease"
)

// GrantPath is where a claim belongs, given its status.
func GrantPath(grant *lease.Grant) string {
	if grant.Claim.Status == lease.ClaimActive {
		return ActivePath(grant.Claim.ID)
	}
	return EndedPath(grant.Claim.ID)
}

// DecodeGrant parses the file at path as a claim.
func (v *View) DecodeGrant(path string, data []byte) (*lease.Grant, error) {
	grant := &lease.Grant{}
	if err := v.Decode(path, data, grant); err != nil {
		return nil, err
	}
	if GrantPath(grant) != path {
		return nil, Damaged(path,
			fmt.Errorf("it holds the %s claim %s, which belongs in another file", grant.Claim.Status, grant.Claim.ID))
	}
	return grant, nil
}

// Grant returns a claim as it is stored, or nil if there is none.
func (v *View) Grant(claimID string) (*lease.Grant, error) {
	for _, path := range []string{ActivePath(claimID), EndedPath(claimID)} {
		data, err := v.Read(path)
		if err != nil {
			return nil, err
		}
		if data != nil {
			return v.DecodeGrant(path, data)
		}
	}
	return nil, nil
}

// GrantOf returns the claim that the item names as its holder's, or nil.
func (v *View) GrantOf(item *lease.Item) (*lease.Grant, error) {
	if item.ClaimID == "" {
		return nil, nil
	}
	grant, err := v.Grant(item.ClaimID)
	if err == nil && (grant == nil || grant.Claim.Status != lease.ClaimActive || grant.Claim.WorkItemID != item.ID()) {
		return nil, Damaged(ActivePath(item.ClaimID),
			fmt.Errorf("%s is held under this claim, which is missing or not its own", item.ID()))
	}
	return grant, err
}

// Disowned is the error for an active claim that its item does not name.
func (v *View) Disowned(grant *lease.Grant) error {
	return Damaged(ItemPath(grant.Claim.WorkItemID), fmt.Errorf("it does not name its active claim %s", grant.Claim.ID))
}

// PutGrant stores a claim, and moves it out of the active ones once it has ended.
func (v *View) PutGrant(grant *lease.Grant) error {
	if err := grant.Validate(); err != nil {
		return err
	}
	if err := v.Store(GrantPath(grant), grant); err != nil || grant.Claim.Status == lease.ClaimActive {
		return err
	}
	return v.Delete(ActivePath(grant.Claim.ID))
}
