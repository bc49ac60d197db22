package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"acop/internal/run"
	"acop/internal/settings"
	"acop/verbs"
)

// refineReview adds the command that does the review.
func (a *app) refineReview() {
	cmd, req := refine(a, verbs.Review)
	r := &run.Review{Patience: a.patience()}
	cmd.Use = "review (ID | --next) [-- COMMAND...]"
	cmd.Long = `Take the lease on a review, so that nobody else does the same one. acop accept or acop reject ends it.
COMMAND runs in a worktree of the commit, with ACOP_WORK_ITEM and the paths ACOP_BRIEF, ACOP_DIFF and ACOP_VERDICT.
It runs acop accept or acop reject, or writes accept or reject on the first line of ACOP_VERDICT and the reason below.
Exit status 0 alone accepts nothing. With --loop or --jobs, COMMAND defaults to fleet.review in .acop.yaml.
` + presetHelp
	cmd.Example += "\n  acop review --next --review codex\n" + `  acop review --next --loop --jobs 4 -- sh -c 'my-reviewer <"$ACOP_BRIEF"'`
	a.bind(cmd, &r.Batch, nil).Args = cobra.ArbitraryArgs
	var line string
	cmd.Flags().Var(nonEmpty(&line), "review", "run the preset or shell `CMD`, in place of a COMMAND after --")
	takeLease := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ids, command := args, []string(nil)
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			ids, command = args[:dash], args[dash:]
		}
		several := r.Loop || r.Parallel > 1
		req.ID, req.Next = strings.Join(ids, ""), req.Next || (r.Loop && len(ids) == 0)
		if line != "" && command != nil {
			return misuse(cmd, "give --review or a command after --, not both")
		} else if name := barePreset(command, several); name != "" {
			line, command = name, nil
		}
		switch {
		case len(ids) > 1 || (command != nil && len(command) == 0):
			return misuse(cmd, "put the command after --, as in: acop review --next -- my-reviewer")
		case req.Next == (req.ID != ""):
			return misuse(cmd, "name one item, or give --next")
		case several && !req.Next:
			return misuse(cmd, "--loop and --jobs take several items; give --next in place of an ID")
		case command == nil && line == "" && !several:
			return takeLease(cmd, args)
		case req.Renew || req.Release || a.idempotencyKey != "":
			return misuse(cmd, "--renew, --release and --idempotency-key are for a review without a command")
		case command != nil && a.findProgram(command) != nil:
			return misuse(cmd, "%s is not a program that can be run; no review was taken", command[0])
		}
		r.Request = &verbs.ReviewRequest{ID: req.ID, Next: req.Next, TTLSeconds: req.TTLSeconds}
		r.Command.Args = command
		r.View, r.Streams = a.runView(!several)
		return a.runReviews(cmd, r, line)
	}
}

func (a *app) runReviews(cmd *cobra.Command, r *run.Review, line string) (err error) {
	ctx := cmd.Context()
	if r.Board, err = a.board(ctx); err != nil {
		return err
	}
	if r.Repo, err = a.needClone(ctx); err != nil {
		return err
	}
	file, err := settings.Load(ctx, r.Repo)
	if err != nil {
		return err
	}
	r.Settings, r.Setup, r.TimeLimit = file, file.Fleet.Setup, file.Fleet.Limit()
	if r.Command.Args == nil {
		if line = cmp.Or(line, file.Fleet.Review); line == "" {
			return misuse(
				cmd,
				"--loop and --jobs need a command: put it after --, or set fleet.review in %s",
				settings.FileName,
			)
		}
		if r.Command, err = run.ParseCommand(line); err != nil {
			return err
		}
	}
	if r.Loop {
		r.Parallel = cmp.Or(r.Parallel, file.Fleet.Jobs)
	}
	result, err := r.Run(ctx)
	if err != nil {
		a.stderr().Warnings(result.Header())
		return err
	}
	return a.show(cmd, result)
}
