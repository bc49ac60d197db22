package cli

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"acop/internal/agent"
	"acop/internal/engine"
	"acop/internal/goal"
	"acop/internal/plan"
	"acop/internal/run"
	"acop/internal/settings"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

// planOrder is what a planner is asked for.
type planOrder struct {
	With   string `flag:"with,nonempty" help:"the preset or shell <CMD> that plans (default: fleet.plan, or else fleet.work)"`
	Revise string `flag:"revise,nonempty" help:"start from the earlier plan, or any document, in <FILE>"`
	goal   goal.Goal
	// work is ship's --work, and into its --into.
	work, into string
	// path is where the plan will be saved, if that is known.
	path string
}

// planResult is a plan that an agent has written.
type planResult struct {
	engine.Reply
	// File is where the plan was saved, if anywhere.
	File string   `json:"file,omitempty"`
	Plan string   `json:"plan"`
	IDs  []string `json:"work_item_ids"`
	goal.Shape
	Usage lease.Cost `json:"usage"`
}

// Render writes all but the plan itself.
func (r *planResult) Render(pg *ui.Page) {
	planned := "Planned " + ui.Counted(len(r.IDs), "item")
	if r.File != "" {
		planned += " in " + r.File
	}
	pg.Done(ui.Plain(planned))
	r.Shape.Render(pg)
	if r.Usage.Runs > 0 {
		pg.Say(ui.Labelled("Usage:", ui.Cost(r.Usage)))
	}
}

func (a *app) planCommand() *cobra.Command {
	var order planOrder
	var output string
	cmd := a.bind(&cobra.Command{
		Use:   "plan [GOAL]",
		Short: "Have an agent read the code and write a plan",
		Long: `Run an agent, read-only, that writes a plan for GOAL. What import would refuse goes back to it, up to three times.
Print the plan, with its critical path, its width and the paths that overlap. Nothing is written to the board.
A shell command gets the paths ACOP_BRIEF, to read, and ACOP_PLAN, to write. With --revise, GOAL may be left out.
` + presetHelp,
		Example: `  acop plan "Add rate limiting to the API" --with claude -o plan.yaml
  acop plan "Split the storage item" --revise plan.yaml -o plan.yaml
  acop plan --revise notes.md -o plan.yaml`,
	}, &order, nil)
	cmd.Args = cobra.ArbitraryArgs
	a.encodingFlag(cmd)
	cmd.Flags().VarP(nonEmpty(&output), "output", "o",
		"save the plan in `FILE`, which must be new or the one to revise (default: print it)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 {
			return misuse(cmd, `put the goal in quotes, as in: acop plan "Add rate limiting to the API"`)
		}
		if len(args) == 1 {
			order.goal = goal.New(args[0])
		}
		if order.goal == "" && order.Revise == "" {
			return misuse(cmd, "give a goal, or --revise FILE")
		}
		target, err := a.choosePlanTarget(output, order.Revise)
		if err != nil {
			return err
		}
		if target != nil {
			order.path = target.path
		}
		result, err := a.makePlan(cmd, order)
		if err != nil {
			return err
		}
		if target != nil {
			if err = target.save(result.Plan); err == nil {
				result.File = output
			}
		}
		return a.showEither(cmd, result, err)
	}
	writesText(a, cmd, func(result *planResult) error {
		if result.File != "" {
			return a.stdout().Report(result)
		}
		if err := a.printText(result.Plan); err != nil {
			return err
		}
		return a.stderr().Report(result)
	})
	return cmd
}

// planUsage is what a planner that failed has cost.
type planUsage struct {
	engine.Reply
	Usage lease.Cost `json:"usage"`
}

