package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/lease"
)

func (a *app) blockCommand() *cobra.Command {
	var req engine.BlockRequest
	cmd := a.writes(&cobra.Command{
		Use:   "block ID [REASON]",
		Short: "Raise a blocker on an item",
		Long:  "Raise a blocker. Nobody can claim a blocked item, and a holder cannot complete one.",
		Example: `  acop block api "Waiting for the vendor's answer"
  acop block api --after schema
  acop block api --code x.acme.freeze --severity high --reason "Release freeze"`,
		Args:              arity(1, 2),
		ValidArgsFunction: byPosition(a.idsIn()),
	})
	cmd.Flags().String("reason", "", "`TEXT` that says what stands in the way")
	cmd.Flags().StringVar(&req.Code, "code", "", "a reserved blocker `CODE`, or x.VENDOR.NAME (default "+lease.BlockerDecision+")")
	cmd.Flags().Var(nonEmpty(&req.After), "after", "block until item `ID` is accepted")
	enumFlag(cmd, "severity", "the blocker's `SEVERITY` (default medium)", lease.Severities(), into(&req.Severity))
	completeFlag(cmd, "code", words(lease.BlockerCodes()...))
	completeFlag(cmd, "after", a.idsIn())
	cmd.RunE = run(a, engine.Block.Call, func(args []string) (_ engine.BlockRequest, err error) {
		req.ID, req.Code = args[0], blockerCode(req.Code)
		req.Reason, err = argOrFlag(cmd, args, 1, "reason")
		return req, err
	})
	return cmd
}

// blockerCode lets the reserved codes, like any enum, be written in any letter case.
func blockerCode(given string) string {
	if lower := strings.ToLower(given); slices.Contains(lease.BlockerCodes(), lower) {
		return lower
	}
	return given
}

func (a *app) unblockCommand() *cobra.Command {
	var req engine.UnblockRequest
	cmd := a.writes(&cobra.Command{
		Use:   "unblock ID",
		Short: "Resolve an item's blockers",
		Long:  "Resolve an item's blockers. A dependency stays until its item is accepted, or edit --drop-after removes it.",
		Example: `  acop unblock api
  acop unblock api --code x.acme.freeze --reason "The release is out"`,
		Args:              arity(1, 1),
		ValidArgsFunction: byPosition(a.idsIn(lease.Blocked, lease.RequiresAttention, lease.Claimed, lease.InProgress)),
	})
	cmd.Flags().Var(nonEmpty(&req.Code), "code", "resolve only the blockers with this `CODE`")
	cmd.Flags().StringVar(&req.Reason, "reason", "", "`TEXT` for the log")
	completeFlag(cmd, "code", words(lease.BlockerCodes()...))
	cmd.RunE = run(a, engine.Unblock.Call, func(args []string) (engine.UnblockRequest, error) {
		req.ID, req.Code = args[0], blockerCode(req.Code)
		return req, nil
	})
	return cmd
}

func (a *app) cancelCommand() *cobra.Command {
	var req engine.ItemRequest
	cmd := a.writes(&cobra.Command{
		Use:               "cancel ID",
		Short:             "Abandon an item",
		Long:              "Abandon an item and revoke its claim. The items that wait for it stay blocked.",
		Example:           `  acop cancel api --reason "No longer needed"`,
		Args:              arity(1, 1),
		ValidArgsFunction: byPosition(a.idsIn()),
		RunE:              run(a, engine.Cancel.Call, withID(&req, &req.ID)),
	})
	cmd.Flags().StringVar(&req.Reason, "reason", "", "`TEXT` that says why")
	return cmd
}

func (a *app) supersedeCommand() *cobra.Command {
	var req engine.SupersedeRequest
	cmd := a.writes(&cobra.Command{
		Use:   "supersede ID [NEW]",
		Short: "Replace an item with another",
		Long:  "Retire an item, revoke its claim, and hand its dependents to NEW, or to a fresh copy of it.",
		Example: `  acop supersede api api-v2
  acop supersede api --title "Build the API on gRPC"`,
		Args:              arity(1, 2),
		ValidArgsFunction: byPosition(a.idsIn(), a.anyID()),
	})
	cmd.Flags().Var(nonEmpty(&req.By), "by", "the `ID` of the existing item that takes over")
	cmd.Flags().StringVar(&req.Title, "title", "", "the `TITLE` of the fresh copy")
	cmd.Flags().StringVar(&req.Reason, "reason", "", "`TEXT` that says why")
	completeFlag(cmd, "by", a.anyID())
	cmd.RunE = run(a, engine.Supersede.Call, func(args []string) (_ engine.SupersedeRequest, err error) {
		req.ID = args[0]
		if req.By, err = argOrFlag(cmd, args, 1, "by"); req.By != "" && req.Title != "" {
			err = misuse(cmd, "--title names a fresh copy, and %s exists already; retitle it with acop edit", req.By)
		}
		return req, err
	})
	return cmd
}
