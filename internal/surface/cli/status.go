package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/internal/service"
)

// statusRows keeps the overview to about one screen.
const statusRows = 5

func (a *app) statusCommand() *cobra.Command {
	var req engine.StatusRequest
	var watch bool
	interval := 2 * time.Second
	cmd := a.reads(&cobra.Command{
		Use:   "status",
		Short: "Show who holds what, and what is ready, blocked or awaiting review",
		Example: `  acop status
  acop status --watch`,
		Args:              arity(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case !watch:
				return run(a, engine.Status.Call, fromFlags(&req))(cmd, args)
			case a.json:
				return misuse(cmd, "--json prints one object, and --watch never ends; call acop status --json in a loop")
			}
			return a.watch(cmd.Context(), req, interval)
		},
	})
	limitFlag(cmd, &req.Limit, statusRows, "items in each section")
	cmd.Flags().BoolVar(&watch, "watch", false, "follow the board until interrupted")
	cmd.Flags().Var(parsed(&interval, parsePositiveDuration), "interval", "with --watch, look every `DURATION` (default 2s)")
	return cmd
}

func (a *app) watch(ctx context.Context, req engine.StatusRequest, interval time.Duration) error {
	board, err := a.board(ctx)
	if err != nil {
		return err
	}
	show := a.stdout().Follow()
	for {
		status, err := engine.Status.Call(ctx, board, req)
		if err == nil && ctx.Err() == nil {
			err = show(status)
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
		if service.Sleep(ctx, interval) != nil {
			return nil
		}
	}
}
