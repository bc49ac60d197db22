package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/internal/gate"
	"acop/lease"
	"acop/render"
	"acop/verbs"
)

func (a *app) gate(ctx context.Context) gate.Gate {
	return gate.Gate{
		Repo: a.repo(ctx), Progress: a.stderr().Progress,
		Open: func(ctx context.Context, settingsFrom string) (engine.Service, error) {
			a.settingsFrom = settingsFrom
			return a.board(ctx)
		},
	}
}

func (a *app) gateCommand() *cobra.Command {
	var req gate.Request
	cmd := &cobra.Command{
		Use:   "gate [ID]...",
		Short: "Exit 0 only if this very code was accepted",
		Long: `With IDs alone, ask whether the items are accepted. With a range, given or found from GitHub Actions or
GitLab CI, also demand that it holds their accepted changes and nothing else. Settings come from the base.`,
		Example: `  acop gate api
  acop gate --base origin/main --head HEAD`,
		ValidArgsFunction: a.ids(engine.AnyItem),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			g := a.gate(cmd.Context())
			if req.Range == (gate.Range{}) {
				req.Range, err = g.ProposedRange(cmd.Context(), a.env.Getenv)
				if err != nil {
					return err
				}
			}
			result, err := g.Run(cmd.Context(), req)
			a.tellGitHub(result, err)
			if err != nil {
				return err
			}
			return a.show(cmd, result)
		},
	}
	return a.bind(cmd, &req, nil)
}

// tellGitHub writes annotations and the step summary. The verdict does not depend on either.
func (a *app) tellGitHub(result *gate.Result, failure error) {
	var refusal *lease.Error
	if failure != nil {
		refusal = lease.AsError(failure)
	}
	if refusal != nil && a.env.Getenv("GITHUB_ACTIONS") == "true" {
		// The runner reads commands from both streams, and stdout must stay one object under --json.
		out := a.env.Stdout
		if a.json {
			out = a.env.Stderr
		}
		_ = render.Annotations(out, refusal)
	}
	if path := a.env.Getenv("GITHUB_STEP_SUMMARY"); path != "" {
		summary, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
		if err == nil {
			err = errors.Join(render.StepSummary(summary, result, refusal), summary.Close())
		}
		if err != nil {
			a.stderr().Warnings(&engine.Reply{Warnings: []string{"the step summary was not written: " + err.Error()}})
		}
	}
}

func (a *app) refineConsume() {
	cmd, req := refine(a, verbs.Consume)
	var span gate.Range
	merged := cmd.Flags().Bool("merged", false, "every accepted item whose change is in the main branch")
	consumeOne := cmd.RunE
	a.bind(cmd, &span, map[string]string{
		"base": "the main branch's <REV> before the merge (default: the head's parent)",
		"head": "its <REV> after the merge (default: the remote's tip)",
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		switch ranged := span != (gate.Range{}); {
		case (*merged || ranged) == (req.ID != ""):
			return misuse(cmd, "name one item, or give --merged")
		case req.ID != "":
			return consumeOne(cmd, args)
		case !ranged:
			span, err = gate.PushedRange(a.env.Getenv)
			if err != nil {
				return err
			}
		}
		// It is safe to repeat as it is, and one key cannot serve several writes.
		a.idempotencyKey = ""
		result, err := a.gate(cmd.Context()).ConsumeMerged(cmd.Context(), span)
		if err != nil {
			return err
		}
		return a.show(cmd, result)
	}
}
