package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/verbs"
)

func (a *app) checkoutCommand() *cobra.Command {
	var given struct {
		ID string `arg:"ID"`
	}
	cmd := a.bind(&cobra.Command{
		Use:   "checkout ID",
		Short: "Make a worktree for an item, and print its path",
		Long: `Make a worktree beside the repository. For an open item it has the target branch, the accepted upstream work,
and the work done so far. For a completed item it has the commit under review.`,
		Example:           `  acop checkout api`,
		ValidArgsFunction: byPosition(a.ids(engine.AnyItem)),
	}, &given, nil)
	cmd.RunE = onBoard(a, func(ctx context.Context, board engine.Service) (*checkout.Result, error) {
		repo, err := a.needClone(ctx)
		if err != nil {
			return nil, err
		}
		return checkout.Clone{Board: board, Repo: repo}.Checkout(ctx, given.ID)
	})
	a.texts[cmd] = func(result engine.Result) error {
		made := result.(*checkout.Result)
		for _, note := range made.Notes {
			a.stderr().Line(given.ID, note)
		}
		_, err := fmt.Fprintln(a.env.Stdout, made.Path)
		return err
	}
	return cmd
}

// refineRenew adds a checkpoint once the lease is safe.
func (a *app) refineRenew() {
	cmd, req := refine(a, verbs.Renew)
	cmd.RunE = shows(a, func(ctx context.Context) (*verbs.ClaimResult, error) {
		w, err := a.workspace(ctx, "", a.idempotencyKey)
		if err != nil {
			return nil, err
		}
		result, err := verbs.Renew.Call(ctx, w.Board, *req)
		if err != nil || w.Repo == nil {
			return result, err
		}
		again := verbs.RenewRequest{ClaimRef: engine.ClaimRef{Ref: result.Claim.ID}, TTLSeconds: result.TTLSeconds}
		warnings, err := w.Checkpoint(ctx, again, false)
		result.Warnings = append(result.Warnings, warnings...)
		if err != nil {
			result.Warnings = append(
				result.Warnings,
				"the lease is renewed, but no checkpoint was published: "+err.Error(),
			)
		}
		return result, nil
	})
}
