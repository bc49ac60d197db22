package cli

import (
	"context"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/text"
	"acop/lease"
)

func (a *app) claimCommand() *cobra.Command {
	var req engine.ClaimRequest
	patience := a.patience()
	cmd := a.writes(&cobra.Command{
		Use:   "claim (ID | --next)",
		Short: "Take a time-boxed lease on an item",
		Long: `Take a lease on an item and on its paths and symbols. Exit status 0 means that it is yours until the
lease ends; renew it before then. --next picks by priority, then actionability, then age.`,
		Example: `  acop claim api --ttl 1h
  acop claim --next --json
  acop claim --next --wait 10m`,
		Args:              arity(0, 1),
		ValidArgsFunction: byPosition(a.idsIn(lease.Ready)),
	})
	claimFlags(cmd, &req, &patience)
	cmd.RunE = run(a, func(ctx context.Context, board engine.Service, req engine.ClaimRequest) (*engine.ClaimResult, error) {
		if repo := a.repo(ctx); repo != nil {
			req.StartCommit = repo.Head
		}
		return service.WaitForClaim(ctx, board, req, patience)
	}, func(args []string) (engine.ClaimRequest, error) {
		err := chooseWork(cmd, &req, args)
		return req, err
	})
	return cmd
}

func (a *app) patience() service.Patience {
	return service.Patience{Now: a.env.Now, Sleep: a.env.Sleep, Waiting: func(refusal *lease.Error) {
		a.stderr().Progress("waiting: " + text.Line(refusal.Message))
	}}
}

func claimFlags(cmd *cobra.Command, req *engine.ClaimRequest, patience *service.Patience) {
	flags := cmd.Flags()
	flags.BoolVar(&req.Next, "next", false, "claim the best ready item that overlaps no live claim")
	flags.Var(parsed(&req.TTLSeconds, parseTTL), "ttl", "hold it for `DURATION` (default: the board's default-ttl)")
	flags.Var(parsed(&patience.Limit, parseDuration), "wait", "keep trying for `DURATION` while the work is held, blocked or out of reach")
	flags.StringVar(&req.Branch, "branch", "", "with --next, only work that targets `BRANCH`")
	flags.StringVar(&req.Repo, "repo", "", "with --next, only work that targets `REPO`")
}

func chooseWork(cmd *cobra.Command, req *engine.ClaimRequest, args []string) error {
	switch req.ID = optional(args, 0); {
	case req.Next == (req.ID != ""):
		return misuse(cmd, "name one item, or give --next")
	case !req.Next && req.Branch+req.Repo != "":
		return misuse(cmd, "--branch and --repo narrow --next; leave them out when you name an item")
	}
	return nil
}
