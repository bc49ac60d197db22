package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/surface/agenthook"
	"acop/lease"
)

func (a *app) agentHookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "agent",
		Short: "Prime, renew, guard edits and remind, as a hook of a coding agent",
		Long: `Answer the event on standard input, as a hook of Claude Code, Codex, Gemini CLI, OpenCode or Cursor.
acop setup installs it. Whatever goes wrong, it exits 0 and lets the agent go on.`,
		Example: `  echo '{"hook_event_name": "SessionStart"}' | acop hook agent`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			reply, err := a.answerHook(cmd.Context())
			if err != nil && !lease.HasCode(err, lease.CodeNoBoard) {
				a.stderr().Warnings(&engine.Reply{Warnings: []string{err.Error()}})
			}
			return writeJSON(a.env.Stdout, reply)
		},
	}
}

func (a *app) answerHook(ctx context.Context) (none agenthook.Reply, err error) {
	var event agenthook.Event
	if err := json.NewDecoder(a.env.Stdin).Decode(&event); err != nil {
		return none, fmt.Errorf("standard input must be a hook's event, as a JSON object: %w", err)
	}
	event.Dir, err = filepath.Abs(cmp.Or(a.dir, event.Dir))
	if err != nil {
		return none, err
	}
	a.dir, a.timeout = event.Dir, cmp.Or(a.timeout, agenthook.Timeout)
	repo, _ := git.Discover(ctx, a.dir)
	if repo == nil {
		return none, nil
	}
	brief := a.env.Getenv("ACOP_BRIEF")
	hook := agenthook.Hook{
		Repo: repo, Now: a.env.Now(), Served: a.env.Getenv("ACOP_URL") != "",
		Brief: brief, Supervised: brief != "" || a.env.Getenv("ACOP_REVIEW") != "",
		Open: func(ctx context.Context, offline bool) (engine.Service, error) {
			a.closeBoard()
			a.opened, a.offline = nil, offline
			return a.board(ctx)
		},
		Prime: func(ctx context.Context, board engine.Service) (string, error) {
			primer, err := a.prime(ctx, board)
			if err != nil {
				return "", err
			}
			return primer.Text, nil
		},
	}
	return hook.Answer(ctx, event)
}
