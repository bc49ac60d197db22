package cli

import (
	"context"

	"github.com/spf13/cobra"

	"acop/internal/admin"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/secret"
	"acop/lease"
)

// family is a command that only holds others.
func family(use, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use + " COMMAND", Short: short, Example: members[0].Example,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return unknownCommand(cmd, args[0])
			}
			return cmd.Help()
		},
	}
	cmd.AddCommand(members...)
	return cmd
}

func roleFlag(cmd *cobra.Command, roles *[]lease.Role, allowed []lease.Role) {
	enumFlag(cmd, "role", "a `ROLE`; repeatable (default worker)", allowed, func(role lease.Role) { *roles = append(*roles, role) })
}

func (a *app) tokenCommand() *cobra.Command {
	var revoked admin.RevokeTokenRequest
	return family("token", "Make, list and revoke the tokens that acop serve takes", a.createTokenCommand(),
		a.reads(&cobra.Command{
			Use: "list", Short: "List tokens, without their secrets", Example: `  acop token list`,
			RunE: run(a, admin.Tokens.Call, fromFlags(&struct{}{})),
		}),
		a.writes(&cobra.Command{
			Use: "revoke (TOKEN_ID | NAME)", Short: "End one token, or all of an agent's", Example: `  acop token revoke ada`,
			RunE: run(a, admin.RevokeToken.Call, withID(&revoked, &revoked.Ref)),
		}))
}

func (a *app) createTokenCommand() *cobra.Command {
	var req admin.TokenRequest
	cmd := a.writes(&cobra.Command{
		Use:     "create NAME",
		Short:   "Make a token for an agent, and print it once",
		Long:    "Make a token for an agent. Standard output is the token alone; the board keeps only its hash.",
		Example: `  acop token create ada --role worker --role producer --expires 30d`,
		RunE: runWithText(a, createToken, withID(&req, &req.Agent), func(cmd *cobra.Command, result *admin.TokenResult) error {
			if err := a.stderr().Result(cmd.Name(), result); err != nil {
				return err
			}
			return a.writeLine(result.Secret)
		}),
	})
	roleFlag(cmd, &req.Roles, lease.Roles())
	cmd.Flags().Var(parsed(&req.TTLSeconds, parseTTL), "expires", "end it after `DURATION` (default: never)")
	return cmd
}

func createToken(ctx context.Context, b engine.Service, req admin.TokenRequest) (*admin.TokenResult, error) { //nolint:revive // The shape of a method expression.
	token := secret.NewToken()
	req.SHA256 = secret.Hash(token)
	result, err := admin.CreateToken.Call(ctx, b, req)
	if err != nil {
		return nil, err
	}
	if result.ID != board.TokenID(req.SHA256) {
		return nil, lease.Errorf(lease.CodeKeyReused, "this key already made token %s, whose secret cannot be shown again", result.ID).
			Hint("make another under a new key, after: acop token revoke %s", result.ID)
	}
	result.Secret = token
	return result, nil
}
