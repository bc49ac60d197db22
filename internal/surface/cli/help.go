package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

const exitSummary = `Exit status:
  0 done          1 unexpected   2 bad usage     3 held by another   4 your lease is gone   5 not ready
  6 not found     7 not allowed  8 unreachable   9 outcome unknown   10 nothing to claim    11 board damaged
`

// installHelp replaces cobra's help, which sorts commands by name, ignores
// --json, and exits 0 for a topic that does not exist.
func (a *app) installHelp(root *cobra.Command, commands []*cobra.Command) {
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) {
		if cmd == root {
			a.helpErr = a.printText(overview(root, commands))
		} else {
			a.helpErr = a.printText(cmp.Or(cmd.Long, cmd.Short+".") + "\n\n" + cmd.UsageString())
		}
	})
	// Defined early, so that "acop --help claim" does not take "claim" for its value.
	root.InitDefaultHelpFlag()
	root.SetHelpCommand(&cobra.Command{
		Use:   "help [COMMAND]",
		Short: "Explain a command",
		ValidArgsFunction: func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
			for _, cmd := range root.Commands() {
				if cmd.IsAvailableCommand() {
					names = append(names, cobra.CompletionWithDesc(cmd.Name(), cmd.Short))
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			topic, _, err := root.Find(args)
			if err != nil {
				return unknownCommand(root, args[0])
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	})
}

// shippingCommands open the help, in the order in which somebody who ships a plan meets them.
var shippingCommands = []string{"init", "ship", "status", "show", "answer", "unblock", "diff", "accept", "reject", "ui"}

func overview(root *cobra.Command, commands []*cobra.Command) string {
	var page strings.Builder
	page.WriteString(root.Short + ".\n\nUsage:\n  acop COMMAND [flags]\n\nShip a plan:\n")
	lines := map[string]string{}
	for _, cmd := range commands {
		lines[cmd.Name()] = fmt.Sprintf("  %-11s %s\n", cmd.Name(), cmd.Short)
	}
	for _, name := range shippingCommands {
		page.WriteString(lines[name])
	}
	page.WriteString("\nExamples:\n" + root.Example + "\n")
	for _, group := range groups {
		page.WriteString("\n" + group + ":\n")
		for _, cmd := range commands {
			if cmd.GroupID == group && !slices.Contains(shippingCommands, cmd.Name()) {
				page.WriteString(lines[cmd.Name()])
			}
		}
	}
	return page.String() + "\nFlags:\n" + root.LocalFlags().FlagUsages() + "\n" + exitSummary +
		"\nRun \"acop COMMAND --help\" for a command's flags and examples.\n"
}
