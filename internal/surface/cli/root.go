package cli

import (
	"reflect"
	"slices"
	"strings"

	"acop/internal/admin"
	"acop/internal/engine"
	"acop/internal/table"

	"github.com/spf13/cobra"
)

// groups are the sections of the help.
var groups = []string{"Plan", "Look", "Work", "Review", "Agents", "Board", "Extensions", "Shell"}

// commands returns the top-level commands. Within a group, that is their order in the help.
func (a *app) commands() []*cobra.Command {
	a.refined, a.texts = map[*engine.Row]*cobra.Command{}, map[*cobra.Command]func(engine.Result) error{}
	for _, refine := range []func(){
		a.refineConfig, a.refineCreate, a.refineImport, a.refineExport, a.refineEdit, a.refineSupersede, a.refineClaim,
		a.refineRenew,
		a.refineComplete, a.refinePost, a.refineConsume, a.refineStatus, a.refineLog, a.refineList, a.refineGraph,
		a.refineShow, a.refineDiff, a.refineAsk, a.refineReview, a.refineCreateToken, a.refineRoster,
	} {
		refine()
	}
	all := slices.Concat(
		in("Board", a.initCommand()),
		in("Agents", a.primeCommand(), a.setupCommand(), a.guardCommand(), a.mcpCommand(), a.serveCommand(),
			a.loginCommand()),
		in("Agents",
			family("token", "Make, list and revoke the tokens that acop serve takes",
				admin.CreateToken.Command.Example),
			family("agents", "Keep the roster of a signed board, and let agents in", admin.AddAgent.Command.Example,
				a.allowedSignersCommand(),
				a.decideCommand("approve", "Approve a request for access"),
				a.decideCommand("deny", "Deny a request for access"))),
		in("Extensions", a.flowCommand(), a.complianceCommand()),
	)
	for _, row := range table.Verbs {
		if row.Command == nil {
			continue
		}
		cmd := a.refined[row]
		if cmd == nil {
			cmd = a.fromRow(row, row.Command, reflect.New(row.Request).Interface())
		}
		if family, _ := splitFamily(row.Command.Usage); family == "" {
			all = append(all, cmd)
		} else {
			all[slices.IndexFunc(all, func(parent *cobra.Command) bool {
				return parent.Name() == family
			})].AddCommand(cmd)
		}
	}
	return slices.Concat(all,
		in("Board", a.doctorCommand(), a.hookCommand(), a.demoCommand()),
		in("Plan", a.planCommand()),
		in("Look", a.watchCommand()),
		in("Work", a.shipCommand(), a.runCommand(), a.checkoutCommand()),
		in("Review", a.uiCommand(), a.gateCommand(), a.landCommand()),
		in("Shell", a.completionCommand()))
}

// family is a command that only holds others: these members, and the rows whose usage starts with its name.
func family(name, short, example string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name + " COMMAND", Short: short, Example: example,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return unknownCommand(cmd, args[0])
			}
			return cmd.Help()
		},
	}
	cmd.AddCommand(members...)
	return cmd
}

func in(group string, commands ...*cobra.Command) []*cobra.Command {
	for _, cmd := range commands {
		cmd.GroupID = group
	}
	return commands
}

// followUsage gives commands that do not say otherwise the arguments of their usage lines.
func followUsage(commands []*cobra.Command) {
	for _, cmd := range commands {
		if cmd.HasSubCommands() {
			followUsage(cmd.Commands())
			continue
		}
		if cmd.Args == nil {
			cmd.Args = fitsUsage
		}
		if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil && !strings.HasSuffix(cmd.Use, " FILE") {
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
	}
}

func (a *app) rootCommand() *cobra.Command {
	var wantVersion bool
	root := &cobra.Command{
		Use:   "acop",
		Short: "Take a plan to main with many coding agents, through a git remote",
		Example: `  acop init
  acop ship plan.yaml --jobs 4 --work claude --review codex
  acop status`,
		SilenceErrors:      true,
		SilenceUsage:       true,
		DisableSuggestions: true,
		CompletionOptions:  cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmd.ValidateRequiredFlags(); err != nil {
				return err
			}
			err := cmd.ValidateFlagGroups()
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
	global.Var(nonEmpty(&a.agent), "agent",
		"act as `NAME` (default: ACOP_AGENT, git config acop.agent, or a name for this worktree)")
	global.VarP(nonEmpty(&a.dir), "directory", "C", "run as if started in `DIR`")
	global.Var(parsed(&a.timeout, parsePositiveDuration), "timeout",
		"give up on the remote after `DURATION` (default 2m)")
	root.Flags().BoolVar(&wantVersion, "version", false, "print the version")
	// Known here too, so that "acop --offline list" does not take "list" for its value.
	a.reads(root).Flags().Lookup("offline").Hidden = true

	for _, title := range groups {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
	}
	commands := a.commands()
	followUsage(commands)
	root.AddCommand(commands...)
	a.installHelp(root, commands)
	return root
}

// reads gives a command the flags of one that looks at the board.
func (a *app) reads(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.offline, "offline", false, "answer from the last state seen, without the network")
	return cmd
}

// writes gives a command the flags of one that changes the board.
func (a *app) writes(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Var(nonEmpty(&a.idempotencyKey), "idempotency-key",
		"a repeat with the same `KEY` returns the first reply and changes nothing")
	return cmd
}
