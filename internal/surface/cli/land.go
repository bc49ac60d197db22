package cli

import (
	"github.com/spf13/cobra"

	"acop/internal/deliver"
	"acop/internal/engine"
	"acop/internal/host/connect"
	"acop/internal/run"
	"acop/internal/settings"
	"acop/lease"
	"acop/verbs"
)

func (a *app) landCommand() *cobra.Command {
	var req deliver.Request
	cmd := a.bind(&cobra.Command{
		Use:   "land [ID]...",
		Short: "Merge accepted work, check the result, and push it",
		Long: `Merge accepted items in dependency order, run the branch's own checks on the result, and push the branch together with
the board. An item that conflicts or fails the checks is returned for another round, and acop exits 5.
With --pr it takes each item's pull request as far as it goes now, and says what that waits for.`,
		Example: `  acop land
  acop land --pr --loop
  acop land --into integration --loop`,
		ValidArgsFunction: a.ids(engine.ItemsIn(lease.Accepted)),
	}, &req, nil)
	loop := cmd.Flags().Bool("loop", false,
		"keep landing work as it is accepted, until interrupted or the named items have landed")
	pr := cmd.Flags().Bool("pr", false, "deliver through pull requests on the host (default: land.via)")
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
		pulls, err := a.pullsFor(cmd, *pr, lander, req)
		switch {
		case err != nil:
			return err
		case pulls != nil:
			result, err = pulls.Deliver(cmd.Context(), *loop)
		case *loop:
			view, _ := a.runView(false)
			stage := &run.Land{Lander: lander, Request: req, View: view, Patience: a.patience()}
			result, err = stage.Loop(cmd.Context())
		default:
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

// throughHost lets --pr, or --pr=false, overrule the settings.
func throughHost(cmd *cobra.Command, flag bool, file *settings.File) bool {
	if cmd.Flags().Changed("pr") {
		return flag
	}
	return file.Land.Via == settings.ViaPullRequest
}

// pullsFor returns the stage that lands through the host, or nil if landing pushes.
func (a *app) pullsFor(cmd *cobra.Command, flag bool, lander deliver.Lander, req deliver.Request) (*run.Pulls, error) {
	board := engine.Direct(lander.Board)
	if board == nil {
		return nil, nil // A pass says why a server cannot land.
	}
	file, err := settings.Load(cmd.Context(), board.Repo())
	if err != nil && !flag {
		return nil, nil // A pass goes by the branch's settings, and may land the repair of these.
	}
	if err != nil || !throughHost(cmd, flag, file) {
		return nil, err
	}
	connected, err := connect.Connect(cmd.Context(), board.Repo())
	if err != nil {
		return nil, err
	}
	view, _ := a.runView(false)
	return &run.Pulls{
		Land:    &run.Land{Lander: lander, Request: req, View: view},
		Watcher: deliver.Watcher{Host: connected, HostReviews: file.Fleet.Review == "" && req.Into == ""},
	}, nil
}
