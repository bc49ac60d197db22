package board

import (
	"cmp"
	"slices"

	"acop/lease"
)

type rosterFile struct {
	ProtocolVersion string `json:"protocol_version"`
	*lease.Roster
}

// Roster returns the roster, or nil on an open board. It is shared and must not be changed.
func (v *View) Roster() (*lease.Roster, error) {
	id, err := v.Lookup(RosterFile)
	if id == "" {
		return nil, err
	}
	f := v.files
	f.mu.Lock()
	defer f.mu.Unlock()
	if id != f.rosterHash {
		stored := rosterFile{Roster: &lease.Roster{}}
		if _, err := v.Load(RosterFile, &stored); err != nil {
			return nil, err
		}
		f.roster, f.rosterHash = stored.Roster, id
	}
	return f.roster, nil
}

// PutRoster stores the roster, which makes the board a signed one.
func (v *View) PutRoster(roster *lease.Roster) error {
	if err := roster.Validate(); err != nil {
		return err
	}
	earlier, err := v.Lookup(RosterFile)
	if earlier != "" && v.Format() >= 2 {
		err = v.changeFormat(func(f *format) {
			if !slices.Contains(f.ReaderFeatures, rolesFeature) {
				f.ReaderFeatures = append(slices.Clip(f.ReaderFeatures), rolesFeature)
			}
		})
	}
	if err != nil {
		return err
	}
	return v.Store(RosterFile, rosterFile{lease.Version, roster})
}

// PolicyInForce is the policy as it applies: on a signed board, no key accepts its own work.
func (v *View) PolicyInForce() (lease.Policy, error) {
	policy, err := v.Policy()
	signed, unreadable := v.Lookup(RosterFile)
	policy.SelfAcceptance = policy.SelfAcceptance && signed == ""
	return policy, cmp.Or(err, unreadable)
}
