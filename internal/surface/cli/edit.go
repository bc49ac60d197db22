package cli

import (
	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/lease"
)

func (a *app) editCommand() *cobra.Command {
	var req engine.EditRequest
	cmd := &cobra.Command{
		Use:   "edit ID",
		Short: "Change a work item",
		Long: `Change the fields that are named; an empty value clears a text or a list.
Paths, symbols, requirements, kind and lane are fixed while the item is claimed or done.`,
		Example: `  acop edit api --priority urgent --title "Ship the API"
  acop edit api --add-path api/v2 --drop-after schema
  acop edit api --require ""`,
		Args:              arity(1, 1),
		ValidArgsFunction: byPosition(a.idsIn()),
	}
	flags := cmd.Flags()
	flags.Var(parsedIfGiven(&req.Title, parseText), "title", "the new `TITLE`")
	flags.Var(parsedIfGiven(&req.Summary, parseText), "summary", "`TEXT` that says what is to be done")
	enumFlag(cmd, "kind", "the `KIND` of work", lease.Kinds(), func(kind lease.Kind) { req.Kind = &kind })
	enumFlag(cmd, "priority", "the item's `PRIORITY`", lease.Priorities(), func(priority lease.Priority) { req.Priority = &priority })
	flags.Var(parsedIfGiven(&req.Actionability, parseScore), "score", "actionability `SCORE` from 0 to 1")
	flags.Var(parsedIfGiven(&req.TargetAgent, parseText), "for", "aim the work at `AGENT`")
	flags.Var(parsedIfGiven(&req.Branch, parseText), "branch", "the `BRANCH` that the work targets")
	flags.Var(parsedIfGiven(&req.Repo, parseText), "repo", "the `REPO` that the work targets")
	flags.Var(parsedIfGiven(&req.Lane, parseText), "lane", "move it to the lane `ID` of a flow")
	listFlags(cmd, &req.Paths, "path", "`PATH`", "owned paths")
	listFlags(cmd, &req.Symbols, "symbol", "`SYMBOL`", "owned symbols")
	listFlags(cmd, &req.After, "after", "`ID`", "items to wait for")
	listFlags(cmd, &req.Requirements, "require", "`REQ`", "requirements")
	for _, name := range []string{"after", "add-after", "drop-after"} {
		completeFlag(cmd, name, a.anyID())
	}
	fields := flagsSoFar(cmd)

	cmd.RunE = run(a, engine.Edit.Call, func(args []string) (engine.EditRequest, error) {
		if !anyGiven(fields) {
			return req, misuse(cmd, "name a field to change, such as --title or --priority")
		}
		req.ID = args[0]
		return req, nil
	})
	return a.writes(cmd)
}

// listFlags adds --NAME, --add-NAME and --drop-NAME.
func listFlags(cmd *cobra.Command, edit *engine.ListEdit, name, placeholder, list string) {
	cmd.Flags().Var(&funcValue{set: func(value string) error {
		if edit.Set == nil {
			edit.Set = []string{}
		}
		if value != "" {
			edit.Set = append(edit.Set, value)
		}
		return nil
	}}, name, "replace the "+list+" with "+placeholder+"; repeatable")
	cmd.Flags().StringArrayVar(&edit.Add, "add-"+name, nil, "add "+placeholder+" to the "+list+"; repeatable")
	cmd.Flags().StringArrayVar(&edit.Drop, "drop-"+name, nil, "drop "+placeholder+" from the "+list+"; repeatable")
}
