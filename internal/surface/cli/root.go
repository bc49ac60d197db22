package cli

import (
	"cmp"

	"github.com/spf13/cobra"
)

// group is a section of the help, with its commands in the order of use.
type group struct {
	title    string
	commands []*cobra.Command
}

func (a *app) groups() []group {
	return []group{
		{"Board", []*cobra.Command{
			a.initCommand(), a.configCommand(), a.doctorCommand(), a.verifyCommand(), a.recoverCommand(), a.hookCommand(), a.demoCommand(),
		}},
		{"Plan", []*cobra.Command{
			a.createCommand(), a.importCommand(), a.exportCommand(), a.editCommand(),
			a.blockCommand(), a.unblockCommand(), a.cancelCommand(), a.supersedeCommand(),
		}},
		{"Work", []*cobra.Command{
			a.claimCommand(), a.renewCommand(), a.heartbeatCommand(), a.releaseCommand(), a.completeCommand(), a.postCommand(), a.runCommand(),
		}},
		{"Review", []*cobra.Command{
			a.acceptCommand(), a.rejectCommand(), a.consumeCommand(), a.revokeCommand(), a.gateCommand(),
		}},
		{"Look", []*cobra.Command{
			a.statusCommand(), a.listCommand(), a.showCommand(), a.notesCommand(), a.logCommand(), a.graphCommand(),
		}},
		{"Agents", []*cobra.Command{
			a.primeCommand(), a.setupCommand(), a.guardCommand(), a.mcpCommand(),
			a.serveCommand(), a.loginCommand(), a.tokenCommand(), a.agentsCommand(),
		}},
		{"Extensions", []*cobra.Command{
			a.flowCommand(), a.complianceCommand(),
		}},
		{"Shell", []*cobra.Command{
			a.completionCommand(),
		}},
	}
}

func (a *app) rootCommand() *cobra.Command {
	var wantVersion bool
	root := &cobra.Command{
		Use:   "acop",
		Short: "Coordinate coding agents through a git remote",
		Example: `  acop init
  acop create "Fix the login redirect" --path web/login
  acop claim --next
  acop complete`,
		SilenceErrors:      true,
		SilenceUsage:       true,
		DisableSuggestions: true,
		CompletionOptions:  cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			a.parsed = err == nil
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if wantVersion {
				return a.printVersion()
			}
			return cmd.Help()
		},
	}
	// Given nil, cobra would read the process's own arguments.
	root.SetArgs(append([]string{}, a.env.Args...))
	root.SetIn(a.env.Stdin)
	root.SetOut(a.env.Stdout)
	root.SetErr(a.env.Stderr)

	global := root.PersistentFlags()
	global.BoolVar(&a.json, "json", false, "print one JSON object, on success and on failure")
	global.Var(nonEmpty(&a.agent), "agent", "act as `NAME` (default: ACOP_AGENT, git config acop.agent, or a name for this worktree)")
	global.VarP(nonEmpty(&a.dir), "directory", "C", "run as if started in `DIR`")
	global.Var(parsed(&a.timeout, parsePositiveDuration), "timeout", "give up on the remote after `DURATION` (default 2m)")
	root.Flags().BoolVar(&wantVersion, "version", false, "print the version")
	// Known here too, so that "acop --offline list" does not take "list" for its value.
	a.reads(root).Flags().Lookup("offline").Hidden = true

	groups := a.groups()
	for _, g := range groups {
		root.AddCommand(g.commands...)
	}
	a.installHelp(root, groups)
	return root
}

// reads gives a command the flags of one that looks at the board.
func (a *app) reads(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.offline, "offline", false, "answer from the last state seen, without the network")
	return cmd
}

// writes gives a command the flags of one that changes the board.
func (a *app) writes(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Var(nonEmpty(&a.idempotencyKey), "idempotency-key", "a repeat with the same `KEY` returns the first reply and changes nothing")
	return cmd
}
