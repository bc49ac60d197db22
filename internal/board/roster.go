package board

import (
	"cmp"
	"slices"

	"acop/internal/text"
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
	if err != nil {
		return err
	}
	if earlier == "" && v.Format() == NewestFormat {
		// From now on only a lead could list the features.
		if err := v.ListAttempts(); err != nil {
			return err
		}
		if err := v.ListUndo(); err != nil {
			return err
		}
	}
	return v.Store(RosterFile, rosterFile{lease.Version, roster})
}

// PolicyInForce is the policy as it applies: on a signed board, no key accepts its own work.
func (v *View) PolicyInForce() (lease.Policy, error) {
	policy, err := v.Policy()
	if err != nil {
		return policy, err
	}
	signed, err := v.Lookup(RosterFile)
	policy.SelfAcceptance = policy.SelfAcceptance && signed == ""
	return policy, err
}

// CheckVisible refuses a name that nobody could see. It is for new writes only: a stored board may hold such a name.
func CheckVisible(agent string) error {
	if text.IsInvisible(agent) {
		return lease.Invalid("agent", "%+q has no visible character", agent).Hint("choose a name that can be read")
	}
	return nil
}

// CheckName refuses a new name that people could not tell from one on the roster or of a token.
func (v *View) CheckName(name string) error {
	if err := CheckVisible(name); err != nil {
		return err
	}
	roster, err := v.Roster()
	if err != nil {
		return err
	}
	tokens, err := v.Tokens()
	if err != nil {
		return err
	}
	var known []string
	for _, token := range tokens {
		known = append(known, token.Agent)
	}
	for _, member := range cmp.Or(roster, &lease.Roster{}).Agents {
		known = append(known, member.Name)
	}
	at := slices.IndexFunc(known, func(other string) bool { return text.SameName(other, name) })
	if at < 0 || slices.Contains(known, name) {
		return nil
	}
	return lease.Errorf(lease.CodeNameTaken,
		"%+q differs from the agent %s only in letter case or in characters that do not show", name, known[at]).
		Hint("use that very name, or one that looks different")
}

// Outranks reports whether a token is the member's, and has a role that the member lacks.
func Outranks(token *lease.Token, member *lease.Member) bool {
	lacks := func(role lease.Role) bool { return !member.Has(role) && !member.Has(lease.RoleLead) }
	return text.SameName(token.Agent, member.Name) && slices.ContainsFunc(token.Roles, lacks)
}
