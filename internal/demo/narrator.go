package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"acop/internal/service"
	"acop/internal/text"
	"acop/lease"
)

// narrator runs and narrates steps. After the first failure it does nothing more,
// so that the story needs no error checks.
type narrator struct {
	Options
	scratch  scratch
	sections int
	steps    []Step
	winner   string
	err      error
}

func (s *narrator) printf(format string, args ...any) {
	if s.Out != nil && s.err == nil {
		_, s.err = fmt.Fprintf(s.Out, format, args...)
	}
}

func (s *narrator) say(format string, args ...any) { s.printf("\n"+format+"\n", args...) }

func (s *narrator) section(title string) {
	if s.sections++; s.sections > 1 {
		s.printf("\n")
	}
	s.printf("== %d. %s\n", s.sections, title)
}

func (s *narrator) wait(ctx context.Context, d time.Duration) {
	s.say("(%s pass)", d)
	if s.err == nil {
		s.err = service.Sleep(ctx, d)
	}
}

func (s *narrator) succeeds(ctx context.Context, agent string, args ...string) {
	s.expect(ctx, 0, Step{Agent: agent, Args: args})
}

func (s *narrator) refused(ctx context.Context, code lease.Code, agent string, args ...string) {
	s.expect(ctx, code.ExitStatus(), Step{Agent: agent, Args: args})
	s.printf("(exit %d, as it should be)\n", code.ExitStatus())
}

func (s *narrator) expect(ctx context.Context, exit int, step Step) {
	s.say("%s", step.prompt())
	if s.err != nil {
		return
	}
	if s.err = s.execute(ctx, &step, s.Out); s.err == nil && step.Exit != exit {
		s.err = step.unexpected(exit)
	}
	s.steps = append(s.steps, step)
}

// execute runs a step and fills in how it ended. The process writes straight
// to out, so that it sees the terminal, or else into the step.
func (s *narrator) execute(ctx context.Context, step *Step, out io.Writer) error {
	var captured strings.Builder
	if out == nil {
		out = &captured
	}
	cmd := exec.CommandContext(ctx, s.Executable, step.Args...)
	cmd.Dir, cmd.Env = s.scratch.clone(step.Agent), environment(step.Agent)
	cmd.Stdout, cmd.Stderr = out, out
	err := cmd.Run()
	step.Exit, step.Output = cmd.ProcessState.ExitCode(), captured.String()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return context.Cause(ctx)
	}
	return err
}

func (step *Step) prompt() string {
	line := step.Agent + "$ acop"
	for _, arg := range step.Args {
		line += " " + text.ShellWord(arg)
	}
	return line
}

func (step *Step) unexpected(want int) error {
	return errors.New(
		strings.TrimSpace(fmt.Sprintf("%q exited %d instead of %d\n%s", step.prompt(), step.Exit, want, step.Output)),
	)
}
