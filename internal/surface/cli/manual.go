package cli

import "github.com/spf13/cobra"

// Manual returns the commands, to be described and not run.
func Manual() *cobra.Command {
	root := (&app{env: SystemEnv()}).rootCommand()
	root.Long = root.Short + ".\n\n```\n" + exitSummary + "```"
	return root
}
