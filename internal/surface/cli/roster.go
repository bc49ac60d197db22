package cli

import (
	"context"

	"github.com/spf13/cobra"

	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/signing"
	"acop/lease"
)

func (a *app) agentsCommand() *cobra.Command {
	var req admin.AgentRequest
	add := a.rosterCommand(&req, admin.AddAgent.Call, &cobra.Command{
		Use: "add NAME --key FILE", Short: "Put an agent on a signed board's roster, or give one a further key or other roles",
		Example: `  acop agents add ada --key ada.pub --role worker`,
	})
	roleFlag(add, &req.Roles, append(lease.Roles(), lease.RoleRelay))
	return family("agents", "Keep the roster of a signed board, and let agents in", add,
		a.rosterCommand(&req, admin.RotateKey.Call, &cobra.Command{
			Use: "rotate NAME --key FILE", Short: "Replace an agent's keys", Example: `  acop agents rotate ada --key new.pub`,
		}),
		a.rosterCommand(&req, admin.RemoveAgent.Call, &cobra.Command{
			Use: "remove NAME", Short: "Withdraw an agent's keys and tokens, or with --key only that key", Example: `  acop agents remove ada`,
		}),
		a.reads(&cobra.Command{
			Use: "list", Short: "List the roster", Example: `  acop agents list`,
			RunE: run(a, admin.Roster.Call, fromFlags(&struct{}{})),
		}),
		a.allowedSignersCommand(),
		a.decideCommand("approve", "Approve a request for access"), a.decideCommand("deny", "Deny a request for access"))
}

func (a *app) rosterCommand(
	req *admin.AgentRequest, change func(context.Context, engine.Service, admin.AgentRequest) (*admin.RosterResult, error), cmd *cobra.Command,
) *cobra.Command {
	var files []string
	cmd.Flags().StringArrayVar(&files, "key", nil, "a `FILE` of SSH public keys, or - for standard input; repeatable")
	cmd.RunE = inClone(a, change, func(args []string) (admin.AgentRequest, error) {
		req.Name = args[0]
		for _, file := range files {
			keys, err := readFile(cmd.Context(), a, file, signing.ReadPublic)
			if err != nil {
				return *req, err
			}
			req.Keys = append(req.Keys, keys...)
		}
		return *req, nil
	})
	return a.writes(cmd)
}

func (a *app) allowedSignersCommand() *cobra.Command {
	return a.reads(&cobra.Command{
		Use: "allowed-signers", Short: "Print the roster as the file with which git checks signatures",
		Example: `  acop agents allowed-signers > .git/acop-signers
  git -c gpg.ssh.allowedSignersFile=.git/acop-signers log --show-signature acop/state`,
		RunE: runWithText(a, func(ctx context.Context, board engine.Service, req struct{}) (*textResult, error) {
			roster, err := admin.Roster.Call(ctx, board, req)
			if err != nil {
				return nil, err
			}
			return &textResult{roster.Reply, signing.AllowedSigners(&roster.Roster)}, nil
		}, fromFlags(&struct{}{}), func(_ *cobra.Command, result *textResult) error {
			_, err := a.env.Stdout.Write([]byte(result.Text))
			return err
		}),
	})
}
