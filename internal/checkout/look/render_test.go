package look

import (
	"strings"
	"testing"
	"time"

	"acop/internal/ui"
)

func TestPatchIsInertOnATerminalAndExactInAPipe(t *testing.T) {
	const patch = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\r\n+\x1b[2Knew\u202e\n" +
		"diff --git a/b b/b\n--- a/b\n+++ b/b\n@@ -0,0 +1 @@\n+\x00\xffimage\n"
	result := &DiffResult{Patch: strings.ToValidUTF8(patch, "?"), PatchBytes: []byte(patch)}
	pipe, terminal := ui.Screen{}.NewPage(time.Time{}), ui.Screen{Width: 80}.NewPage(time.Time{})
	result.Render(pipe)
	result.Render(terminal)
	if pipe.String() != patch {
		t.Errorf("a pipe got %q", pipe)
	}
	shown := terminal.String()
	if strings.ContainsAny(shown, "\x1b\r\x00\u202e") || !strings.Contains(shown, "-old\\r\n+\\x1b[2Knew\\u202e\n") ||
		!strings.Contains(shown, "binary content") {
		t.Errorf("a terminal got %q", shown)
	}
}
