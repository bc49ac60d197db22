package setup

import (
	"strings"
	"testing"
)

func TestRemovingABlockRestoresTheFile(t *testing.T) {
	for _, original := range []string{"", "mine\n", "mine", "one\r\ntwo\r\n", "one\r\ntwo", "mine\n\n"} {
		added := appendBlock(original, "begin\nend\n")
		if strings.Contains(original, "\r") && !strings.Contains(added, "begin\r\nend") {
			t.Errorf("%q has mixed line endings", added)
		}
		if got := cutBlock(added, strings.Index(added, "begin"), len(added)); got != original {
			t.Errorf("got %q, want %q", got, original)
		}
	}
}

func TestABrokenSectionIsRefused(t *testing.T) {
	for _, content := range []string{"<\n", ">\n", ">\n<\n", "<\n>\n<\n>\n"} {
		if _, _, _, err := (section{"<", ">"}).split("AGENTS.md", content); err == nil {
			t.Errorf("%q was taken", content)
		}
	}
}
