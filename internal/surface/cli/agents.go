package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"acop/internal/admin/setup"
	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/extension/compliance"
	"acop/internal/service"
	"acop/internal/settings"
	"acop/internal/surface/mcpserver"
	"acop/render"
	"acop/verbs"
)

func (a *app) primeCommand() *cobra.Command {
	return a.reads(&cobra.Command{
		Use:     "prime",
		Short:   "Tell an agent how to work here, what it holds and what is next",
		Example: `  acop prime`,
		RunE:    onBoard(a, a.prime),
	})
}

func (a *app) prime(ctx context.Context, board engine.Service) (*service.Primer, error) {
	primer, err := service.Prime(ctx, board)
	if err != nil {
		return nil, err
	}
	if repo := a.repo(ctx); repo != nil {
		file, err := settings.Load(ctx, repo)
		if err != nil {
			return nil, err
		}
		primer.Base, primer.Publish = file.Gate.Base, string(file.Publishes(false))
	}
	var text strings.Builder
	err = render.New(&text, a.env.Now).Result("prime", primer)
	primer.Text = text.String()
	return primer, err
}

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "mcp",
		Short:   "Serve the board to an agent over MCP, on standard input and output",
		Long:    "Serve the board over MCP. acop setup registers this command with coding agents.",
		Example: `  acop mcp --agent ada`,
		PreRun:  func(*cobra.Command, []string) { setup.UnsetReferences() },
		RunE: func(cmd *cobra.Command, _ []string) error {
			pinned := cmp.Or(a.agent, a.env.Getenv("ACOP_AGENT"))
			var completions checkout.Background
			defer completions.Close()
			return mcpserver.ServeStdio(cmd.Context(), a.env.Stdin, a.env.Stdout, buildVersion(), pinned,
				func(ctx context.Context, agent, key string) (engine.Service, error) {
					return a.checkoutBoard(ctx, &completions, agent, key)
				})
		},
	}
}

// checkoutBoard is a board whose claims and completions know the code, as those of the commands do.
func (a *app) checkoutBoard(
	ctx context.Context, completions *checkout.Background, agent, key string,
) (engine.Service, error) {
	w, err := a.workspace(ctx, agent, key)
	inherited := a.env.Getenv("ACOP_CLAIM")
	board := engine.Override(w.Board, verbs.Claim,
		func(ctx context.Context, req verbs.ClaimRequest) (*verbs.ClaimResult, error) {
			directory, roots := mcpserver.Place(ctx)
			repo, err := checkout.Locate(ctx, w.Repo, directory, roots)
			if err != nil && directory != "" {
				return nil, err
			}
			// Unclear roots stop no claim: its start counts only for work that descends from it.
			repo = cmp.Or(repo, w.Repo)
			if repo != nil {
				req.StartCommit, err = repo.Resolve(ctx, "HEAD")
				if err != nil {
					return nil, err
				}
			}
			return verbs.Claim.Call(ctx, w.Board, req)
		})
	board = engine.Override(board, verbs.Ask,
		func(ctx context.Context, req verbs.AskRequest) (*verbs.QuestionResult, error) {
			directory, roots := mcpserver.Place(ctx)
			repo, err := checkout.Locate(ctx, w.Repo, directory, roots)
			if err != nil {
				return nil, err
			}
			there := w
			there.Repo, req.Inherited = repo, inherited
			return saveAndAsk(ctx, there, req)
		})
	board = engine.Override(board, compliance.RecordEvidence,
		func(ctx context.Context, req compliance.EvidenceRequest) (*compliance.ComplianceResult, error) {
			directory, roots := mcpserver.Place(ctx)
			repo, err := checkout.Locate(ctx, w.Repo, directory, roots)
			// Unclear roots stop no record: a pass for completed work needs no checkout.
			if err == nil && !req.Failed {
				if req.Saw, err = checkout.See(ctx, repo); err != nil {
					return nil, err
				}
			}
			return compliance.RecordEvidence.Call(ctx, w.Board, req)
		})
	return engine.Override(board, verbs.Complete,
		func(ctx context.Context, req verbs.CompleteRequest) (*verbs.ClaimResult, error) {
			directory, roots := mcpserver.Place(ctx)
			repo, err := checkout.Locate(ctx, w.Repo, directory, roots)
			if err != nil {
				return nil, err
			}
			there := w
			there.Repo, req.Inherited = repo, inherited
			// A runner starts its agent in the checkout that it means.
			return completions.Complete(ctx, there, agent, directory != "" || inherited != "", req)
		}), err
}
