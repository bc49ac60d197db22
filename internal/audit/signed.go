package audit

import (
	"cmp"
	"fmt"
	"slices"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/signing"
	"acop/lease"
)

var authentic = []Invariant[gitstore.Commit]{
	Check("signed-by-agent", func(c *Change[gitstore.Commit]) error { return c.authenticate() }),
	Check("role-allows-verb", func(c *Change[gitstore.Commit]) error { return c.verb.Authorize(c.Agent, c.Roles) }),
}

// authenticate proves who made a commit of a signed board, by the roster at its
// parent, and finds their roles. The commit that starts a roster vouches for itself.
func (s *Step) authenticate() error {
	roster, err := s.Before.Roster()
	if roster == nil && err == nil {
		roster, err = s.After.Roster()
	}
	if roster == nil {
		return err
	}
	key, err := signing.Verify(s.commit.Payload, s.commit.Signature)
	if err != nil {
		return err
	}
	switch signer, current := roster.Holder(key); {
	case signer == nil:
		return fmt.Errorf("its key %s is not on the roster", signing.Fingerprint(key))
	case !current:
		return fmt.Errorf("its key %s was taken from %s", signing.Fingerprint(key), signer.Name)
	case signer.Name != cmp.Or(s.Relay, s.Agent):
		return fmt.Errorf("it is signed with the key of %s", signer.Name)
	case s.Relay == "":
		s.Roles = signer.Roles
	case !signer.Has(lease.RoleRelay):
		return fmt.Errorf("%s is not a relay", signer.Name)
	default:
		s.Roles, err = s.tokenRoles()
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Step) tokenRoles() ([]lease.Role, error) {
	token, err := s.Before.Token(s.Token)
	if err != nil {
		return nil, err
	}
	if token == nil || token.Agent != s.Agent {
		return nil, fmt.Errorf("the relay %s names no token of %s", s.Relay, s.Agent)
	}
	return token.Roles, token.CheckLive(s.At)
}

var roster = &Files[struct{}]{
	Path: board.RosterFile, Code: "illegal_roster_change",
	Added: []Invariant[struct{}]{Check("roster-start", func(c *fileChange) error {
		if _, err := c.After.Roster(); err != nil {
			return err
		}
		return ErrorIf(!c.May(StartsRoster) || c.Relay != "", "only init starts a roster")
	})},
	Changed: []Invariant[struct{}]{
		Check("roster-keys", keepsKeys),
		Needs[struct{}]("roster-verb", "only agents changes the roster", ChangesRoster),
		Check("roster-own-key", func(c *fileChange) error {
			if c.Relay != "" {
				return lease.Errorf(lease.CodeForbidden, "only a lead's own key changes the roster")
			}
			return nil
		}),
	},
	Removed: Forbidden[struct{}]("roster-kept", "the roster was removed"),
}

func keepsKeys(c *fileChange) error {
	was, err := c.Before.Roster()
	if err != nil {
		return err
	}
	is, err := c.After.Roster()
	if err != nil {
		return err
	}
	for _, m := range was.Agents {
		for _, key := range slices.Concat(m.Keys, m.RetiredKeys) {
			if holder, _ := is.Holder(key); holder == nil || holder.Name != m.Name {
				return fmt.Errorf("a key of %s was forgotten, or given to another", m.Name)
			}
		}
	}
	return nil
}
