package admin

import (
	"context"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
)

// Answer is what a lead makes of one request for access. The record of the request's key is the outcome:
// a live token is an approval, and a revoked one a refusal. That record is made once, so no push that
// arrives late can undo a decision.
type Answer struct {
	Agent, SHA256 string
	// Roles is empty for a refusal.
	Roles []lease.Role
	// Replace allows a name that the board knows, and revokes that name's other tokens.
	Replace bool
	// InDoubt says that the push of an earlier approval may yet arrive.
	InDoubt bool
}

// Outcome is what the board holds for one answer.
type Outcome struct {
	// Token is nil if the answer needed no record.
	Token *lease.Token
	// Refusal says why an approval was not possible.
	Refusal error
}

type outcomes struct {
	engine.Reply
	each []Outcome
}

// AnswerRequests writes the answers in one commit, and returns their outcomes in the same order.
func AnswerRequests(ctx context.Context, b *engine.Board, answers []Answer) ([]Outcome, error) {
	var names, newNames []string
	for _, answer := range answers {
		names = append(names, answer.Agent)
		if len(answer.Roles) > 0 && !answer.Replace {
			newNames = append(newNames, answer.Agent)
		}
	}
	acted, err := whoHasActed(ctx, b, newNames)
	if err != nil {
		return nil, err
	}
	result, err := engine.Write(ctx, b, "token", names, func(tx *engine.Tx) (*outcomes, error) {
		result := &outcomes{}
		// A listing of tokens does not have those of this very commit.
		var given []string
		for _, answer := range answers {
			justGiven := slices.ContainsFunc(given, func(name string) bool { return text.SameName(name, answer.Agent) })
			outcome, err := answer.write(tx, justGiven || acted[answer.Agent])
			if err != nil {
				return nil, err
			}
			if outcome.Token != nil {
				given = append(given, answer.Agent)
			}
			result.each = append(result.each, outcome)
		}
		tx.Record.Subject = "token: answer " + text.Shorten(strings.Join(names, ", "), 200)
		return result, nil
	})
	if err != nil {
		return nil, err
	}
	return result.each, nil
}

func (a Answer) write(tx *engine.Tx, inUse bool) (outcome Outcome, err error) {
	id, approves := board.TokenID(a.SHA256), len(a.Roles) > 0
	token, err := tx.Token(id)
	switch {
	case err != nil:
		return outcome, err
	case token != nil && !approves && token.RevokedAt.IsZero():
		token.RevokedAt = tx.Now
		return Outcome{Token: &token.Token}, tx.PutToken(token)
	case token != nil:
		return Outcome{Token: &token.Token}, nil
	}
	if approves {
		err = a.takeName(tx, inUse)
		if err == nil {
			token = newToken(tx, a.Agent, a.SHA256, a.Roles)
			return Outcome{Token: &token.Token}, tx.PutToken(token)
		}
		if !lease.HasCode(err, lease.CodeNameTaken) {
			return outcome, err
		}
		outcome.Refusal = err
	}
	if !a.InDoubt {
		return outcome, nil
	}
	token = newToken(tx, a.Agent, a.SHA256, []lease.Role{lease.RoleWorker})
	token.RevokedAt, outcome.Token = token.CreatedAt, &token.Token
	return outcome, tx.PutToken(token)
}

func (a Answer) takeName(tx *engine.Tx, inUse bool) error {
	if inUse {
		return nameTaken(a.Agent)
	}
	if !a.Replace {
		if err := checkNameIsFree(tx.View, a.Agent); err != nil {
			return err
		}
	}
	if err := tx.CheckName(a.Agent); err != nil || !a.Replace {
		return err
	}
	revoked, err := revokeTokens(tx, func(t *lease.Token) bool { return text.SameName(t.Agent, a.Agent) })
	if err == nil && !slices.Contains(a.Roles, lease.RoleLead) {
		_, err = revokeMadeWith(tx, revoked)
	}
	return err
}

// Namesake is an agent that the board knows already, under a name that somebody asks for.
type Namesake struct {
	// Live are the tokens that a replacement would revoke.
	Live []lease.Token
}

// Namesakes finds which of some names are taken.
func Namesakes(ctx context.Context, b *engine.Board, names []string) (map[string]*Namesake, error) {
	acted, err := whoHasActed(ctx, b, names)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	found := map[string]*Namesake{}
	_, err = engine.ReadFresh(ctx, b, func(v *engine.View) (*engine.Reply, error) {
		tokens, err := v.Tokens()
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if !acted[name] && !isRegistered(v, tokens, name) {
				continue
			}
			found[name] = &Namesake{Live: slices.DeleteFunc(tokensResult(tokens).Tokens, func(t lease.Token) bool {
				return !text.SameName(t.Agent, name) || t.CheckLive(v.Now) != nil
			})}
		}
		return &engine.Reply{}, nil
	})
	return found, err
}

// FindToken returns the owner's record of the key with this hash, or nil.
func FindToken(ctx context.Context, b *engine.Board, hash string) (found *lease.Token, err error) {
	_, err = engine.ReadFresh(ctx, b, func(v *engine.View) (*engine.Reply, error) {
		token, err := v.Token(board.TokenID(hash))
		if token != nil {
			found = &token.Token
		}
		return &engine.Reply{}, err
	})
	return found, err
}
