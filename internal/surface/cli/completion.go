package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/internal/text"
	"acop/verbs"
)

func (a *app) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion (bash | zsh | fish | powershell)",
		Short: "Print a script that completes commands, flags and IDs",
		Example: `  source <(acop completion bash)
  acop completion fish > ~/.config/fish/completions/acop.fish`,
		ValidArgsFunction: byPosition(words("bash", "zsh", "fish", "powershell")),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var script strings.Builder
			switch root := cmd.Root(); strings.ToLower(args[0]) {
			case "bash":
				err = root.GenBashCompletionV2(&script, true)
			case "zsh":
				err = root.GenZshCompletion(&script)
			case "fish":
				err = root.GenFishCompletion(&script, true)
			case "powershell":
				err = root.GenPowerShellCompletionWithDesc(&script)
			default:
				err = misuse(cmd, "%q is not one of bash, zsh, fish, powershell", args[0])
			}
			if err != nil {
				return err
			}
			return a.printText(script.String())
		},
	}
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	must(cmd.RegisterFlagCompletionFunc(name, complete))
}

func words(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

// byPosition completes each argument with its own function, and offers nothing after them.
func byPosition(each ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(each) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return each[len(args)](cmd, args, prefix)
	}
}

// ids answers from the last state seen: a key press must not wait for the network.
func (a *app) ids(offered *engine.ListRequest) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) (choices []string, _ cobra.ShellCompDirective) {
		a.offline = true
		board, err := a.board(cmd.Context())
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		filter := *offered
		filter.Prefix, filter.Limit = prefix, 500
		listed, err := verbs.List.Call(cmd.Context(), board, filter)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		for _, item := range listed.WorkItems {
			// Shells may expand what they are offered, and anybody can write an ID.
			if text.ShellWord(item.ID) == item.ID {
				choices = append(choices, cobra.CompletionWithDesc(item.ID, text.Shorten(text.Line(item.Title), 60)))
			}
		}
		return choices, cobra.ShellCompDirectiveNoFileComp
	}
}
