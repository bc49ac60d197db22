//go:build unix

package server_test

import (
	"path/filepath"
	"strings"
	"testing"

	"acop/fixtures"
)

func TestRefusalsNameTheirCauseAndWriteNothing(t *testing.T) {
	fixtures.Slow(t, "it builds and runs the binary")
	t.Parallel()
	remote := fixtures.Remote(t)
	clone := fixtures.Clone(t, remote)
	controls, _ := filepath.Abs("../../../docs/examples/controls.yaml")
	for _, args := range [][]string{{"init"}, {"compliance", "load", controls}, {"create", "Q", "--id", "q"}} {
		if result := fixtures.Acop(t, clone, args...); result.Exit != 0 {
			t.Fatal(result)
		}
	}
	url, _ := start(t, clone)
	before := fixtures.Git(t, remote, "for-each-ref")
	for _, c := range []struct{ env, line, want string }{
		{"ACOP_URL=" + url, "upgrade", "runs in a clone"},
		{
			"ACOP_URL=", "compliance except q scan --justification Later --expires 9999-12-31T23:59:59-23:00",
			"expires_at_utc",
		},
		{"ACOP_AGENT=\u200b", "create A", "no visible character"},
		{"ACOP_AGENT=\u200b", "init", "no visible character"},
		{"ACOP_URL=", "token create \u200b", "no visible character"},
	} {
		cmd := fixtures.Command(t, clone, strings.Fields(c.line)...)
		cmd.Env = append(cmd.Environ(), c.env)
		if result := fixtures.Run(t, cmd); result.Exit != 2 || !strings.Contains(result.Stderr, c.want) {
			t.Errorf("%s: %s", c.line, result)
		}
	}
	if after := fixtures.Git(t, remote, "for-each-ref"); after != before {
		t.Errorf("the board moved from %s to %s", before, after)
	}
	if result := fixtures.Acop(t, clone, "list", "--agent", "\u200b"); result.Exit != 0 {
		t.Errorf("reading under an invisible name: %s", result)
	}
}
