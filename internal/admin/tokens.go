package admin

import (
	"context"
	"slices"
	"time"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
)

// TokenRequest registers a bearer token. The caller makes the secret and keeps it, so no reply or receipt holds one.
type TokenRequest struct {
	Agent string `json:"agent" arg:"NAME"`
	// Roles defaults to worker.
	Roles  []lease.Role `json:"roles,omitempty" flag:"role" help:"a <ROLE>; repeatable (default worker)"`
	SHA256 string       `json:"sha256"`
	// TTLSeconds of zero means that it lasts until it is revoked.
	TTLSeconds int64 `json:"ttl_seconds,omitempty" flag:"expires" help:"end it after <DURATION> (default: never)"`
	// NewAgent refuses a name that the board already knows.
	NewAgent bool `json:"new_agent,omitempty"`
}

// TokenResult is one token.
type TokenResult struct {
	engine.Reply
	lease.Token
	// Secret is filled in by whoever made it.
	Secret string `json:"token,omitempty"`
}

// TokensResult is some tokens, oldest first.
type TokensResult struct {
	engine.Reply
	Tokens []lease.Token `json:"tokens"`
}

// RevokeTokenRequest names one token by its ID, or all of an agent's by its name.
type RevokeTokenRequest struct {
	Ref string `json:"ref" arg:"TOKEN_ID"`
}

const longestTokenTTL = 100 * 366 * 24 * 60 * 60

var createTokenCommand = &engine.Command{
	Usage:   "token create NAME",
	Short:   "Make a token for an agent, and print it once",
	Help:    "Make a token for an agent. Standard output is the token alone; the board keeps only its hash.",
	Example: `  acop token create ada --role worker --role producer --expires 30d`,
}

// createToken binds a token to an agent and its roles. Repeating it changes nothing.
func createToken(ctx context.Context, b *engine.Board, req TokenRequest) (*TokenResult, error) {
	if req.TTLSeconds < 0 || req.TTLSeconds > longestTokenTTL {
		return nil, lease.Invalid("ttl_seconds", "must be between one second and 100 years")
	}
	if len(req.Roles) == 0 {
		req.Roles = lease.Roles()[:1]
	}
	if req.NewAgent {
		acted, err := whoHasActed(ctx, b, []string{req.Agent})
		if err != nil {
			return nil, err
		}
		if acted[req.Agent] {
			return nil, nameTaken(req.Agent)
		}
	}
	asked := req
	asked.SHA256 = "" // A retry has made another secret.
	return engine.Write(ctx, b, "token", asked, func(tx *engine.Tx) (*TokenResult, error) {
		token, err := tx.Token(board.TokenID(req.SHA256))
		if err != nil || token != nil {
			return tokenResult(token), err
		}
		if req.NewAgent {
			if err := checkNameIsFree(tx.View, req.Agent); err != nil {
				return nil, err
			}
		}
		if err := tx.CheckName(req.Agent); err != nil {
			return nil, err
		}
		token = newToken(tx, req.Agent, req.SHA256, req.Roles)
		if req.TTLSeconds > 0 {
			token.ExpiresAt = tx.Now.Add(time.Duration(req.TTLSeconds) * time.Second)
		}
		tx.Record.Subject = "token: create " + token.ID + " for " + token.Agent
		return tokenResult(token), tx.PutToken(token)
	})
}

func newToken(tx *engine.Tx, agent, hash string, roles []lease.Role) *board.TokenFile {
	return &board.TokenFile{SHA256: hash, Token: lease.Token{
		ID: board.TokenID(hash), Agent: agent, Roles: slices.Compact(slices.Sorted(slices.Values(roles))),
		CreatedBy: tx.Agent, CreatedAt: tx.Now,
	}}
}

func tokenResult(token *board.TokenFile) *TokenResult {
	if token == nil {
		return nil
	}
	return &TokenResult{Token: token.Token}
}

func nameTaken(name string) error {
	return lease.Errorf(lease.CodeNameTaken, "there is already an agent named %s", name).
		Hint("ask again under another name")
}

