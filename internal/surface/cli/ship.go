package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/internal/goal"
	"acop/internal/host/connect"
	"acop/internal/plan"
	"acop/internal/run"
	"acop/internal/settings"
	"acop/internal/table"
	"acop/internal/ui"
	"acop/lease"
	"acop/render"
)

const reviewKeyVariable = "ACOP_REVIEW_KEY"

func (a *app) shipCommand() *cobra.Command {
	s := &run.Ship{Out: a.env.Stderr, Terminal: a.terminal, Brief: render.Brief}
	cmd := a.bind(&cobra.Command{
		Use:   "ship [PLAN]",
		Short: "Take a plan to main: import, work, review and land",
		Long: `Import PLAN, run the work command on each item in a worktree of its own, have each change reviewed under a second name,
and land what is accepted. Exit status 0 means that all work is on the branch, and 5 that some waits for a person.
The review command writes accept or reject on the first line of the file $ACOP_VERDICT, and its reason below.
Without a review command, it waits for people to accept. Run it on several machines to share the work, or again to carry on.
With --goal, an agent writes the plan first, as in acop plan. On a terminal, ship shows it and asks once.
` + presetHelp,
		Example: `  acop ship plan.yaml --work claude --review codex
  acop ship plan.yaml --jobs 8 --work 'my-agent <"$ACOP_BRIEF"' --review 'my-reviewer <"$ACOP_BRIEF"'
  acop ship --goal "Add rate limiting to the API"
  acop ship plan.yaml --pr
  acop ship --issues agent --pr
  acop ship --forever`,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
	}, s, nil)
	var pacing struct {
		PushInterval time.Duration `flag:"push-interval" help:"push once in <DURATION> at most; writes wait for the next push"`
	}
	a.bind(cmd, &pacing, nil).Args = cobra.MaximumNArgs(1)
	a.encodingFlag(cmd)
	reviewKey := a.env.Getenv(reviewKeyVariable)
	cmd.Flags().Var(nonEmpty(&reviewKey), "review-key",
		"on a signed board, review and land with the private key in `FILE` (default: "+reviewKeyVariable+")")
	var words string
	cmd.Flags().
		Var(nonEmpty(&words), "goal", "have fleet.plan write the plan for `GOAL`, or carry on with the one it wrote")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		ctx := cmd.Context()
		if err := a.checkGoal(cmd, words, args); err != nil {
			return err
		}
		a.pacePushes(pacing.PushInterval)
		if err := a.prepareShip(ctx, cmd, s, args); err != nil {
			return err
		}
		s.Reviewer = s.Worker
		if reviewKey != "" {
			reviewer, err := a.openWithKey(ctx, reviewKey)
			if err != nil {
				return err
			}
			defer func() { _ = reviewer.Close() }()
			s.Reviewer = reviewer.As(engine.Caller{Agent: settings.GeneratedAgent(reviewer.Repo())})
		}
		var planning lease.Cost
		if words != "" {
			if planning, err = a.planGoal(cmd, s, goal.New(words)); err != nil {
				return err
			}
		}
		result, err := s.Run(ctx)
		if result == nil {
			return err
		}
		result.Usage = result.Usage.Plus(planning)
		return a.showEither(cmd, result, err)
	}
	return cmd
}

// prepareShip reads the plan, and takes from the settings what the flags leave out.
func (a *app) prepareShip(ctx context.Context, cmd *cobra.Command, s *run.Ship, args []string) (err error) {
	if a.env.Getenv("ACOP_URL") != "" {
		return misuse(cmd,
			"ship pushes the branch and the board together, so it needs the remote itself; unset ACOP_URL")
	}
	// The run's view has the terminal.
	options := a.options()
	options.Progress = nil
	a.opened, err = table.Open(ctx, options)
	if err != nil {
		return err
	}
	s.Worker = a.opened
	file, err := settings.Load(ctx, s.Worker.Repo())
	if err != nil {
		return err
	}
	s.Work = cmp.Or(s.Work, file.Fleet.Work)
	s.Review = cmp.Or(s.Review, file.Fleet.Review)
	s.Jobs = cmp.Or(s.Jobs, file.Fleet.Jobs, 1)
	if !cmd.Flags().Changed("ahead") {
		s.Ahead = file.Fleet.Ahead
	}
	if s.Work == "" {
		return misuse(cmd, "there is no command to do the work; give --work CMD, or set fleet.work in %s",
			settings.FileName)
	}
	if s.PR = throughHost(cmd, s.PR, file); s.PR || s.Issues != "" {
		if s.Host, err = connect.Connect(ctx, s.Worker.Repo()); err != nil {
			return err
		}
	}
	if len(args) > 0 {
		return a.loadPlan(ctx, s, args[0])
	}
	return nil
}

func (a *app) loadPlan(ctx context.Context, s *run.Ship, name string) error {
	read, err := a.readPlan(ctx, plan.Detect, name)
	if err != nil {
		return err
	}
	s.Drafts, s.Plan = read.Drafts, read.Source
	info, err := os.Stat(a.path(name))
	if read.Source != nil && read.Source.Name != plan.Piped && err == nil && (info.IsDir() || info.Mode().IsRegular()) {
		s.Reread = func(ctx context.Context) (plan.File, error) {
			if _, err := os.Stat(a.path(name)); err != nil {
				return plan.File{}, err
			}
			return a.readTasks(ctx, plan.Detect, name)
		}
	}
	if read.Report != nil {
		return a.stderr().Report(read.Report)
	}
	return nil
}

func (a *app) openWithKey(ctx context.Context, keyFile string) (_ *engine.Board, err error) {
	options := a.options()
	options.KeyFile, err = filepath.Abs(a.path(keyFile))
	if err != nil {
		return nil, err
	}
	options.Progress = nil
	return table.Open(ctx, options)
}

// terminal measures standard error anew each time, since windows are resized.
func (a *app) terminal() (screen ui.Screen, rows int) {
	const usualRows = 24
	file, ok := a.env.Stderr.(*os.File)
	if !ok || !term.IsTerminal(file.Fd()) {
		return ui.Screen{}, 0
	}
	columns, rows, _ := term.GetSize(file.Fd())
	return ui.TerminalScreen(file, columns), cmp.Or(rows, usualRows)
}
