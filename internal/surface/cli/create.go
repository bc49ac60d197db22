package cli

import (
	"reflect"

	"github.com/spf13/cobra"

	"acop/internal/plan"
	"acop/lease"
	"acop/verbs"
)

// itemFields are the parts of a draft that have an argument or a flag.
type itemFields struct {
	Title    string         `arg:"TITLE"`
	ID       string         `flag:"id,nonempty" help:"the item's <ID> (default: generated)"`
	Kind     lease.Kind     `flag:"kind" help:"the <KIND> of work (default implement)"`
	Priority lease.Priority `flag:"priority" help:"the item's <PRIORITY> (default medium)"`
	Summary  string         `flag:"summary" help:"<TEXT> that says what is to be done"`
	Score    *float64       `flag:"score" help:"actionability <SCORE> from 0 to 1; orders work of equal priority (default 0.5)"`
	Paths    []string       `flag:"path" help:"a file, directory or glob <PATH> that the work owns, from the repository's root; repeatable"`
	Symbols  []string       `flag:"symbol" help:"a <SYMBOL> that the work owns; repeatable"`
	After    []string       `flag:"after" items:"any" help:"wait until item <ID> is accepted; repeatable"`
	Requires []string       `flag:"require" help:"a requirement <REQ> that complete needs evidence for; repeatable"`
	For      string         `flag:"for" help:"aim the work at <AGENT>"`
	Branch   string         `flag:"branch" help:"the <BRANCH> that the work targets"`
	Repo     string         `flag:"repo" help:"the <REPO> that the work targets"`
	Parent   string         `flag:"parent,nonempty" items:"unfinished" help:"make it part of the epic <ID>"`
	Labels   []string       `flag:"label" help:"a <LABEL> to find and choose it by; repeatable"`
	FoundIn  string         `flag:"found-in,nonempty" items:"any" help:"the item <ID> during which it was discovered"`
	Lane     string         `flag:"lane,nonempty" help:"put it in the lane <ID> of a flow"`
	Epic     bool           `flag:"epic" help:"make it an epic, which waits for its children and is not worked on"`
	Paused   bool           `flag:"paused" help:"hold the new item until acop resume"`
}

func (a *app) refineCreate() {
	cmd, draft := refine(a, verbs.Create)
	var f itemFields
	var file string
	cmd.Flags().VarP(nonEmpty(&file), "file", "f", "read one ACOP document from `FILE`, or - for standard input")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	a.bind(cmd, &f, nil).PreRunE = func(*cobra.Command, []string) (err error) {
		switch {
		case file != "" && !reflect.ValueOf(f).IsZero():
			return misuse(cmd, "-f reads the whole item from %s; move the title and the other fields into it", file)
		case file != "":
			*draft, err = readFile(cmd.Context(), a, file, plan.ReadOne)
			return err
		case f.Title == "":
			return misuse(cmd, "give the item a title, or a document with -f FILE")
		}
		draft.ProtocolVersion, draft.After, draft.Lane = lease.Version, f.After, f.Lane
		draft.Parent, draft.Labels, draft.FoundIn = f.Parent, f.Labels, f.FoundIn
		draft.WorkItem = lease.WorkItem{
			ID: f.ID, Title: f.Title, Summary: f.Summary, Kind: f.Kind, Priority: f.Priority,
			Paths: f.Paths, Symbols: f.Symbols, TargetAgent: f.For, Branch: f.Branch, Repo: f.Repo,
		}
		draft.Paused, draft.Epic = f.Paused, f.Epic
		draft.HasScore = f.Score != nil
		if draft.HasScore {
			draft.WorkItem.Actionability = *f.Score
		}
		for _, id := range f.Requires {
			draft.Requirements = append(draft.Requirements, lease.NewRequirement(id))
		}
		return nil
	}
}
