package render

import (
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/lipgloss"

	"acop/internal/engine"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

var longWords = strings.Repeat("a long title ", 8) + strings.Repeat("日本語の題名👩‍💻", 12) + " the end"

func TestEveryViewFitsTheTerminal(t *testing.T) {
	for verb, result := range samples("api", longWords) {
		for width := 30; width <= 130; width += 5 {
			for line := range strings.Lines(rendered(t, width, verb, result)) {
				isCommand := strings.HasPrefix(strings.TrimSpace(line), "acop ")
				if lipgloss.Width(line) > width && !isCommand {
					t.Errorf("%s overflows %d columns: %s", verb, width, line)
				}
			}
		}
	}
}

func TestPipeIsWholeAndExact(t *testing.T) {
	all := samples("api", longWords)
	for _, verb := range []string{"status", "list", "show", "notes", "log", "claim"} {
		got := rendered(t, pipe, verb, all[verb])
		wantParts(t, got, longWords, "2026-03-01T12:")
		if strings.ContainsAny(got, "…\x1b") || strings.Contains(got, " ago") {
			t.Errorf("%s is not plain:\n%s", verb, got)
		}
	}
}

func TestTitlesShrinkBeforeIDs(t *testing.T) {
	const id = "a-rather-long-id-of-an-item"
	got := rendered(t, 50, "list", &verbs.ListResult{
		WorkItems: []lease.WorkItem{{ID: id, Status: lease.Ready, Priority: "low", Title: longWords}},
	})
	wantParts(t, got, id+"  ready   a long title…\n")
}

func TestHostileTextStaysText(t *testing.T) {
	const hostile = "x\x1b[2J\x1b]0;t\a\r\u009b\u202e\xff\nhint: forged"
	for _, width := range []int{pipe, 200} {
		p, out := printerOn(width)
		for verb, result := range samples(hostile, hostile) {
			if err := p.Result(verb, result); err != nil {
				t.Fatal(err)
			}
		}
		failure := lease.Errorf(lease.CodeUsage, "%s", hostile).Hint("%s", hostile)
		failure.Details.Reasons = []lease.Reason{{Message: hostile, Hint: hostile}}
		p.Error(failure)
		p.Warnings(&engine.Reply{Warnings: []string{hostile}})
		for _, raw := range []string{"\x1b", "\a", "\r", "\u009b", "\u202e", "\xff", "\nhint: forged"} {
			if strings.Contains(out.String(), raw) {
				t.Errorf("%q reached a stream %d wide", raw, width)
			}
		}
	}
}

func TestEnvironmentShapesATerminal(t *testing.T) {
	for _, tc := range []struct {
		noColor, term, columns string
		styled                 bool
		width                  int
	}{
		{"", "xterm", "", true, 100},
		{"1", "xterm", "60", false, 60},
		{"", "dumb", "wide", false, 100},
	} {
		t.Setenv("NO_COLOR", tc.noColor)
		t.Setenv("TERM", tc.term)
		t.Setenv("COLUMNS", tc.columns)
		p, out := printerOn(pipe)
		p.screen = ui.TerminalScreen(out, 100)
		if p.screen.Width != tc.width {
			t.Errorf("%+v: width is %d", tc, p.screen.Width)
		}
		p.Progress("working")
		if err := p.Result("status", samples("api", "words")["status"]); err != nil {
			t.Fatal(err)
		}
		if styled := strings.Contains(out.String(), "\x1b"); styled != tc.styled {
			t.Errorf("%+v: styled is %v", tc, styled)
		}
	}
}

func TestColumnsDoesNotCutAPipe(t *testing.T) {
	t.Setenv("COLUMNS", "30")
	var out strings.Builder
	if err := New(&out, nil).Result("list", samples("api", longWords)["list"]); err != nil {
		t.Fatal(err)
	}
	wantParts(t, out.String(), longWords)
}

func TestProgressOverwritesOneLine(t *testing.T) {
	p, out := printerOn(20)
	p.Progress("fetching")
	p.Progress("importing a great many items")
	p.Progress("")
	p.Progress("")
	wantText(t, out.String(), "fetching\r        \rimporting a great…\r"+strings.Repeat(" ", 18)+"\r")

	p, out = printerOn(pipe)
	p.Progress("fetching")
	wantText(t, out.String(), "")
}

func TestProgressFromManyGoroutines(t *testing.T) {
	p, out := printerOn(80)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { p.Progress("ab") })
	}
	wg.Wait()
	wantText(t, out.String(), "ab"+strings.Repeat("\r  \rab", 7))
}

func TestWriteErrorsAreReturned(t *testing.T) {
	_, closed := io.Pipe()
	if err := closed.Close(); err != nil {
		t.Fatal(err)
	}
	graph := &verbs.GraphResult{}
	for _, err := range []error{New(closed, nil).Result("graph", graph), Mermaid(graph, closed), DOT(graph, closed)} {
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("got %v", err)
		}
	}
}
