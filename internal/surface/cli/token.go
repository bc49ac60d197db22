package cli

import (
	"context"

	"acop/internal/admin"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/secret"
	"acop/lease"
)

func (a *app) refineCreateToken() {
	cmd, req := refine(a, admin.CreateToken)
	cmd.RunE = onBoard(a, func(ctx context.Context, board engine.Service) (*admin.TokenResult, error) {
		return createToken(ctx, board, *req)
	})
	writesText(a, cmd, func(result *admin.TokenResult) error {
		if err := a.stderr().Result(cmd.Name(), result); err != nil {
			return err
		}
		return a.writeLine(result.Secret)
	})
}

func createToken(ctx context.Context, b engine.Service, req admin.TokenRequest) (*admin.TokenResult, error) {
	token := secret.NewToken()
	req.SHA256 = secret.Hash(token)
	result, err := admin.CreateToken.Call(ctx, b, req)
	if err != nil {
		return nil, err
	}
	if result.ID != board.TokenID(req.SHA256) {
		return nil, lease.Errorf(lease.CodeKeyReused,
			"this key already made token %s, whose secret cannot be shown again", result.ID).
			Hint("make another under a new key, after: acop token revoke %s", result.ID)
	}
	result.Secret = token
	return result, nil
}
