// Package cli is the command line: it turns arguments into requests for
// engine.Service, and results into text or JSON and an exit status.
//
// A row of the table of verbs that has a Command gets its command with no code here.
// One that does more than translate is refined, and one without a row is listed in root.go.
package cli

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/lease"
	"acop/render"
)

// Env is everything that a command takes from its process.
type Env struct {
	// Args leaves out the program's name.
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	Now            func() time.Time
	// Sleep pauses by the clock of Now; nil means in real time.
	Sleep func(context.Context, time.Duration) error
}

// SystemEnv returns the environment of this process.
func SystemEnv() Env {
	return Env{
		Args: os.Args[1:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, Now: time.Now,
	}
}

// app is one run of one command.
type app struct {
	env Env

	json           bool
	offline        bool
	agent          string
	dir            string
	idempotencyKey string
	timeout        time.Duration
	settingsSeen   sync.Once
	pushInterval   time.Duration
	encoding       string

	// parsed is set once the command line is accepted; any error before that is bad usage.
	parsed bool
	// helpErr is a failure to print help, which cobra gives no way to return.
	helpErr error
	// settingsFrom is the commit whose .acop.yaml names the board, if not the working tree's.
	settingsFrom string
	opened       *engine.Board
	// refined holds the rows' commands that have code here, and texts the commands' own output.
	refined map[*engine.Row]*cobra.Command
	texts   map[*cobra.Command]func(engine.Result) error
	notices *render.Printer
	// partial is what a command did before it failed. Under --json, its keys stand beside the error.
	partial engine.Result
}

// Main runs one command and returns its exit status.
func Main(ctx context.Context, env Env) int {
	if env.Sleep == nil {
		env.Sleep = service.Sleep
	}
	a := &app{env: env}
	defer a.closeBoard()
	cmd, err := a.rootCommand().ExecuteContextC(ctx)
	switch {
	case err != nil && !a.parsed:
		a.json = a.json || asksForJSON(env.Args)
		return a.fail(usageError(cmd, env.Args, err))
	case err != nil:
		return a.fail(lease.AsError(err))
	case a.helpErr != nil:
		return a.fail(lease.AsError(a.helpErr))
	}
	return 0
}
