package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"acop/internal/admin/setup"
)

func (a *app) setupCommand() *cobra.Command {
	var uninstall bool
	cmd := &cobra.Command{
		Use:   "setup [claude | codex | cursor | gemini | opencode | hooks]...",
		Short: "Introduce acop to coding agents, or install the git hooks",
		Long: `Give each named agent its instructions, the MCP server and its hooks. Commit those files to share them.
With no argument: Claude Code, Codex and Cursor, and Gemini CLI and OpenCode if the project has their files.
The argument hooks installs the git hooks.`,
		Example: `  acop setup
  acop setup claude hooks
  acop setup --uninstall`,
		Args: func(cmd *cobra.Command, args []string) error {
			for _, arg := range args {
				if !slices.Contains(cmd.ValidArgs, arg) {
					return fmt.Errorf("%q is not one of %s", arg, strings.Join(cmd.ValidArgs, ", "))
				}
			}
			return nil
		},
		ValidArgs: setup.Targets(),
		RunE: func(cmd *cobra.Command, args []string) error {
			repo, err := a.needRepo(cmd.Context())
			if err != nil {
				return err
			}
			result, err := setup.Run(cmd.Context(), repo, args, uninstall)
			if err != nil {
				return err
			}
			return a.show(cmd, result)
		},
	}
	cmd.Flags().BoolVar(&uninstall, "uninstall", false, "take acop out again, and leave the rest as it was")
	return cmd
}
