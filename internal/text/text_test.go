package text_test

import (
	"strings"
	"testing"

	"acop/internal/text"
)

func testCases(t *testing.T, f func(string) string, cases map[string]string) {
	t.Helper()
	for in, want := range cases {
		if got := f(in); got != want {
			t.Errorf("%q became %q, want %q", in, got, want)
		}
	}
}

func TestLine(t *testing.T) {
	testCases(t, text.Line, map[string]string{
		"plain 日本": "plain 日本", "a\r\nb\tc": "a b c", "\x1b[2J": `\x1b[2J`, "a\rb": `a\rb`, "a\u202eb": `a\u202eb`,
		"\xff": "\ufffd",
	})
}

func TestBlock(t *testing.T) {
	testCases(t, text.Block, map[string]string{"a\r\nb\n\a": "a\nb\n\\a"})
}

func TestShorten(t *testing.T) {
	testCases(t, func(s string) string {
		return text.Shorten(s, 3)
	}, map[string]string{"": "", "日本語": "日本語", "日本語だ": "日本…"})
}

func TestShellWord(t *testing.T) {
	testCases(t, text.ShellWord, map[string]string{
		"work:a/b-1": "work:a/b-1", "": "''", "a b": "'a b'", "$HOME": "'$HOME'", "*": "'*'", "it's": `'it'\''s'`,
	})
}

func TestSlug(t *testing.T) {
	testCases(t, func(s string) string { return text.Slug(s, 9) }, map[string]string{
		"Fix: API!": "fix-api", "Ship fast now": "ship-fast", "one twothree": "one", "unbreakable": "unbreakab",
		"日本": "",
	})
}

func TestQuoteRoundTripsOnOneLine(t *testing.T) {
	for _, s := range []string{"", "plain", " padded ", "two\nlines", `"quoted"`, "`raw`", "'c'", "a\u2028b"} {
		quoted := text.Quote(s)
		if strings.ContainsAny(quoted, "\n\u2028") || text.Unquote(strings.TrimSpace(quoted)) != s {
			t.Errorf("%q is quoted as %q", s, quoted)
		}
	}
}

// File names on existing boards are derived from digests, so they may never change.
func TestDigestIsStable(t *testing.T) {
	// SHA-256 of "abc" starts ba 78 16 bf 8f 01.
	if got := text.Digest("abc", 6); got != "trpzf1" {
		t.Errorf("got %s", got)
	}
}