// makePlan runs the planner until it has a plan that import would take.
func (a *app) makePlan(cmd *cobra.Command, order planOrder) (*planResult, error) {
	ctx := cmd.Context()
	planner, err := a.newPlanner(cmd, order)
	if err != nil {
		return nil, err
	}
	result := &planResult{Reply: engine.Reply{ProtocolVersion: lease.Version}}
	board, err := a.boardToPlanFor(ctx)
	if err != nil {
		return nil, err
	}
	if planner.Budget, err = plannerBudget(ctx, board); err != nil {
		return nil, err
	}
	ids := &boardIDs{board: board}
	request := &goal.Request{
		Goal: order.goal, Checks: slices.Collect(maps.Keys(planner.Settings.Checks)),
		OnBoard: func(id string) bool { return ids.has(ctx, id) },
	}
	if order.Revise != "" {
		if err := a.briefRevision(ctx, board, order.Revise, request, &planner.Brief); err != nil {
			return nil, err
		}
	}
	var adopted *goal.Plan
	planner.Judge = func(ctx context.Context, answer string) (err error) {
		if adopted, err = request.Adopt(answer); err != nil || board == nil {
			return err
		}
		result.Warnings, err = tryImport(ctx, board, adopted, cmp.Or(order.path, a.path("unsaved plan")))
		return err
	}
	if result.Usage, err = planner.Run(ctx); err != nil {
		a.partial = &planUsage{result.Reply, result.Usage}
		return nil, err
	}
	if ids.err != nil {
		result.Warnings = append(result.Warnings, "the plan's IDs could not be checked on the board: "+ids.err.Error())
	}
	result.Plan, result.Shape = adopted.Text, adopted.Shape
	for _, draft := range adopted.Drafts {
		result.IDs = append(result.IDs, draft.WorkItem.ID)
	}
	for _, id := range adopted.Dropped {
		result.Warnings = append(result.Warnings, id+" is unfinished on the board, and the new plan leaves it out")
	}
	return result, nil
}

func (a *app) newPlanner(cmd *cobra.Command, order planOrder) (*run.Planner, error) {
	repo, err := a.needClone(cmd.Context())
	if err != nil {
		return nil, err
	}
	file, err := settings.Load(cmd.Context(), repo)
	if err != nil {
		return nil, err
	}
	line := cmp.Or(order.With, file.Fleet.Plan, order.work, file.Fleet.Work)
	if line == "" {
		return nil, misuse(
			cmd,
			"there is no command to plan with; give --with CMD, or set fleet.plan or fleet.work in %s",
			settings.FileName,
		)
	}
	planner := &run.Planner{
		Repo:     repo,
		Settings: file,
		Into:     order.into,
		Brief:    agent.PlanBrief{Goal: string(order.goal)},
	}
	for _, id := range file.LandChecks() {
		planner.Brief.Checks = append(planner.Brief.Checks, file.Checks[id].Run)
	}
	planner.View, _ = a.runView(false)
	planner.Command, err = run.ParseCommand(line)
	return planner, err
}

// boardToPlanFor returns the board, freshly fetched, or nil if the project has none yet.
func (a *app) boardToPlanFor(ctx context.Context) (engine.Service, error) {
	board, err := a.board(ctx)
	if err == nil {
		_, err = verbs.List.Call(ctx, board, engine.ListRequest{Limit: 1})
	}
	if lease.HasCode(err, lease.CodeNoBoard) {
		return nil, nil
	}
	return board, err
}

// boardIDs looks IDs up on a board, which may be nil. It keeps a failure for later, since a plan that is paid for must
// not be lost to one. An import never lets a new task overwrite an item.
type boardIDs struct {
	board engine.Service
	err   error
}

func (b *boardIDs) has(ctx context.Context, id string) bool {
	if b.board == nil {
		return false
	}
	_, err := verbs.ShowSeen(ctx, b.board, id)
	if err != nil && !lease.HasCode(err, lease.CodeNotFound) {
		b.err = err
	}
	return err == nil
}

// plannerBudget is that of the first run on a new item. Behind a server there is none to be had.
func plannerBudget(ctx context.Context, board engine.Service) (budget lease.Budget, err error) {
	if board == nil || engine.Direct(board) == nil {
		return budget, nil
	}
	_, err = engine.ReadCached(ctx, engine.Direct(board), func(v *engine.View) (*engine.Reply, error) {
		funds, err := verbs.ReadFunds(v)
		if err == nil {
			budget, err = funds.Cover(v, &lease.Item{})
		}
		return &engine.Reply{}, err
	})
	return budget, err
}

// tryImport returns as an error only what is the plan's fault. A plan that is paid for outlives any other.
func tryImport(ctx context.Context, board engine.Service, adopted *goal.Plan, path string) ([]string, error) {
	file, err := plan.Plan.Read(path, strings.NewReader(adopted.Text))
	if err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	file.Source.PlaceAt(path)
	req := verbs.ImportRequest{Drafts: adopted.Drafts, Plan: file.Source, DryRun: true}
	tried, err := verbs.ImportFile(ctx, board, req)
	switch {
	case err == nil:
		return tried.Warnings, nil
	case lease.HasCode(err, lease.CodeNotActionable):
		return []string{"import will need a person's choice: " + err.Error()}, nil
	case lease.AsError(err).Details.Line > 0:
		return nil, err
	}
	return []string{"the plan could not be tried on the board: " + err.Error()}, nil
}
