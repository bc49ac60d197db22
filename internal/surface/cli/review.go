package cli

import (
	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/lease"
)

func (a *app) acceptCommand() *cobra.Command {
	var req engine.AcceptRequest
	cmd := a.writes(&cobra.Command{
		Use:               "accept ID",
		Short:             "Accept somebody else's completed work, and release what waits for it",
		Example:           `  acop accept api --notes "Read the diff and ran the tests"`,
		Args:              arity(1, 1),
		ValidArgsFunction: byPosition(a.idsIn(lease.Completed)),
		RunE:              run(a, engine.Accept.Call, withID(&req, &req.ID)),
	})
	cmd.Flags().StringVar(&req.Notes, "notes", "", "`TEXT` to keep with the acceptance")
	return cmd
}

func (a *app) rejectCommand() *cobra.Command {
	var req engine.ItemRequest
	cmd := a.writes(&cobra.Command{
		Use:               "reject ID --reason TEXT",
		Short:             "Send completed work back",
		Long:              "Send work back. A fresh item takes over its paths, requirements and dependents, with the reason as its first note.",
		Example:           `  acop reject api --reason "The error paths have no tests"`,
		Args:              arity(1, 1),
		ValidArgsFunction: byPosition(a.idsIn(lease.Completed, lease.Accepted)),
		RunE:              run(a, engine.Reject.Call, withID(&req, &req.ID)),
	})
	cmd.Flags().StringVar(&req.Reason, "reason", "", "`TEXT` that tells the next worker what to change")
	return cmd
}

func (a *app) revokeCommand() *cobra.Command {
	var req engine.RevokeRequest
	cmd := a.writes(&cobra.Command{
		Use:               "revoke REF",
		Short:             "Take a claim away from its holder",
		Long:              "End anybody's claim and put the item back on offer. REF is a claim ID or an item ID.",
		Example:           `  acop revoke api --reason "The agent crashed"`,
		Args:              arity(1, 1),
		ValidArgsFunction: byPosition(a.idsIn(lease.Claimed, lease.InProgress)),
		RunE:              run(a, engine.Revoke.Call, withID(&req, &req.Ref)),
	})
	cmd.Flags().StringVar(&req.Reason, "reason", "", "`TEXT` that the holder will be shown")
	return cmd
}
