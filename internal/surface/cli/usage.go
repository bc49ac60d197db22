package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"acop/lease"
)

// usage is what a usage line says about a command's arguments.
type usage struct {
	names    []string
	required int
	repeats  bool
}

// usagePart matches a flag with its value, a choice in parentheses, or one argument.
var usagePart = regexp.MustCompile(`--\S+ \S+|\(([^ )]+)[^)]*\)|\[(\w+)(?: \|[^]]*)?|\b([A-Z_]+)`)

// parseUsage reads a line such as "block ID [REASON]".
// An argument that a flag can replace, as in (ID | --next), is optional.
func parseUsage(line string) usage {
	u := usage{repeats: strings.HasSuffix(line, "...")}
	for _, part := range usagePart.FindAllStringSubmatch(line, -1) {
		if name := part[1] + part[2] + part[3]; name != "" {
			u.names = append(u.names, name)
			if part[2] == "" && !strings.Contains(part[0], "| -") {
				u.required++
			}
		}
	}
	return u
}

func fitsUsage(cmd *cobra.Command, args []string) error { return parseUsage(cmd.Use).check(cmd, args) }

// check refuses an empty argument too: it is usually an unset shell
// variable, and must not fall back to a default such as "my claim".
func (u usage) check(cmd *cobra.Command, args []string) error {
	line := cmd.Parent().CommandPath() + " " + cmd.Use
	switch {
	case len(args) < u.required:
		return fmt.Errorf("an argument is missing; usage: %s", line)
	case !u.repeats && len(args) > len(u.names):
		return fmt.Errorf("unexpected argument %q; usage: %s", args[len(u.names)], line)
	}
	for i, arg := range args {
		if strings.TrimSpace(arg) == "" {
			return fmt.Errorf("argument %d is empty; usage: %s", i+1, line)
		}
	}
	return nil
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
