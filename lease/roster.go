package lease

import (
	"slices"
	"strings"
	"unicode"
)

// Roster says who may write to a signed board. Its agents stay on it for good,
// with their old keys, so that no key ever stands for two names.
type Roster struct {
	Agents []Member `json:"agents"`
}

// Member is an agent of a roster. One without keys has been removed.
type Member struct {
	Name  string `json:"name"`
	Roles []Role `json:"roles"`
	// Keys and RetiredKeys are SSH public keys: a type, a space, and base64.
	Keys        []string `json:"keys"`
	RetiredKeys []string `json:"retired_keys,omitempty"`
}

// Has reports whether the member has a role.
func (m *Member) Has(role Role) bool { return slices.Contains(m.Roles, role) }

// Retire withdraws the keys that match.
func (m *Member) Retire(match func(key string) bool) {
	kept := []string{}
	for _, key := range m.Keys {
		if match(key) {
			m.RetiredKeys = append(m.RetiredKeys, key)
		} else {
			kept = append(kept, key)
		}
	}
	m.Keys = kept
}

// Admit makes keys the member's current ones, beside those that it has.
func (m *Member) Admit(keys []string) {
	for _, key := range keys {
		if !slices.Contains(m.Keys, key) {
			m.Keys = append(m.Keys, key)
		}
	}
	m.RetiredKeys = slices.DeleteFunc(m.RetiredKeys, func(key string) bool { return slices.Contains(keys, key) })
}

// Named returns the member with a name, or nil.
func (r *Roster) Named(name string) *Member {
	return r.find(func(m Member) bool { return m.Name == name })
}

// Holder returns the member whose key this is or was, or nil, and whether it still is.
func (r *Roster) Holder(key string) (holder *Member, current bool) {
	holder = r.find(func(m Member) bool { return slices.Contains(m.Keys, key) || slices.Contains(m.RetiredKeys, key) })
	return holder, holder != nil && slices.Contains(holder.Keys, key)
}

func (r *Roster) find(match func(Member) bool) *Member {
	if at := slices.IndexFunc(r.Agents, match); at >= 0 {
		return &r.Agents[at]
	}
	return nil
}

// Clone returns a copy that can change on its own.
func (r *Roster) Clone() *Roster {
	agents := slices.Clone(r.Agents)
	for i, m := range agents {
		agents[i].Keys, agents[i].RetiredKeys = slices.Clone(m.Keys), slices.Clone(m.RetiredKeys)
	}
	return &Roster{agents}
}

// Validate refuses a roster with no lead, or on which a name or a key is ambiguous.
func (r *Roster) Validate() error {
	names, holders, hasLead := map[string]bool{}, map[string]string{}, false
	for _, m := range r.Agents {
		if err := firstError(CheckAgent(m.Name), checkRoles(m.Roles, append(Roles(), RoleRelay))); err != nil {
			return err
		}
		if m.Has(RoleRelay) && len(m.Roles) > 1 {
			return Invalid("roles",
				"a relay has no other role, or its key could work as %s and accept as a token's agent", m.Name)
		}
		if names[m.Name] {
			return Invalid("name", "%s is listed twice", m.Name)
		}
		names[m.Name], hasLead = true, hasLead || (m.Has(RoleLead) && len(m.Keys) > 0)
		for _, key := range slices.Concat(m.Keys, m.RetiredKeys) {
			if strings.Count(key, " ") != 1 || strings.ContainsFunc(key, unicode.IsControl) {
				return Invalid("keys", "a key of %s is not a type and its base64", m.Name)
			}
			if other, taken := holders[key]; taken {
				return Errorf(CodeForbidden, "this key is or was that of %s, and a key never stands for two agents",
					other).
					Hint("make another key: ssh-keygen -t ed25519")
			}
			holders[key] = m.Name
		}
	}
	if !hasLead {
		return Errorf(CodeForbidden, "the last lead cannot be removed").
			Hint("add another first: acop agents add NAME --key FILE --role lead")
	}
	return nil
}
