package cli

import (
	"context"

	"github.com/spf13/cobra"

	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/signing"
	"acop/lease"
)

func (a *app) refineRoster() {
	add, req := a.withKeyFiles(admin.AddAgent)
	a.enumFlag(add, &req.Roles, "role", roleHelp, names(append(lease.Roles(), lease.RoleRelay)))
	a.withKeyFiles(admin.RotateKey)
	a.withKeyFiles(admin.RemoveAgent)
}

const roleHelp = "a <ROLE>; repeatable (default worker)"

func (a *app) withKeyFiles(
	verb engine.Verb[admin.AgentRequest, *admin.RosterResult],
) (*cobra.Command, *admin.AgentRequest) {
	cmd, req := refine(a, verb)
	files := cmd.Flags().StringArray("key", nil, "a `FILE` of SSH public keys, or - for standard input; repeatable")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		for _, file := range *files {
			keys, err := readFile(cmd.Context(), a, file, signing.ReadPublic)
			if err != nil {
				return err
			}
			req.Keys = append(req.Keys, keys...)
		}
		return nil
	}
	return cmd, req
}

func (a *app) allowedSignersCommand() *cobra.Command {
	return a.reads(&cobra.Command{
		Use: "allowed-signers", Short: "Print the roster as the file with which git checks signatures",
		Example: `  acop agents allowed-signers > .git/acop-signers
  git -c gpg.ssh.allowedSignersFile=.git/acop-signers log --show-signature acop/state`,
		RunE: onBoard(a, func(ctx context.Context, board engine.Service) (*textResult, error) {
			roster, err := admin.Roster.Call(ctx, board, struct{}{})
			if err != nil {
				return nil, err
			}
			return &textResult{roster.Reply, signing.AllowedSigners(&roster.Roster)}, nil
		}),
	})
}
