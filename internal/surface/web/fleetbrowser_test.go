//go:build unix

package web_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acop/fixtures"
)

// standIn plays every agent and the check. At each stage it waits for a file that the browser's script makes.
const standIn = `gate() { until [ -e "$GATES/$1" ]; do [ -d "$GATES" ] || exit 1; sleep 0.05; done; }
say() { echo "$1" >>"$ACOP_EVENTS"; }
case "$1 $ACOP_WORK_ITEM" in
"work form")
	say '{"type": "activity", "text": "Editing form.go"}'
	say '{"type": "usage", "usd": 0.42, "input_tokens": 18000, "output_tokens": 900}'
	printf '\033[32mok\033[0m <img src=x>\n'
	gate typing
	say '{"type": "activity", "text": "Waiting for advice"}'
	until [ -s "$ACOP_INBOX" ]; do [ -d "$GATES" ] || exit 1; sleep 0.05; done
	cp "$ACOP_INBOX" form.txt ;;
"work cache")
	say '{"type": "activity", "text": "Reading the catalogue"}'
	gate never ;;
review*)
	say '{"type": "usage", "usd": 0.05}'
	gate review
	echo accept >"$ACOP_VERDICT" ;;
check*)
	if [ -e "$GATES/review" ]; then gate land; else gate checks; fi ;;
esac
`

func TestTheFleetIsRunFromChromiumBesideShip(t *testing.T) {
	fixtures.Slow(t, "it drives a browser")
	chromium := fixtures.Need(t, "chromium")
	t.Parallel()
	remote, gates := fixtures.Remote(t), t.TempDir()
	clone := fixtures.Clone(t, remote)
	for name, content := range map[string]string{
		"agent.sh":   "GATES='" + gates + "'\n" + standIn,
		".acop.yaml": "checks:\n  tests: sh agent.sh check\nfleet:\n  work: sh agent.sh work\n  review: sh agent.sh review\n",
	} {
		if err := os.WriteFile(filepath.Join(clone, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	fixtures.Git(t, clone, "add", "--all")
	fixtures.Git(t, clone, "commit", "--quiet", "--message", "Start")
	fixtures.Git(t, clone, "push", "--quiet", "origin", "HEAD:main")
	for _, args := range [][]string{
		{"init"},
		{"config", "daily-budget", "50usd"},
		{"create", "Add the login form", "--id", "form"},
		{"create", "Cache the product pages", "--id", "cache"},
	} {
		if result := fixtures.Acop(t, clone, args...); result.Exit != 0 {
			t.Fatal(result)
		}
	}
	ship := fixtures.Command(t, clone, "ship", "--jobs", "2")
	shipped := fixtures.Start(t, ship)
	result := fixtures.Run(t,
		fixtures.Node(t, "playwright-core", "testdata/fleet.cjs", chromium, fixtures.Binary(t), clone, gates))
	if result.Exit != 0 {
		_ = ship.Process.Signal(os.Interrupt)
		t.Fatalf("%s\nship: %s", result, shipped())
	}
	ended := shipped()
	if got := fixtures.Git(t, remote, "show", "main:form.txt"); !strings.HasSuffix(got, "says: Use the shared button") {
		t.Errorf("the agent was told %q\n%s", got, ended)
	}
}
