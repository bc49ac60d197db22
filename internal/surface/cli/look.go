package cli

import (
	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/lease"
	"acop/render"
)

func (a *app) listCommand() *cobra.Command {
	var (
		req   engine.ListRequest
		ready bool
	)
	cmd := a.reads(&cobra.Command{
		Use:   "list",
		Short: "List unfinished work, or what matches the filters",
		Example: `  acop list --ready --for ann
  acop list --ready --branch main
  acop list --between ann --between bob
  acop list --status blocked --repo billing
  acop list --blocker review_required`,
		Args:              arity(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: run(a, engine.List.Call, func([]string) (engine.ListRequest, error) {
			if ready {
				req.Statuses = append(req.Statuses, lease.Ready)
			}
			req.BlockerCode = blockerCode(req.BlockerCode)
			return req, nil
		}),
	})
	flags := cmd.Flags()
	flags.BoolVar(&ready, "ready", false, "ready work, best first")
	flags.BoolVar(&req.Mine, "mine", false, "what you hold, have completed, or are the target of")
	flags.BoolVar(&req.All, "all", false, "include finished work")
	enumFlag(cmd, "status", "work in `STATUS`; repeatable", lease.Statuses(), func(status lease.Status) {
		req.Statuses = append(req.Statuses, status)
	})
	flags.StringVar(&req.For, "for", "", "work aimed at `AGENT` or at nobody")
	flags.StringArrayVar(&req.Between, "between", nil, "work in which `AGENT` takes part; repeat it for each agent")
	flags.StringVar(&req.Repo, "repo", "", "work that targets `REPO`")
	flags.StringVar(&req.Branch, "branch", "", "work that targets `BRANCH`")
	flags.StringVar(&req.BlockerCode, "blocker", "", "work that has a blocker with `CODE`")
	limitFlag(cmd, &req.Limit, engine.DefaultLimit, "items")
	completeFlag(cmd, "blocker", words(lease.BlockerCodes()...))
	return cmd
}

func (a *app) showCommand() *cobra.Command {
	var req engine.ItemRequest
	return a.reads(&cobra.Command{
		Use:               "show ID",
		Short:             "Show one item with its claim, blockers and newest notes",
		Example:           `  acop show api`,
		Args:              arity(1, 1),
		ValidArgsFunction: byPosition(a.anyID()),
		RunE:              run(a, engine.Show.Call, withID(&req, &req.ID)),
	})
}

func (a *app) notesCommand() *cobra.Command {
	var req engine.NotesRequest
	cmd := a.reads(&cobra.Command{
		Use:               "notes ID",
		Short:             "Read an item's blackboard, newest first",
		Example:           `  acop notes api --limit 10 --offset 10`,
		Args:              arity(1, 1),
		ValidArgsFunction: byPosition(a.anyID()),
		RunE:              run(a, engine.Notes.Call, withID(&req, &req.ID)),
	})
	limitFlag(cmd, &req.Limit, engine.DefaultLimit, "notes")
	cmd.Flags().Var(parsed(&req.Offset, parseCount), "offset", "skip the newest `N` notes")
	return cmd
}

func (a *app) logCommand() *cobra.Command {
	var req engine.LogRequest
	cmd := a.reads(&cobra.Command{
		Use:   "log [ID]",
		Short: "Show who did what, on the board or to one item",
		Example: `  acop log
  acop log api --limit 0`,
		Args:              arity(0, 1),
		ValidArgsFunction: byPosition(a.anyID()),
		RunE:              run(a, engine.Log.Call, withID(&req, &req.ID)),
	})
	limitFlag(cmd, &req.Limit, engine.DefaultLimit, "events")
	return cmd
}

func (a *app) graphCommand() *cobra.Command {
	var req engine.GraphRequest
	format := "text"
	cmd := a.reads(&cobra.Command{
		Use:   "graph [ID]",
		Short: "Draw which items wait for which",
		Long: `Draw the dependencies of unfinished work, or everything upstream and downstream of one item.
Mermaid and DOT have no limit unless --limit is given.`,
		Example: `  acop graph api
  acop graph --all --format dot | dot -Tsvg > plan.svg`,
		Args:              arity(0, 1),
		ValidArgsFunction: byPosition(a.anyID()),
	})
	enumFlag(cmd, "format", "the `FORMAT` (default text)", []string{"text", "mermaid", "dot"}, into(&format))
	cmd.Flags().BoolVar(&req.All, "all", false, "include finished work")
	limitFlag(cmd, &req.Limit, engine.DefaultLimit, "items")
	cmd.RunE = runWithText(a, engine.Graph.Call, func(args []string) (engine.GraphRequest, error) {
		if req.ID = optional(args, 0); format != "text" && !cmd.Flags().Changed("limit") {
			req.Limit = 0
		}
		return req, nil
	}, func(cmd *cobra.Command, result *engine.GraphResult) error {
		switch format {
		case "mermaid":
			return render.Mermaid(a.env.Stdout, result)
		case "dot":
			return render.DOT(a.env.Stdout, result)
		}
		return a.render(cmd, result)
	})
	return cmd
}
