package fleet

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	"acop/internal/engine"
	"acop/internal/text"
)

const longestSummary = 2000

// runCommand gives a preset its prompt, and acts on its answer.
func (j *Job) runCommand(ctx context.Context, watch *Watch, cmd *exec.Cmd, briefFile string) error {
	if j.Preset == nil {
		return watch.Run(ctx, cmd, j.TimeLimit)
	}
	brief, err := os.ReadFile(briefFile)
	if err != nil {
		return err
	}
	var checks []string
	for _, required := range j.claim.Requirements {
		if check := j.checks[required.ID]; check != "" {
			checks = append(checks, check)
		}
	}
	out := cmd.Stdout
	answer := j.Preset.Work(cmd, string(brief), checks)
	err = watch.Run(ctx, cmd, j.TimeLimit)
	fmt.Fprintln(out, text.Block(answer.String()))
	switch work := answer.Work(); {
	case err != nil:
		return err
	case ctx.Err() != nil:
		// Agents exit 0 on a signal, in the middle of their work.
		return commandFailed("%s was interrupted", j.Command[0])
	case work.Failed:
		return commandFailed("%s could not do the work: %s", j.Command[0], text.Shorten(text.Line(work.Summary), 400))
	case work.Question != "":
		_, err = engine.Ask.Call(ctx, j.Board, engine.AskRequest{ID: j.ID(), Question: work.Question, Inherited: j.lease.ClaimID})
	default:
		j.summary = text.Shorten(work.Summary, longestSummary)
	}
	return err
}
