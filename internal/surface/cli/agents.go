package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/surface/mcpserver"
	"acop/render"
)

func (a *app) primeCommand() *cobra.Command {
	return a.reads(&cobra.Command{
		Use:     "prime",
		Short:   "Tell an agent how to work here, what it holds and what is next",
		Example: `  acop prime`,
		RunE: onBoard(a, func(ctx context.Context, board engine.Service) (*service.Primer, error) {
			primer, err := service.Prime(ctx, board)
			if err != nil {
				return nil, err
			}
			var text strings.Builder
			err = render.New(&text, a.env.Now).Result("prime", primer)
			primer.Text = text.String()
			return primer, err
		}),
	})
}

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "mcp",
		Short:   "Serve the board to an agent over MCP, on standard input and output",
		Long:    "Serve the board over MCP. acop setup registers this command with Claude Code, Codex and Cursor.",
		Example: `  acop mcp --agent ada`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			pinned := cmp.Or(a.agent, a.env.Getenv("ACOP_AGENT"))
			return mcpserver.ServeStdio(cmd.Context(), a.env.Stdin, a.env.Stdout, buildVersion(), pinned, a.checkoutBoard)
		},
	}
}

// checkoutBoard is a board whose claims and completions know the code, as those of the commands do.
func (a *app) checkoutBoard(ctx context.Context, agent, key string) (engine.Service, error) {
	w, err := a.workspace(ctx, agent, key)
	board := engine.Override(w.Board, engine.Claim, func(ctx context.Context, req engine.ClaimRequest) (*engine.ClaimResult, error) {
		if w.Repo != nil {
			req.StartCommit, _ = w.Repo.Git(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
		}
		return engine.Claim.Call(ctx, w.Board, req)
	})
	board = engine.Override(board, engine.Ask, func(ctx context.Context, req engine.AskRequest) (*engine.QuestionResult, error) {
		req.Inherited = a.env.Getenv("ACOP_CLAIM")
		return saveAndAsk(ctx, w.Board, w.Keeper, w.Repo, req)
	})
	return engine.Override(board, engine.Complete, func(ctx context.Context, req engine.CompleteRequest) (*engine.ClaimResult, error) {
		req.Inherited = a.env.Getenv("ACOP_CLAIM")
		return w.Complete(ctx, req)
	}), err
}
