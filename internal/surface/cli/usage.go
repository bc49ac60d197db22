package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"acop/lease"
)

// anyNumber is the upper bound of a command that takes a list.
const anyNumber = -1

// arity checks a command's arguments. An empty one is refused: it is usually an
// unset shell variable, and must not fall back to a default such as "my claim".
func arity(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		usage := cmd.Parent().CommandPath() + " " + cmd.Use
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing; usage: %s", usage)
		case most != anyNumber && len(args) > most:
			return fmt.Errorf("unexpected argument %q; usage: %s", args[most], usage)
		}
		for i, arg := range args {
			if strings.TrimSpace(arg) == "" {
				return fmt.Errorf("argument %d is empty; usage: %s", i+1, usage)
			}
		}
		return nil
	}
}

// optional returns the argument at i, or "" if it was left out.
func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

// argOrFlag returns a value that may be given either as the argument at i or by a flag.
func argOrFlag(cmd *cobra.Command, args []string, i int, flag string) (string, error) {
	given := cmd.Flags().Lookup(flag)
	if i >= len(args) {
		return given.Value.String(), nil
	}
	if given.Changed {
		return "", misuse(cmd, "give either %q or --%s, not both", args[i], flag)
	}
	return args[i], nil
}

func misuse(cmd *cobra.Command, format string, args ...any) *lease.Error {
	return lease.Errorf(lease.CodeUsage, format, args...).Hint("%s --help", cmd.CommandPath())
}

// usageError explains a command line that cobra refused.
func usageError(cmd *cobra.Command, args []string, err error) *lease.Error {
	if known, ok := errors.AsType[*lease.Error](err); ok {
		return known
	}
	for _, arg := range args {
		if strings.HasPrefix(err.Error(), "unknown command "+strconv.Quote(arg)) {
			return unknownCommand(cmd, arg)
		}
	}
	return misuse(cmd, "%v", err)
}

func unknownCommand(parent *cobra.Command, name string) *lease.Error {
	err := misuse(parent, "unknown command %q", name)
	parent.SuggestionsMinimumDistance = 2
	if similar := parent.SuggestionsFor(name); len(similar) > 0 {
		err.Message += "; did you mean " + strings.Join(similar, " or ") + "?"
	}
	return err
}

// asksForJSON finds --json on a command line whose parsing stopped early.
func asksForJSON(args []string) (wanted bool) {
	for _, arg := range args {
		switch value, assigned := strings.CutPrefix(arg, "--json="); {
		case arg == "--":
			return wanted
		case arg == "--json":
			wanted = true
		case assigned:
			wanted, _ = strconv.ParseBool(value)
		}
	}
	return wanted
}
