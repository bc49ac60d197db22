package cli

import (
	"context"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

func (a *app) refineClaim() {
	cmd, req := refine(a, verbs.Claim)
	patience := a.patience()
	cmd.PreRunE = func(*cobra.Command, []string) error { return checkChoice(cmd, req) }
	a.bind(cmd, &patience, nil).RunE = onBoard(
		a,
		func(ctx context.Context, board engine.Service) (*verbs.ClaimResult, error) {
			if repo := a.repo(ctx); repo != nil {
				req.StartCommit = repo.Head
			}
			return service.WaitForClaim(ctx, patience, func() (*verbs.ClaimResult, error) {
				return verbs.Claim.Call(ctx, board, *req)
			})
		},
	)
}

func (a *app) patience() service.Patience {
	return service.Patience{Now: a.env.Now, Sleep: a.env.Sleep, Waiting: func(refusal *lease.Error) {
		a.stderr().Progress("waiting: " + text.Line(refusal.Message))
	}}
}

func checkChoice(cmd *cobra.Command, req *verbs.ClaimRequest) error {
	switch {
	case req.Next == (req.ID != ""):
		return misuse(cmd, "name one item, or give --next")
	case !req.Next && req.Branch+req.Repo != "":
		return misuse(cmd, "--branch and --repo narrow --next; leave them out when you name an item")
	case !req.Next && req.Label+req.Parent != "":
		return misuse(cmd, "--label and --parent narrow --next; leave them out when you name an item")
	}
	return nil
}
