package admin

import (
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
)

// Whoever makes a token knows its secret, so the tokens that a lead made end when the lead does.

func leads(t *lease.Token) bool { return slices.Contains(t.Roles, lease.RoleLead) }

// mayHaveMade reports whether a token was made under the name of a lead's token, while that was live.
func mayHaveMade(maker, t *lease.Token) bool {
	return leads(maker) && text.SameName(maker.Agent, t.CreatedBy) && !t.CreatedAt.Before(maker.CreatedAt) &&
		(maker.RevokedAt.IsZero() || !t.CreatedAt.After(maker.RevokedAt))
}

// revokeLine revokes the tokens that match, and all that may have been made with one of them, however indirectly.
// It returns those that were live.
func revokeLine(tx *engine.Tx, match func(*lease.Token) bool) ([]*board.TokenFile, error) {
	tokens, err := tx.Tokens()
	if err != nil {
		return nil, err
	}
	var line, revoked []*board.TokenFile
	seen := map[string]bool{}
	add := func(match func(*lease.Token) bool) {
		for _, token := range tokens {
			if !seen[token.ID] && match(&token.Token) {
				seen[token.ID], line = true, append(line, token)
			}
		}
	}
	add(match)
	for i := 0; i < len(line); i++ {
		if maker := &line[i].Token; leads(maker) {
			add(func(t *lease.Token) bool { return mayHaveMade(maker, t) })
		}
	}
	for _, listed := range line {
		// The listing lacks what this very commit has changed.
		token, err := tx.Token(listed.ID)
		if err != nil {
			return nil, err
		}
		if token.CheckLive(tx.Now) != nil {
			continue
		}
		token.RevokedAt, revoked = tx.Now, append(revoked, token)
		if err := tx.PutToken(token); err != nil {
			return nil, err
		}
	}
	return revoked, nil
}

func leadsRoster(roster *lease.Roster, name string) bool {
	return roster != nil && slices.ContainsFunc(roster.Agents, func(m lease.Member) bool {
		return text.SameName(m.Name, name) && len(m.Keys) > 0 && m.Has(lease.RoleLead)
	})
}

// losesKey reports whether a change of the roster retires one of an agent's keys. A token does not say which key made
// it, so whoever has the retired one may know the secret of any that the agent made.
func losesKey(before, after *lease.Roster, name string) bool {
	was, is := before.Named(name), after.Named(name)
	return was != nil && slices.ContainsFunc(was.Keys, func(key string) bool { return !slices.Contains(is.Keys, key) })
}

// revokeMadeWith follows the revocation of some tokens of one agent. If that agent leads no more, what they made goes.
func revokeMadeWith(tx *engine.Tx, revoked []*board.TokenFile) ([]*board.TokenFile, error) {
	at := slices.IndexFunc(revoked, func(t *board.TokenFile) bool { return leads(&t.Token) })
	if at < 0 {
		return nil, nil
	}
	name := revoked[at].Agent
	if leadsRoster(tx.Members, name) || (tx.TokenID == "" && text.SameName(tx.Agent, name)) {
		return nil, nil
	}
	tokens, err := tx.Tokens()
	if err != nil {
		return nil, err
	}
	own := slices.DeleteFunc(tokens, func(t *board.TokenFile) bool {
		return !leads(&t.Token) || !text.SameName(t.Agent, name)
	})
	for _, token := range own {
		ended := slices.ContainsFunc(revoked, func(t *board.TokenFile) bool { return t.ID == token.ID })
		// A token that the lead made for themselves is no reason to stay.
		if !ended && token.CheckLive(tx.Now) == nil && !text.SameName(token.CreatedBy, name) {
			return nil, nil
		}
		if !ended && token.CheckLive(tx.Now) == nil && token.ID == tx.TokenID {
			return nil, nil // The lead is replacing a token of their own.
		}
	}
	return revokeLine(tx, func(t *lease.Token) bool {
		return slices.ContainsFunc(own, func(maker *board.TokenFile) bool { return mayHaveMade(&maker.Token, t) })
	})
}

// lostTokens tells who needs a new token.
func lostTokens(revoked []*board.TokenFile) []string {
	if len(revoked) == 0 {
		return nil
	}
	var names []string
	for _, token := range revoked {
		names = append(names, token.Agent)
	}
	slices.Sort(names)
	return []string{"the tokens that this lead made are revoked too, for " +
		strings.Join(slices.Compact(names), ", ") + "; make new ones with acop token create"}
}
