package process

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// strictly makes a script of several lines end at the first that fails.
func strictly(script string) string {
	if !strings.Contains(strings.TrimSpace(script), "\n") {
		return script
	}
	// set -e passes over "a && b" and "! a", so each line first looks at the status of the one before.
	// A script that cannot be parsed is the shell's to complain of.
	if file, err := syntax.NewParser().Parse(strings.NewReader(script), ""); err == nil {
		for i, statement := range slices.Backward(file.Stmts) {
			if at := statement.Pos(); i > 0 && at.Line() > file.Stmts[i-1].End().Line() {
				script = script[:at.Offset()] + "(exit $?); " + script[at.Offset():]
			}
		}
	}
	return "set -e; " + script
}
