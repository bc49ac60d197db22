package cli

import (
	"cmp"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"acop/internal/agent"
	"acop/internal/engine"
	"acop/internal/run"
	"acop/lease"
	"acop/render"
)

func (a *app) runCommand() *cobra.Command {
	f := &run.Work{Patience: a.patience(), Brief: render.Brief}
	cmd := &cobra.Command{
		Use:   "run (ID | --next) [-- COMMAND...]",
		Short: "Run a command under a lease, then complete or release",
		Long: `Claim an item, run COMMAND, and renew the lease meanwhile. Exit status 0 completes the item, with its checks; any
other releases it with a note. If the lease is lost, the command's process group is stopped and acop exits 4.
The command gets ACOP_WORK_ITEM, ACOP_CLAIM, ACOP_AGENT, and in ACOP_BRIEF the path of a brief.
` + presetHelp,
		Example: `  acop run api -- make api
  acop run --next --loop --worktree --work claude
  acop run --next --loop --jobs 4 --worktree -- sh -c 'my-agent <"$ACOP_BRIEF"'`,
		ValidArgsFunction: byPosition(a.ids(engine.ItemsIn(lease.Ready))),
	}
	// Only what stands before -- can be an ID, and the command may have empty arguments.
	a.bind(cmd, f, nil).Args = cobra.ArbitraryArgs
	var line string
	cmd.Flags().Var(nonEmpty(&line), "work", "run the preset or shell `CMD`, in place of a COMMAND after --")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		dash := cmd.ArgsLenAtDash()
		if line != "" && dash >= 0 {
			return misuse(cmd, "give --work or a command after --, not both")
		} else if line != "" {
			dash = len(args)
		}
		if dash < 0 || dash > 1 || (dash == len(args) && line == "") {
			return misuse(cmd, "put the command after --, as in: acop run --next -- make")
		}
		f.Claim.ID, f.Claim.Next = strings.Join(args[:dash], ""), f.Claim.Next || (f.Loop && dash == 0)
		if err := checkChoice(cmd, &f.Claim); err != nil {
			return err
		}
		if !f.Claim.Next && (f.Loop || f.Parallel > 1) {
			return misuse(cmd, "--loop and --jobs take several items; give --next in place of an ID")
		}
		f.Command.Args, f.Dir = args[dash:], a.dir
		line = cmp.Or(line, barePreset(f.Command.Args, f.Loop || f.Parallel > 1))
		if line != "" {
			f.Command, err = run.ParseCommand(line)
			if err != nil {
				return err
			}
		} else if a.findProgram(f.Command.Args) != nil {
			return misuse(cmd, "%s is not a program that can be run; nothing was claimed", f.Command.Args[0])
		}
		f.Board, err = a.board(cmd.Context())
		if err != nil {
			return err
		}
		// Jobs that shared a working tree would take each other's files for their own.
		f.Repo = a.repo(cmd.Context())
		f.Worktree = f.Worktree || (f.Parallel > 1 && f.Repo != nil && f.Repo.Head != "")
		if f.Worktree && f.Repo != nil {
			f.Repo, err = a.needClone(cmd.Context())
			if err != nil {
				return err
			}
		}
		if f.Worktree && (f.Repo == nil || (f.Repo.Head == "" && len(f.Repo.Remotes()) == 0)) {
			return misuse(cmd, "--worktree needs a checkout with at least one commit")
		}
		f.View, f.Streams = a.runView(!f.Loop && f.Parallel == 1)
		result, err := f.Run(cmd.Context())
		if err != nil {
			if result != nil {
				a.stderr().Warnings(result.Header())
			}
			return err
		}
		return a.show(cmd, result)
	}
	return cmd
}

const presetHelp = `The presets claude, codex, cursor, gemini and opencode run that agent headless, with a prompt and its sandbox on.
Add options of your own after a plus: 'claude+ --model opus'.`

// barePreset returns the preset that is the whole command. A single job has the standard input, so there the name
// means the program itself, which a person can talk to.
func barePreset(command []string, several bool) string {
	if several && len(command) == 1 && agent.Is(command[0]) {
		return command[0]
	}
	return ""
}

// findProgram makes a relative path absolute, so that it names the same file in every worktree.
func (a *app) findProgram(command []string) (err error) {
	if strings.ContainsAny(command[0], `/\`) && !filepath.IsAbs(command[0]) {
		command[0], err = filepath.Abs(filepath.Join(a.dir, command[0]))
	}
	_, missing := exec.LookPath(command[0])
	return errors.Join(err, missing)
}

// runView shows a run on standard error. A single job gets the streams themselves.
func (a *app) runView(single bool) (run.View, *run.Streams) {
	view := &run.Lines{Print: a.stderr().Line, Status: a.stderr().Progress, Single: single}
	if !single {
		return view, nil
	}
	streams := &run.Streams{In: a.env.Stdin, Out: a.env.Stdout, Err: a.env.Stderr}
	if a.json {
		streams.Out = a.env.Stderr
	}
	return view, streams
}
