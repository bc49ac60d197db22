package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"acop/internal/text"
)

func testEnv(stdout, stderr io.Writer, args ...string) Env {
	return Env{Args: args, Stdout: stdout, Stderr: stderr, Getenv: func(string) string { return "" }, Now: time.Now}
}

func TestParseTTL(t *testing.T) {
	for given, want := range map[string]int64{
		"90": 90, "90s": 90, "30m": 1800, "1.5h": 5400, "7d": 604800, "1d12h": 129600, "0.5d": 43200,
	} {
		if got, err := parseTTL(given); got != want || err != nil {
			t.Errorf("parseTTL(%q) = %d, %v; want %d", given, got, err, want)
		}
	}
	for _, given := range []string{
		"", "0", "0s", "-5", "-1d", "500ms", "1.5", "soon", "d", "1d2", "1d-2h", "999999d", "99999999999999999999",
	} {
		if got, err := parseTTL(given); err == nil {
			t.Errorf("parseTTL(%q) = %d, want an error", given, got)
		}
	}
}

func TestJSONEscapesWhatATerminalObeys(t *testing.T) {
	const given = "<é&> \x1b \x7f \u009b \u202e \u2066 \\\u0085"
	const want = `"<é&> \u001b \u007f \u009b \u202e \u2066 \\\u0085"`
	got, err := text.JSON(given)
	if string(got) != want || err != nil {
		t.Fatalf("got %s, %v; want %s", got, err, want)
	}
	var back string
	if err := json.Unmarshal(got, &back); back != given {
		t.Errorf("read back %q, %v; want %q", back, err, given)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestLostOutputExitsOne(t *testing.T) {
	for _, args := range [][]string{{"--version"}, {"--version", "--json"}, {"--help"}} {
		var stderr strings.Builder
		if status := Main(t.Context(), testEnv(fullDisk{}, &stderr, args...)); status != 1 ||
			!strings.Contains(stderr.String(), "no space left") {
			t.Errorf("%v: exit status %d and %q, want 1 and the cause", args, status, stderr.String())
		}
	}
}

func TestCancellingAbandonsStandardInput(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stderr strings.Builder
	env := testEnv(io.Discard, &stderr, "import", "-")
	silent, writer := io.Pipe()
	defer writer.Close()
	env.Stdin = silent
	if status := Main(ctx, env); status != 2 || !strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("exit status %d and %q, want 2 and a word about the interruption", status, stderr.String())
	}
}
