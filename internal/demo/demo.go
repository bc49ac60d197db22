// Package demo shows acop at work: real processes share a scratch remote, and
// every exit status is checked. The story that they act out is in story.go.
package demo

import (
	"context"
	"fmt"
	"io"
	"os"

	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
)

// Options says what to run, and who is watching.
type Options struct {
	// Executable is the path of acop.
	Executable string
	// Out receives the narration and the commands' output as they happen.
	// When it is nil, each step keeps its own output instead.
	Out io.Writer
}

// Result is what the demo did, and where it left the repositories.
type Result struct {
	engine.Reply
	Dir    string `json:"directory"`
	Remote string `json:"remote"`
	// Winner is the agent that won the race.
	Winner string `json:"race_winner"`
	Steps  []Step `json:"steps"`
	// Inspect lists shell commands that show the board that was left behind.
	Inspect []string `json:"inspect"`
}

// Step is one acop process.
type Step struct {
	Agent  string   `json:"agent"`
	Args   []string `json:"args"`
	Exit   int      `json:"exit_status"`
	Output string   `json:"output,omitempty"`
}

// Run acts out the story in a new temporary directory, which it leaves in place.
func Run(ctx context.Context, options Options) (*Result, error) {
	dir, err := os.MkdirTemp("", "acop-demo-")
	if err != nil {
		return nil, fmt.Errorf("making the demo's directory: %w", err)
	}
	s := &narrator{Options: options, scratch: scratch(dir)}
	if err := s.scratch.create(ctx); err != nil {
		_ = os.RemoveAll(dir)
		return nil, fmt.Errorf("making the demo's repositories: %w", err)
	}
	s.play(ctx)
	inspect := s.scratch.inspection()
	s.say("The board is plain JSON in one git ref. See for yourself:")
	for _, line := range inspect {
		s.printf("  %s\n", text.Line(line))
	}
	s.say("When you are done, delete %s", text.Line(dir))
	if s.err != nil {
		return nil, lease.Errorf(lease.CodeInternal, "the demo failed: %v", s.err).
			Hint("its repositories are in %s", dir)
	}
	return &Result{
		Reply: engine.Reply{ProtocolVersion: lease.Version},
		Dir:   dir, Remote: s.scratch.remote(), Winner: s.winner, Steps: s.steps, Inspect: inspect,
	}, nil
}
