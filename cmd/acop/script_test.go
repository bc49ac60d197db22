package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"acop/fixtures"
	"acop/internal/surface/cli"
)

// The clock is a file that clockVariable names, so that it is shared by every process of a script.
const (
	clockVariable = "SCRIPT_CLOCK"
	clockStart    = "2030-01-01T00:00:00Z"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"acop": func() {
		env, clock := cli.SystemEnv(), fileClock(os.Getenv(clockVariable))
		env.Now = clock.now
		env.Sleep = func(_ context.Context, d time.Duration) error { return clock.advance(d) }
		os.Exit(run(env))
	}})
}

// TestScripts runs testdata/script. Beside testscript's own commands, a script has:
//
//	acop ARGS...         run acop, which must exit 0
//	exits N acop ARGS... run acop, which must exit N
//	json PATH VALUE...   compare fields of the one JSON object on stdout
//	capture NAME PATH    set $NAME to a field of that object
//	advance DURATION     move the clock, which starts at clockStart
//	clones NAME...       clone remote.git, made on first use, for agents of those names
//	keys NAME...         write the SSH keys NAME.key and NAME.pub
//	replies FILE         repeat recorded reads, whose replies must hold all that they did
//
// A PATH looks like work_items.0.status; a last step of "len" counts a list.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   filepath.Join("testdata", "script"),
		Setup: setUp,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": command(2, exits),
			"json":  command(2, compareJSON),
			"capture": command(
				2,
				func(ts *testscript.TestScript, args []string) { ts.Setenv(args[0], field(ts, args[1])) },
			),
			"advance": command(1, advance),
			"clones":  command(1, clones),
			"keys":    command(1, keys),
			"replies": command(1, replies),
		},
	})
}

func setUp(env *testscript.Env) error {
	if name := filepath.Base(env.WorkDir); name != "script-lifecycle" && name != "script-usage" {
		fixtures.Slow(env.T().(testing.TB), "a script starts dozens of processes")
	}
	home := filepath.Join(env.WorkDir, ".home")
	// testscript's variables come last, because its PATH leads to this binary.
	env.Vars = append(fixtures.GitEnv(home), env.Vars...)
	env.Setenv("HOME", home)
	env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
	// The race detector would otherwise hold every process for a second.
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	env.Setenv(clockVariable, filepath.Join(home, "clock"))
	root, err := filepath.Abs(filepath.Join("..", ".."))
	env.Setenv("ACTION", filepath.Join(root, ".github", "actions", "gate", "gate.sh"))
	env.Setenv("BOARDS", filepath.Join(root, "cmd", "acop", "testdata", "boards"))
	env.Setenv("EXAMPLES", filepath.Join(root, "docs", "examples"))
	return errors.Join(err, os.Mkdir(home, 0o700), os.WriteFile(env.Getenv(clockVariable), []byte(clockStart), 0o600))
}

func command(leastArgs int, body func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < leastArgs {
			ts.Fatalf("this command takes no ! and at least %d arguments", leastArgs)
		}
		body(ts, args)
	}
}

type fileClock string

func (c fileClock) now() time.Time {
	stored, readErr := os.ReadFile(string(c))
	now, err := time.Parse(time.RFC3339Nano, string(stored))
	if err != nil {
		panic(errors.Join(readErr, err))
	}
	return now
}

func (c fileClock) advance(d time.Duration) error {
	return os.WriteFile(string(c), []byte(c.now().Add(d).Format(time.RFC3339Nano)), 0o600)
}

func advance(ts *testscript.TestScript, args []string) {
	d, err := time.ParseDuration(args[0])
	ts.Check(err)
	ts.Check(fileClock(ts.Getenv(clockVariable)).advance(d))
}

func exits(ts *testscript.TestScript, args []string) {
	status, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func clones(ts *testscript.TestScript, names []string) {
	remote := filepath.Join(ts.Getenv("WORK"), "remote.git")
	if _, err := os.Stat(remote); err != nil {
		ts.Check(ts.Exec("git", "init", "--quiet", "--bare", "--initial-branch=main", remote))
	}
	for _, name := range names {
		ts.Check(
			ts.Exec(
				"git",
				"clone",
				"--quiet",
				"--no-local",
				"--config",
				"acop.agent="+name,
				remote,
				filepath.Join(ts.Getenv("WORK"), name),
			),
		)
	}
}

func compareJSON(ts *testscript.TestScript, pairs []string) {
	if len(pairs)%2 != 0 {
		ts.Fatalf("usage: json PATH VALUE [PATH VALUE]...")
	}
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if got := field(ts, pairs[0]); got != pairs[1] {
			ts.Fatalf("%s is %s, want %s", pairs[0], got, pairs[1])
		}
	}
}

// field returns a string as it is, any other value as JSON, and "absent" for none.
func field(ts *testscript.TestScript, path string) string {
	value := json.RawMessage(ts.ReadFile("stdout"))
	var header struct {
		Version string `json:"protocol_version"`
	}
	if err := json.Unmarshal(value, &header); err != nil || header.Version != "acop/1.0" {
		ts.Fatalf("stdout is not one JSON object with protocol_version acop/1.0 (%v)", err)
	}
	for step := range strings.SplitSeq(path, ".") {
		if value = child(value, step); value == nil {
			return "absent"
		}
	}
	var text string
	if value[0] != '"' {
		return string(value)
	}
	ts.Check(json.Unmarshal(value, &text))
	return text
}

func child(parent json.RawMessage, step string) json.RawMessage {
	var object map[string]json.RawMessage
	if json.Unmarshal(parent, &object) == nil {
		return object[step]
	}
	var list []json.RawMessage
	if json.Unmarshal(parent, &list) != nil {
		return nil
	}
	if step == "len" {
		return json.RawMessage(strconv.Itoa(len(list)))
	}
	if i, err := strconv.Atoi(step); err == nil && i < len(list) {
		return list[i]
	}
	return nil
}
