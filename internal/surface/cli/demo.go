package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"acop/internal/demo"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch agents race, stall, review and ship on scratch remotes",
		Long: `Run real acop processes against a scratch remote, and check how each one exits.
It works anywhere and needs no network. It leaves its repositories in a temporary directory for you to inspect.`,
		Example: `  acop demo`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			executable, err := os.Executable()
			if err != nil {
				return fmt.Errorf("finding acop's own executable: %w", err)
			}
			options := demo.Options{Executable: executable}
			if !a.json {
				options.Out = a.env.Stdout
			}
			result, err := demo.Run(cmd.Context(), options)
			if err != nil {
				return err
			}
			// The narration was the text.
			return a.print(result, func() error { return nil })
		},
	}
}
