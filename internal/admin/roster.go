package admin

import (
	"context"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/signing"
	"acop/internal/text"
	"acop/lease"
)

// RosterResult is the agents of a signed board. Those without keys have been removed.
type RosterResult struct {
	engine.Reply
	lease.Roster
}

// AgentRequest names an agent of the roster, and some SSH public keys.
type AgentRequest struct {
	Name string   `json:"name" arg:"NAME"`
	Keys []string `json:"keys,omitempty"`
	// Roles replaces the agent's roles. A new agent is a worker without them.
	Roles []lease.Role `json:"roles,omitempty"`
}

func needRoster(v *engine.View) error {
	if v.Members == nil {
		return lease.Errorf(lease.CodeUsage, "this board is open, so it has no roster").Hint("acop init --signed")
	}
	return nil
}

var rosterCommand = &engine.Command{
	Usage:   "agents list",
	Short:   "List the roster",
	Example: `  acop agents list`,
}

// listAgents lists the agents of a signed board.
func listAgents(ctx context.Context, b *engine.Board, _ struct{}) (*RosterResult, error) {
	return engine.Read(ctx, b, func(v *engine.View) (*RosterResult, error) {
		if err := needRoster(v); err != nil {
			return nil, err
		}
		return &RosterResult{Roster: *v.Members.Clone()}, nil
	})
}

var addAgentCommand = &engine.Command{
	Usage:   "agents add NAME --key FILE",
	Short:   "Put an agent on a signed board's roster, or give one a further key or other roles",
	Example: `  acop agents add ada --key ada.pub --role worker`,
}

// addAgent puts an agent on the roster, or gives one further keys or other roles.
// Its tokens with a role beyond the given ones are revoked.
func addAgent(ctx context.Context, b *engine.Board, req AgentRequest) (*RosterResult, error) {
	return changeRoster(ctx, b, "add", &req, func(tx *engine.Tx, roster *lease.Roster) error {
		if roster.Named(req.Name) == nil {
			if err := tx.CheckName(req.Name); err != nil {
				return err
			}
			roster.Agents = append(roster.Agents, lease.Member{Name: req.Name})
		}
		member := roster.Named(req.Name)
		if len(req.Roles) > 0 {
			member.Roles = slices.Compact(slices.Sorted(slices.Values(req.Roles)))
		} else if len(member.Keys) == 0 {
			member.Roles = lease.Roles()[:1]
		}
		member.Admit(req.Keys)
		if len(member.Keys) == 0 {
			return lease.Invalid("keys", "%s needs a key", req.Name).
				Hint("acop agents add %s --key FILE", text.ShellWord(req.Name))
		}
		if len(req.Roles) == 0 {
			return nil
		}
		_, err := revokeTokens(tx, func(t *lease.Token) bool { return board.Outranks(t, member) })
		return err
	})
}

var rotateKeyCommand = &engine.Command{
	Usage:   "agents rotate NAME --key FILE",
	Short:   "Replace an agent's keys",
	Example: `  acop agents rotate ada --key new.pub`,
}

// rotateKey replaces all of an agent's keys. The tokens that the agent made end with the old ones.
func rotateKey(ctx context.Context, b *engine.Board, req AgentRequest) (*RosterResult, error) {
	if len(req.Keys) == 0 {
		return nil, lease.Invalid("keys", "needs the new key").
			Hint("acop agents rotate %s --key FILE", text.ShellWord(req.Name))
	}
	return changeRoster(ctx, b, "rotate", &req, func(_ *engine.Tx, roster *lease.Roster) error {
		member := roster.Named(req.Name)
		if member == nil || len(member.Keys) == 0 {
			return noAgent(req.Name)
		}
		member.Retire(func(key string) bool { return !slices.Contains(req.Keys, key) })
		member.Admit(req.Keys)
		return nil
	})
}

var removeAgentCommand = &engine.Command{
	Usage:   "agents remove NAME",
	Short:   "Withdraw an agent's keys and tokens, or with --key only that key",
	Example: `  acop agents remove ada`,
}

// removeAgent retires the given keys of an agent or, with none, all of them.
// An agent that is left with no key loses its tokens too.
func removeAgent(ctx context.Context, b *engine.Board, req AgentRequest) (*RosterResult, error) {
	return changeRoster(ctx, b, "remove", &req, func(tx *engine.Tx, roster *lease.Roster) (err error) {
		member := roster.Named(req.Name)
		if member == nil {
			return noAgent(req.Name)
		}
		for _, key := range req.Keys {
			if holder, _ := roster.Holder(key); holder != member {
				return lease.Errorf(lease.CodeRecordNotFound, "%s has no key %s", req.Name, signing.Fingerprint(key)).
					Hint("acop agents list")
			}
		}
		member.Retire(func(key string) bool { return len(req.Keys) == 0 || slices.Contains(req.Keys, key) })
		if len(member.Keys) == 0 {
			_, err = revokeTokens(tx, func(t *lease.Token) bool { return text.SameName(t.Agent, req.Name) })
		}
		return err
	})
}

func noAgent(name string) error {
	return lease.Errorf(lease.CodeRecordNotFound, "%s is not on the roster", name).
		Hint("acop agents list; an agent with only a token goes with acop token revoke")
}

// changeRoster first reduces the keys in req to the form that the roster stores.
func changeRoster(
	ctx context.Context, b *engine.Board, action string, req *AgentRequest,
	change func(*engine.Tx, *lease.Roster) error,
) (_ *RosterResult, err error) {
	if len(req.Keys) > 0 {
		req.Keys, err = signing.ReadPublic("keys", strings.NewReader(strings.Join(req.Keys, "\n")))
		if err != nil {
			return nil, err
		}
	}
	asked := struct {
		Action string
		AgentRequest
	}{action, *req}
	return engine.Write(ctx, b, "agents", asked, func(tx *engine.Tx) (*RosterResult, error) {
		if err := needRoster(tx.View); err != nil {
			return nil, err
		}
		if tx.TokenID != "" {
			return nil, lease.Errorf(lease.CodeForbidden, "only a lead's own key changes the roster")
		}
		roster := tx.Members.Clone()
		if err := change(tx, roster); err != nil {
			return nil, err
		}
		tx.Record.Subject = "agents: " + action + " " + req.Name
		result := &RosterResult{Roster: *roster}
		// Giving roles, or taking the last key, also ends any lead's token that the agent had.
		ranked := len(req.Roles) > 0 || len(roster.Named(req.Name).Keys) == 0
		if (ranked && !leadsRoster(roster, req.Name)) || losesKey(tx.Members, roster, req.Name) {
			revoked, err := revokeLine(tx, func(t *lease.Token) bool { return text.SameName(t.CreatedBy, req.Name) })
			if err != nil {
				return nil, err
			}
			result.Warnings = lostTokens(revoked)
		}
		return result, tx.PutRoster(roster)
	})
}
