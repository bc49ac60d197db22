package cli

import (
	"github.com/spf13/cobra"

	"acop/internal/admin"
	"acop/internal/table"
)

func (a *app) initCommand() *cobra.Command {
	var req admin.InitRequest
	cmd := a.writes(&cobra.Command{
		Use:   "init",
		Short: "Start a board, or move one",
		Long: `Start a board on the repository's remote, or in the repository itself if it has none.
Running it again is harmless, and other clones need no init.

With another --ref or --remote, an existing board moves there with its history, and its old place
is closed for good. In a clone that still uses the old place, init follows the board.`,
		Example: `  acop init
  acop init --signed
  acop init --local
  acop init --remote origin
  acop init --ref refs/heads/acop-state`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if req.Local && req.Remote != "" {
				return misuse(cmd, "a board has one owner: give --remote or --local, not both")
			}
			result, err := table.Init(cmd.Context(), a.options(), req)
			if err != nil {
				return err
			}
			return a.show(cmd, result)
		},
	})
	return a.bind(cmd, &req, nil)
}
