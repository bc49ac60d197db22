package cli

import (
	"io"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

func TestUsageLinesGiveTheArguments(t *testing.T) {
	for line, want := range map[string]usage{
		"status":                             {},
		"block ID [REASON]":                  {[]string{"ID", "REASON"}, 1, false},
		"claim (ID | --next)":                {[]string{"ID"}, 0, false},
		"create (TITLE | -f FILE)":           {[]string{"TITLE"}, 0, false},
		"revoke (TOKEN_ID | NAME)":           {[]string{"TOKEN_ID"}, 1, false},
		"config [KEY [VALUE]]":               {[]string{"KEY", "VALUE"}, 0, false},
		"export [ID]...":                     {[]string{"ID"}, 0, true},
		"except ID REQ --why TEXT --to WHEN": {[]string{"ID", "REQ"}, 2, false},
	} {
		if got := parseUsage(line); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
	}
}

type sample struct {
	verbs.ItemRequest
	Name   string         `flag:"name,required,nonempty" help:"a <NAME>"`
	Wait   time.Duration  `flag:"wait,positive" default:"2s" help:"a <DURATION>"`
	TTL    int64          `flag:"ttl" help:"a <DURATION>"`
	Status []lease.Status `flag:"status" help:"a <STATUS>"`
	Side   string         `flag:"side" enum:"left,right" help:"a <SIDE>"`
	Title  *string        `flag:"title" help:"a <TITLE>"`
	Loud   bool           `flag:"loud" help:"loudly"`
	Limit  int            `limit:"things"`
}

func parseSample(line string) (got sample, err error) {
	root := &cobra.Command{Use: "acop", SilenceErrors: true, SilenceUsage: true}
	root.AddCommand((&app{}).bind(&cobra.Command{Use: "try ID [REASON]", Run: func(*cobra.Command, []string) {}}, &got,
		nil))
	root.SetArgs(strings.Fields("try " + line))
	err = root.Execute()
	return got, err
}

func TestTagsGiveFlags(t *testing.T) {
	got, err := parseSample("api a,b --name n --ttl 1h --status READY --status in-progress --side Left --title= --loud")
	want := sample{
		verbs.ItemRequest{ID: "api", Reason: "a,b"}, "n", 2 * time.Second, 3600,
		[]lease.Status{lease.Ready, lease.InProgress},
		"left", new(""), true, verbs.DefaultLimit,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	for line, want := range map[string]string{
		"api":                        `"name" not set`,
		"api --name=":                "must not be empty",
		"--name n":                   "an argument is missing",
		"a b c --name n":             `unexpected argument "c"`,
		"api why --reason r":         "not both",
		"api --name n --wait 0":      "more than zero",
		"api --name n --side up":     "one of left, right",
		"api --name n --limit=-1":    "0 or more",
		"api --name n --status done": "must be one of",
	} {
		if _, err := parseSample(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func testRoot() *cobra.Command { return (&app{env: testEnv(io.Discard, io.Discard)}).rootCommand() }

func TestTheHelpOpensWithTheCommandsForShipping(t *testing.T) {
	root := testRoot()
	help := overview(root, root.Commands())
	_, section, _ := strings.Cut(help, "Ship a plan:\n")
	section, _, _ = strings.Cut(section, "\n\n")
	if lines := strings.Split(section, "\n"); len(lines) != 10 {
		t.Errorf("the help opens with %d commands, want 10:\n%s", len(lines), section)
	}
	for _, cmd := range root.Commands() {
		line := regexp.MustCompile(`(?m)^  ` + cmd.Name() + ` +` + regexp.QuoteMeta(cmd.Short) + `$`)
		if found := len(line.FindAllString(help, -1)); found != 1 {
			t.Errorf("the help lists %s %d times, want once", cmd.Name(), found)
		}
	}
}

func TestEveryCommandAndFlagHasHelp(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		path := strings.TrimPrefix(cmd.CommandPath(), "acop ")
		if !strings.Contains(cmd.Example, path) {
			t.Errorf("%s has no example", path)
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Value.Type() != "bool" && strings.Count(flag.Usage, "`") != 2 {
				t.Errorf("the help of %s --%s does not name its value", path, flag.Name)
			}
		})
		for _, member := range cmd.Commands() {
			check(member)
		}
	}
	for _, cmd := range testRoot().Commands() {
		check(cmd)
		if cmd.GroupID == "" {
			t.Errorf("%s is in no group, so the help leaves it out", cmd.Name())
		}
	}
}

func TestEveryVerbIsReachable(t *testing.T) {
	// The commands that run a verb which has none of its own.
	usedBy := map[string]string{
		"held": "complete", "holdings": "prime", "trace": "gate", "policy": "config", "flow-query": "flow summary",
		"upload": "complete", "download": "diff", "reviews": "prime", "land": "land",
		"blame": "ship", "hold": "land", "survey": "ship",
		"orders": "ship", "retry": "ship", "pay": "ship", "track": "land", "watcher": "land",
	}
	noRoute := map[string]string{
		"agents":  "a change to the roster must be signed by a lead's own key, and not by a relay's",
		"upgrade": "the binary that chooses the format must be the lead's own",
		"verify":  "a server's word is no check",
		"recover": "it restores the board from this clone's copy",
		"land":    "the branch moves in the lander's own push",
		"track":   "a request's branch moves in the lander's own push",
		"watcher": "only a clone that can push acts on the host",
	}
	root := testRoot()
	for _, row := range table.Verbs {
		line := usedBy[row.Name]
		if row.Command != nil {
			line = row.Command.Usage
		}
		if cmd, _, err := root.Find(strings.Fields(line)); err != nil || cmd.HasSubCommands() {
			t.Errorf("no command runs %s (%s)", row.Name, row.Summary)
		}
		if (row.Route == "") != (noRoute[row.Name] != "") {
			t.Errorf("%s needs either a route or a reason to have none", row.Name)
		}
	}
}
