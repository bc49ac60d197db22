package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"acop/internal/service"
	"acop/verbs"
)

func (a *app) refineStatus() {
	cmd, req := refine(a, verbs.Status)
	var options struct {
		Watch    bool          `flag:"watch" help:"follow the board until interrupted"`
		Interval time.Duration `flag:"interval,positive" default:"2s" help:"with --watch, look every <DURATION>"`
	}
	once := cmd.RunE
	a.bind(cmd, &options, nil).RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case !options.Watch:
			return once(cmd, args)
		case a.json:
			return misuse(cmd, "--json prints one object, and --watch never ends; call acop status --json in a loop")
		}
		return a.watch(cmd.Context(), *req, options.Interval)
	}
	sinceInLocalZone(cmd, &req.Since)
}

func (a *app) watch(ctx context.Context, req verbs.StatusRequest, interval time.Duration) error {
	board, err := a.board(ctx)
	if err != nil {
		return err
	}
	show := a.stdout().Follow()
	for {
		status, err := verbs.Status.Call(ctx, board, req)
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
