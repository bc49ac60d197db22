package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"acop/internal/engine"
	"acop/internal/plan"
	"acop/lease"
)

func (a *app) createCommand() *cobra.Command {
	var (
		draft    lease.Draft
		file     string
		required []string
	)
	cmd := &cobra.Command{
		Use:   "create (TITLE | -f FILE)",
		Short: "Add a work item",
		Long:  "Add a work item. With the ID of an existing one, update it: omitted fields, its status and its claim stay.",
		Example: `  acop create "Fix the login redirect" --path web/login --require tests
  acop create "Document the API" --id docs --after api --priority low
  acop create -f item.json`,
		Args:              arity(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	item, flags := &draft.WorkItem, cmd.Flags()
	flags.Var(nonEmpty(&item.ID), "id", "the item's `ID` (default: generated)")
	enumFlag(cmd, "kind", "the `KIND` of work (default implement)", lease.Kinds(), into(&item.Kind))
	enumFlag(cmd, "priority", "the item's `PRIORITY` (default medium)", lease.Priorities(), into(&item.Priority))
	flags.StringVar(&item.Summary, "summary", "", "`TEXT` that says what is to be done")
	flags.Var(parsed(&item.Actionability, parseScore), "score", "actionability `SCORE` from 0 to 1; orders work of equal priority (default 0.5)")
	flags.StringArrayVar(&item.Paths, "path", nil, "a file, directory or glob `PATH` that the work owns, from the repository's root; repeatable")
	flags.StringArrayVar(&item.Symbols, "symbol", nil, "a `SYMBOL` that the work owns; repeatable")
	flags.StringArrayVar(&draft.After, "after", nil, "wait until item `ID` is accepted; repeatable")
	flags.StringArrayVar(&required, "require", nil, "a requirement `REQ` that complete needs evidence for; repeatable")
	flags.StringVar(&item.TargetAgent, "for", "", "aim the work at `AGENT`")
	flags.StringVar(&item.Branch, "branch", "", "the `BRANCH` that the work targets")
	flags.StringVar(&item.Repo, "repo", "", "the `REPO` that the work targets")
	flags.Var(nonEmpty(&draft.Lane), "lane", "put it in the lane `ID` of a flow")
	fields := flagsSoFar(cmd)
	flags.VarP(nonEmpty(&file), "file", "f", "read one ACOP document from `FILE`, or - for standard input")
	completeFlag(cmd, "after", a.anyID())

	cmd.RunE = run(a, engine.Create.Call, func(args []string) (lease.Draft, error) {
		switch {
		case file != "" && (len(args) > 0 || anyGiven(fields)):
			return draft, misuse(cmd, "-f reads the whole item from %s; move the title and the other fields into it", file)
		case file != "":
			return readFile(cmd.Context(), a, file, plan.ReadOne)
		case len(args) == 0:
			return draft, misuse(cmd, "give the item a title, or a document with -f FILE")
		}
		draft.ProtocolVersion, item.Title, draft.HasScore = lease.Version, args[0], flags.Changed("score")
		for _, id := range required {
			draft.Requirements = append(draft.Requirements, lease.NewRequirement(id))
		}
		return draft, nil
	})
	return a.writes(cmd)
}

// flagsSoFar returns the flags that a command has been given up to now.
func flagsSoFar(cmd *cobra.Command) (flags []*pflag.Flag) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { flags = append(flags, flag) })
	return flags
}

func anyGiven(flags []*pflag.Flag) bool {
	return slices.ContainsFunc(flags, func(flag *pflag.Flag) bool { return flag.Changed })
}
