package cli

import (
	"context"
	"reflect"

	"github.com/spf13/cobra"

	"acop/internal/checkout/look"
	"acop/internal/engine"
	"acop/lease"
	"acop/render"
	"acop/verbs"
)

func (a *app) refineEdit() {
	cmd, req := refine(a, verbs.Edit)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if reflect.DeepEqual(*req, verbs.EditRequest{ID: req.ID}) {
			return misuse(cmd, "name a field to change, such as --title or --priority")
		}
		return nil
	}
}

func (a *app) refineSupersede() {
	cmd, req := refine(a, verbs.Supersede)
	cmd.ValidArgsFunction = byPosition(a.ids(engine.ItemsIn()), a.ids(engine.AnyItem))
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if req.By != "" && req.Title != "" {
			return misuse(cmd, "--title names a fresh copy, and %s exists already; retitle it with acop edit", req.By)
		}
		return nil
	}
}

func (a *app) refineComplete() {
	cmd, req := refine(a, verbs.Complete)
	var code struct {
		Commit string `flag:"commit,nonempty" help:"the <REV> that holds the work (default HEAD)"`
		Base   string `flag:"base,nonempty" help:"measure the change from <REV> (default: where it left the main branch)"`
		Push   bool   `flag:"push" help:"publish the commit together with the completion"`
	}
	a.bind(cmd, &code, nil).RunE = shows(a, func(ctx context.Context) (*verbs.ClaimResult, error) {
		workspace, err := a.workspace(ctx, "", a.idempotencyKey)
		if err != nil {
			return nil, err
		}
		workspace.Commit, workspace.Base, workspace.Push = code.Commit, code.Base, code.Push
		workspace.Uncommitted, workspace.Unattended = true, a.env.Getenv("ACOP_BRIEF") != ""
		return workspace.Complete(ctx, *req)
	})
}

// refinePost has the flags here, since the request is a record of the protocol.
func (a *app) refinePost() {
	cmd, entry := refine(a, verbs.Post)
	var given struct {
		ID         string          `arg:"ID"`
		Summary    string          `arg:"SUMMARY"`
		Kind       lease.EntryKind `flag:"kind" help:"the <KIND> of note (default finding)"`
		Details    string          `flag:"details" help:"longer <TEXT>"`
		Supersedes []string        `flag:"supersedes" help:"an earlier <ENTRY> that this one replaces; repeatable"`
		Artifacts  []string        `flag:"artifact" help:"the <ID> of an artifact that the note is about; repeatable"`
		Confidence *float64        `flag:"confidence" help:"how sure you are, as a <SCORE> from 0 to 1"`
	}
	a.bind(cmd, &given, nil).PreRun = func(*cobra.Command, []string) {
		*entry = lease.Entry{
			WorkItemID: given.ID, Summary: given.Summary, Kind: given.Kind, Details: given.Details,
			Supersedes: given.Supersedes, ArtifactIDs: given.Artifacts, Confidence: given.Confidence,
		}
	}
}

// refineDiff lets a patch that goes to a pipe pass through, since it may be far larger than memory.
func (a *app) refineDiff() {
	cmd, req := refine(a, look.Diff)
	cmd.PreRun = func(*cobra.Command, []string) {
		if !a.json && !a.stdout().Terminal() {
			*req = req.StreamedTo(a.env.Stdout)
		}
	}
}

// refineShow adds the size of the change. Only published work that waits for its review is worth a fetch.
func (a *app) refineShow() {
	cmd, req := refine(a, verbs.Show)
	cmd.RunE = onBoard(a, func(ctx context.Context, board engine.Service) (*verbs.ShowResult, error) {
		shown, err := verbs.Show.Call(ctx, board, *req)
		if err != nil || shown.Completion == nil || shown.Completion.Change == nil {
			return shown, err
		}
		fetch := shown.Completion.Ref != "" && shown.WorkItem.Status == lease.Completed && !shown.Stale
		if diff, err := look.Diff.Call(
			ctx,
			board,
			look.DiffRequest{ID: shown.WorkItem.ID, Stat: true, Cached: !fetch},
		); err == nil {
			shown.Diffstat = new(diff.Total())
		}
		return shown, nil
	})
}

func (a *app) refineList() {
	cmd, req := refine(a, verbs.List)
	ready := cmd.Flags().Bool("ready", false, "ready work, best first")
	cmd.PreRun = func(*cobra.Command, []string) {
		if *ready {
			req.Statuses = append(req.Statuses, lease.Ready)
		}
	}
}

func (a *app) refineGraph() {
	cmd, req := refine(a, verbs.Graph)
	type as = format[*verbs.GraphResult]
	chosen := formatFlag(a, cmd, as{"text", nil}, as{"mermaid", render.Mermaid}, as{"dot", render.DOT})
	cmd.PreRun = func(*cobra.Command, []string) {
		if *chosen != "text" && !cmd.Flags().Changed("limit") {
			req.Limit = 0
		}
	}
}
