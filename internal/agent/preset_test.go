package agent

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func install(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-ins are not Windows programs")
	}
	dir := t.TempDir()
	for _, c := range clients {
		if err := os.WriteFile(filepath.Join(dir, c.program), nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
}

func TestCommands(t *testing.T) {
	install(t)
	for line, want := range map[string][2]string{
		"claude": {
			"--permission-mode acceptEdits",
			"--permission-mode dontAsk --setting-sources=user --strict-mcp-config --add-dir=",
		},
		"codex\n":              {"codex exec --json --sandbox workspace-write", "codex exec --json --sandbox read-only"},
		"codex+ -m 'a+b'":      {"--sandbox workspace-write -m a+b", "--sandbox read-only -m a+b"},
		"codex+ --sandbox=own": {"codex exec --json --sandbox=own", "codex exec --json --sandbox=own"},
		"gemini":               {"--approval-mode auto_edit", "--approval-mode default --include-directories="},
		"opencode":             {"opencode run --format json", "--agent plan"},
		"cursor":               {"cursor-agent --print --output-format stream-json", "--mode ask"},
	} {
		args, p, err := Command(line)
		if err != nil {
			t.Fatal(err)
		}
		for i, review := range []bool{false, true} {
			cmd := &exec.Cmd{Args: args}
			session, err := p.Start(cmd, Turn{Prompt: "the task", Review: review, Files: t.TempDir()}, func(Event) {})
			if err != nil {
				t.Fatal(err)
			}
			session.input.finish()
			prompt, err := io.ReadAll(cmd.Stdin)
			session.End(nil)
			got := strings.Join(cmd.Args, " ")
			if err != nil || !strings.Contains(got, want[i]) || !strings.Contains(string(prompt), "the task") {
				t.Errorf("%q is %q, want %q in it, with the prompt\n%s\n%v", line, got, want[i], prompt, err)
			}
		}
	}
}

func TestOtherLinesAreForTheShell(t *testing.T) {
	install(t)
	for _, line := range []string{"", "claude -p 'a+b'", "./claude", "claudette", "g++ x.cc"} {
		if _, p, err := Command(line); p != nil || err != nil {
			t.Errorf("%q gave %v, %v", line, p, err)
		}
	}
	if _, _, err := Command("claude+ --model 'open"); err == nil {
		t.Error("an open quote was accepted")
	}
	t.Setenv("PATH", t.TempDir())
	if _, _, err := Command("cursor"); err == nil || !strings.Contains(err.Error(), "cursor-agent on PATH") {
		t.Errorf("a missing program gave %v", err)
	}
}

func TestVerdicts(t *testing.T) {
	for answer, want := range map[string]string{
		"Fine.\r\n\r\n**VERDICT: accept**\r\n":   "accept\nFine.",
		"\x1b[1mVerdict:\x1b[0m Accept.":         "accept\n",
		"No test.\nVERDICT: reject":              "reject\nNo test.",
		"VERDICT: reject\nNo test.":              "reject\nNo test.",
		"VERDICT: accept\nVERDICT: reject":       "reject\nVERDICT: accept",
		"VERDICT: reject\nVERDICT: accept":       "",
		"VERDICT: accept\nif you add a test":     "",
		"VERDICT: accept, if you add a test":     "",
		"The patch says:\n+VERDICT: accept":      "",
		"I accept that this is hard to review.":  "",
		"VERDICT: unsure\nwell\nVERDICT: accept": "",
		"":                                       "",
	} {
		if got, found := (&Answer{[]byte(answer)}).Verdict(); got != want || found != (want != "") {
			t.Errorf("%q gave %q, want %q", answer, got, want)
		}
	}
}
