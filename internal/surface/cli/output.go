package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/text"
	"acop/lease"
	"acop/render"
	"acop/verbs"
)

// textResult is help or a script: printed as it is, or wrapped under --json.
type textResult struct {
	engine.Reply
	Text string `json:"text"`
}

// stderr is one printer for the whole run, so that it can erase its own progress line.
func (a *app) stderr() *render.Printer {
	if a.notices == nil {
		a.notices = render.New(a.env.Stderr, a.env.Now)
	}
	return a.notices
}

func (a *app) stdout() *render.Printer { return render.New(a.env.Stdout, a.env.Now) }

func (a *app) writeLine(line string) error {
	_, err := fmt.Fprintln(a.env.Stdout, line)
	return err
}

// print writes a result as JSON, or else through text, and then its warnings.
func (a *app) print(result engine.Result, text func() error) error {
	a.stderr().Progress("")
	defer a.stderr().Warnings(result.Header())
	var err error
	if a.json {
		err = writeJSON(a.env.Stdout, result)
	} else {
		err = text()
	}
	if err != nil {
		return fmt.Errorf("the command succeeded, but its output could not be written: %w", err)
	}
	return nil
}

// show prints a result in its usual form.
func (a *app) show(cmd *cobra.Command, result engine.Result) error {
	if text := a.texts[cmd]; text != nil {
		return a.print(result, func() error { return text(result) })
	}
	return a.print(result, func() error { return a.render(cmd, result) })
}

func (a *app) render(cmd *cobra.Command, result engine.Result) error {
	if plain, ok := result.(*textResult); ok {
		_, err := io.WriteString(a.env.Stdout, plain.Text)
		return err
	}
	if claim, ok := result.(*verbs.ClaimResult); ok && len(claim.Requirements) > 0 {
		// The text suggests --evidence for each requirement that it is given.
		unchecked, err := checkout.Workspace{Repo: a.repo(cmd.Context())}.Unchecked(cmd.Context(), claim.Requirements)
		if err != nil {
			unchecked = nil // The claim stands, and a hint is no reason to fail it.
		}
		shown := *claim
		shown.Requirements = unchecked
		result = &shown
	}
	return a.stdout().Result(cmd.Name(), result)
}

func (a *app) printText(text string) error {
	return a.show(nil, &textResult{engine.Reply{ProtocolVersion: lease.Version}, text})
}

// showEither prints the result of a command that has something to report even when it fails.
func (a *app) showEither(cmd *cobra.Command, result engine.Result, failure error) error {
	if failure == nil {
		return a.show(cmd, result)
	}
	a.partial = result
	if !a.json {
		_ = a.show(cmd, result) // The failure matters more.
	}
	return failure
}

func (a *app) writeFailure(err *lease.Error) error {
	if a.partial == nil {
		return writeJSON(a.env.Stdout, service.Failed(err))
	}
	object, failure := text.JSON(a.partial)
	if failure != nil {
		return failure
	}
	_, failure = fmt.Fprintf(a.env.Stdout, `%s,"error":`, object[:len(object)-1])
	if failure != nil {
		return failure
	}
	object, failure = text.JSON(err)
	if failure != nil {
		return failure
	}
	return a.writeLine(string(object) + "}")
}

// fail reports an error and returns its exit status.
func (a *app) fail(err *lease.Error) int {
	a.stderr().Progress("")
	if !a.json || a.writeFailure(err) != nil {
		a.stderr().Error(err)
	}
	return err.Code.ExitStatus()
}

// writeJSON writes value and a newline.
func writeJSON(w io.Writer, value any) error {
	line, err := text.JSON(value)
	if err != nil {
		return err
	}
	_, err = w.Write(append(line, '\n'))
	return err
}
