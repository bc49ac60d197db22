package cli

import (
	"github.com/spf13/cobra"

	"acop/internal/table"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check git, the remote, push permission, identity, clock and agents",
		Long: "Check the set-up, and give the fix for each fault. " +
			"It writes nothing, and exits as the first failed check would.",
		Example: `  acop doctor`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.repo(cmd.Context()) // It warns of misnamed settings.
			result := table.Doctor(cmd.Context(), a.options())
			failure := result.Failure()
			if a.json && failure != nil {
				return failure
			}
			if err := a.show(cmd, result); err != nil {
				return err
			}
			return failure
		},
	}
}
