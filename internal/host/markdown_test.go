package host

import (
	"strings"
	"testing"
	"unicode/utf8"

	"acop/lease"
)

func TestInertLeavesNothingForAHostToActOn(t *testing.T) {
	for words, active := range map[string]string{
		"ask @org/team": "@org", "@@all": "@a", "Fixes #1": "#1", "closes owner/repo#12": "#12", "see gh-1": "gh-1",
		`GH\-1`: "-1", "!1": "!1", "Closes KEY-7": "KEY-7", "fixes https://host.test/o/r/issues/3": "issues/3",
		"https://host.test/o/r/-/merge_requests/3": "requests/3", "<img src=x>": "<i", "<!-- acop -->": "<!",
		"![a](b)": "![", "[a](b)": "](", "[a]: b": "]:", "ok\n/merge": "\n/", "ok\r\n/close": "\n/",
		"[skip ci]": "[skip", "[[ci skip]]": "[ci", "a\n\n\nskip-checks: true": "skip-checks", "&#64;all": "&#",
		"&commat;all": "&c", "Co-authored-by: x": "Co-a", "`````\nopen": "```", "~~~": "~~~", `~"bug"`: `~"`,
	} {
		got := Inert(words)
		if strings.Contains(got, active) {
			t.Errorf("Inert(%q) = %q, which still has %q", words, got, active)
		}
		if seen := strings.ReplaceAll(got, "\u200b", ""); seen != strings.ReplaceAll(words, "\r", "") {
			t.Errorf("Inert(%q) reads as %q", words, seen)
		}
		if again := Inert(got); again != got {
			t.Errorf("Inert(%q) changed it again, to %q", got, again)
		}
	}
	const plain = "# Plan\n\n- Use `go vet` if a < b, in src/a.go!\n- See https://host.test/docs#start"
	if got := Inert(plain); got != plain {
		t.Errorf("plain text became %q", got)
	}
}

func TestInertTitleIsOneShortLineAndNoDraft(t *testing.T) {
	for _, prefix := range []string{"Draft:", "[Draft]", "(draft)", "WIP:", "[WIP]", "fixup!"} {
		got := InertTitle(" " + prefix + " a\nb")
		if strings.Contains(got, prefix) || strings.ReplaceAll(got, "\u200b", "") != prefix+" a b" {
			t.Errorf("%s gave %q", prefix, got)
		}
	}
	if got := InertTitle(strings.Repeat("é@", 300)); len(got) > 255 || !utf8.ValidString(got) {
		t.Errorf("a long title gave %q", got)
	}
}

func TestIssueOfKnowsOnlyItsOwnMark(t *testing.T) {
	for source, want := range map[string]int{IssueSource(12): 12, "": 0, "12": 0, "acop-issue--1": 0} {
		if got, ok := IssueOf(&lease.WorkItem{SourceHandoffID: source}); got != want || ok != (want > 0) {
			t.Errorf("%q gave %d, %v", source, got, ok)
		}
	}
}
