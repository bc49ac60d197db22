package cli

import (
	"context"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"acop/internal/gate/guard"
	"acop/lease"
)

func (a *app) guardCommand() *cobra.Command {
	var prePush bool
	var messageFile string
	cmd := a.reads(&cobra.Command{
		Use:   "guard",
		Short: "Refuse a commit or a push that collides with somebody else's claim",
		Long: `Refuse staged changes under somebody else's live claim, or made under a lease that has lapsed. As a
pre-push hook, refuse to rewind or delete the board, or to overwrite the branch of an item that somebody
else holds. acop setup hooks installs both.`,
		Example: `  acop guard
  acop setup hooks`,
		// git gives a pre-push hook the remote's name and URL.
		Args: parseUsage("[REMOTE] [URL]").check,
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := a.guard(cmd.Context(), prePush || len(args) == 2, messageFile, args)
			if lease.HasCode(err, lease.CodeNoBoard) {
				// Hooks may be shared with repositories that have no board, and so no claims.
				result, err = guard.Allow(), nil
			}
			if err != nil {
				return err
			}
			return a.print(result, func() error { return nil })
		},
	})
	cmd.Flags().BoolVar(&prePush, "pre-push", false, "judge the ref updates on standard input, as a pre-push hook")
	cmd.Flags().Var(nonEmpty(&messageFile), "commit-msg", "add the Work-Item trailer to `FILE`, as a commit-msg hook")
	return cmd
}

func (a *app) guard(ctx context.Context, prePush bool, messageFile string, args []string) (*guard.Result, error) {
	// A trailer needs only what this clone has claimed, and the commit has already paid for one fetch.
	a.offline = a.offline || messageFile != ""
	repo, err := a.needRepo(ctx)
	if err != nil {
		return nil, err
	}
	var push guard.Push
	if len(args) == 2 {
		push.Remote, push.URL = args[0], args[1]
	}
	board, err := a.board(ctx)
	if err != nil {
		return nil, err
	}
	g := guard.Guard{Board: board, Repo: repo, Claim: a.env.Getenv("ACOP_CLAIM"), AllowStale: a.offline}
	switch {
	case messageFile != "":
		messageFile, err = filepath.Abs(messageFile)
		if err != nil {
			return nil, err
		}
		return g.Tag(ctx, messageFile, a.env.Getenv("ACOP_WORK_ITEM"))
	case prePush:
		updates, err := io.ReadAll(a.env.Stdin)
		if err != nil {
			return nil, err
		}
		push.Updates = string(updates)
		return g.Push(ctx, push)
	}
	return g.Commit(ctx)
}