// whoHasActed finds, among names, agents that need have no token, such as those who push by themselves.
func whoHasActed(ctx context.Context, b *engine.Board, names []string) (map[string]bool, error) {
	if len(names) == 0 {
		return nil, nil
	}
	if err := b.Deepen(ctx); err != nil {
		return nil, err
	}
	acted, seen := map[string]bool{}, map[string]bool{}
	_, err := engine.ReadFresh(ctx, b, func(v *engine.View) (*engine.Reply, error) {
		for commit, err := range b.Store().History(v.Commit()) {
			if err != nil {
				return nil, err
			}
			if agent := board.ParseRecord(commit).Agent; !seen[agent] {
				seen[agent] = true
				for _, name := range names {
					acted[name] = acted[name] || text.SameName(agent, name)
				}
			}
		}
		return &engine.Reply{}, nil
	})
	return acted, err
}

func checkNameIsFree(v *engine.View, name string) error {
	tokens, err := v.Tokens()
	if err == nil && isRegistered(v, tokens, name) {
		return nameTaken(name)
	}
	return err
}

func isRegistered(v *engine.View, tokens []*board.TokenFile, name string) bool {
	if v.Members != nil &&
		slices.ContainsFunc(v.Members.Agents, func(m lease.Member) bool { return text.SameName(m.Name, name) }) {
		return true
	}
	return slices.ContainsFunc(tokens, func(t *board.TokenFile) bool { return text.SameName(t.Agent, name) })
}

var tokensCommand = &engine.Command{
	Usage:   "token list",
	Short:   "List tokens, without their secrets",
	Example: `  acop token list`,
}

// listTokens lists every token.
func listTokens(ctx context.Context, b *engine.Board, _ struct{}) (*TokensResult, error) {
	return engine.Read(ctx, b, func(v *engine.View) (*TokensResult, error) {
		if b.ByToken() {
			if err := v.Authorize("token"); err != nil {
				return nil, err
			}
		}
		tokens, err := v.Tokens()
		if err != nil {
			return nil, err
		}
		return tokensResult(tokens), nil
	})
}

func tokensResult(stored []*board.TokenFile) *TokensResult {
	result := &TokensResult{Tokens: []lease.Token{}}
	for _, token := range stored {
		result.Tokens = append(result.Tokens, token.Token)
	}
	slices.SortStableFunc(result.Tokens, func(a, b lease.Token) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return result
}

var revokeTokenCommand = &engine.Command{
	Usage:   "token revoke (TOKEN_ID | NAME)",
	Short:   "End one token, or all of an agent's",
	Example: `  acop token revoke ada`,
}

// revokeToken ends tokens for good.
func revokeToken(ctx context.Context, b *engine.Board, req RevokeTokenRequest) (*TokensResult, error) {
	return engine.Write(ctx, b, "token", req, func(tx *engine.Tx) (*TokensResult, error) {
		revoked, err := revokeTokens(tx, func(t *lease.Token) bool {
			return t.ID == req.Ref || text.SameName(t.Agent, req.Ref)
		})
		if err != nil {
			return nil, err
		}
		if len(revoked) == 0 {
			return nil, lease.Errorf(lease.CodeRecordNotFound, "no token has this ID or agent").Hint("acop token list")
		}
		made, err := revokeMadeWith(tx, revoked)
		tx.Record.Subject = "token: revoke " + req.Ref
		result := tokensResult(slices.Concat(revoked, made))
		result.Warnings = lostTokens(made)
		return result, err
	})
}

func revokeTokens(tx *engine.Tx, match func(*lease.Token) bool) ([]*board.TokenFile, error) {
	tokens, err := tx.Tokens()
	if err != nil {
		return nil, err
	}
	tokens = slices.DeleteFunc(tokens, func(t *board.TokenFile) bool { return !match(&t.Token) })
	for _, token := range tokens {
		if token.RevokedAt.IsZero() {
			token.RevokedAt = tx.Now
			if err := tx.PutToken(token); err != nil {
				return nil, err
			}
		}
	}
	return tokens, nil
}
