package cli

import (
	"github.com/spf13/cobra"

	"acop/internal/deliver"
	"acop/internal/engine"
	"acop/internal/run"
	"acop/lease"
	"acop/verbs"
)

func (a *app) landCommand() *cobra.Command {
	var req deliver.Request
	cmd := a.bind(&cobra.Command{
		Use:   "land [ID]...",
		Short: "Merge accepted work, check the result, and push it",
		Long: `Merge accepted items in dependency order, run the branch's own checks on the result, and push the branch together with
the board. An item that conflicts or fails the checks is returned for another round, and acop exits 5.`,
		Example: `  acop land
  acop land --into integration --loop`,
		ValidArgsFunction: a.ids(engine.ItemsIn(lease.Accepted)),
	}, &req, nil)
	loop := cmd.Flags().Bool("loop", false,
		"keep landing work as it is accepted, until interrupted or the named items have landed")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		board, err := a.board(cmd.Context())
		if err != nil {
			return err
		}
		// Asked before the checks run, or a check that lands would start itself without end.
		if _, err := a.jobGuard()(cmd.Context(), board, verbs.Land.Row, nil); err != nil {
			return err
		}
		lander := deliver.Lander{Board: board, Progress: a.stderr().Progress}
		var result *deliver.Result
		if *loop {
			view, _ := a.runView(false)
			stage := &run.Land{Lander: lander, Request: req, View: view, Patience: a.patience()}
			result, err = stage.Loop(cmd.Context())
		} else {
			result, err = lander.Pass(cmd.Context(), req)
		}
		if err != nil && cmd.Context().Err() != nil && lease.HasCode(lease.AsError(err), lease.CodeInternal) {
			err = lease.Errorf(lease.CodeCommandFailed, "interrupted").Hint("the same command carries on from here")
		}
		if err == nil {
			err = result.Shortfall(req)
		}
		return a.showEither(cmd, result, err)
	}
	return cmd
}
