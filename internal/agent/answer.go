package agent

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"acop/internal/lazy"
	"acop/internal/secret"
)

const answerKept = 1 << 20

// Answer keeps the end of an agent's standard output.
type Answer struct{ data []byte }

// NewAnswer is the answer of an agent whose final message is text.
func NewAnswer(text string) *Answer { return &Answer{[]byte(text)} }

func (a *Answer) Write(p []byte) (int, error) {
	if a.data = append(a.data, p...); len(a.data) > 2*answerKept {
		a.data = append(a.data[:0], a.data[len(a.data)-answerKept:]...)
	}
	return len(p), nil
}

// String returns the answer as plain text without secrets.
func (a *Answer) String() string { return strings.TrimSpace(a.plain()) }

func (a *Answer) plain() string {
	plain := ansi.Strip(strings.ToValidUTF8(string(a.data), "\ufffd"))
	return secret.Redact(strings.ReplaceAll(plain, "\r\n", "\n"))
}

// Verdict reads the answer to [Preset.ReviewPrompt], and returns it in the form of a verdict file. An acceptance counts
// only
// on the last line, and only if no other line gives another verdict: one further up may be quoted, or have a condition
// below it.
func (a *Answer) Verdict() (file string, found bool) {
	lines := a.lines()
	accepted, doubted := false, false
	for i := len(lines) - 1; i >= 0; i-- {
		switch label, value := labelled(lines[i]); {
		case label != "verdict":
		case word(value) == "reject" && !accepted:
			return "reject\n" + without(lines, i), true
		case word(value) == "accept":
			accepted = accepted || (i == len(lines)-1 && !quoted(lines)[i] && !leadsIntoExample(lines[:i]))
		default:
			doubted = true
		}
	}
	if !accepted || doubted {
		return "", false
	}
	return "accept\n" + without(lines, len(lines)-1), true
}

// lines keeps the first line's indentation, which may make it a quotation.
func (a *Answer) lines() []string {
	return strings.Split(strings.TrimRightFunc(a.plain(), unicode.IsSpace), "\n")
}

var (
	fenceLine = lazy.Regexp("^\\s*(?:[-*+] +|\\d+[.)] +)?(`{3,}|~{3,})([^`]*)$")
	condition = lazy.Regexp(
		`(?i)\b(if|once|when|unless|until|assuming|provided|would|cannot|can't|not|example|asked|told)\b.*[:,][*_]*$`)
)

// quoted says of each line whether Markdown shows it as code or as a quotation, so that it is not the agent's own word.
func quoted(lines []string) []bool {
	marks := make([]bool, len(lines))
	open := ""
	for i, line := range lines {
		fence := fenceLine().FindStringSubmatch(line)
		marks[i] = open != "" || fence != nil || strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t") ||
			strings.HasPrefix(strings.TrimSpace(line), ">")
		switch {
		case fence == nil:
		case open == "":
			open = fence[1]
		case strings.HasPrefix(fence[1], open) && strings.TrimSpace(fence[2]) == "":
			open = ""
		}
	}
	return marks
}

// leadsIntoExample reports whether a text ends like "If it passed, I would write:".
func leadsIntoExample(lines []string) bool {
	before := strings.TrimSpace(strings.Join(lines, "\n"))
	before = before[strings.LastIndex(before, "\n")+1:]
	return condition().MatchString(before[strings.LastIndex(before, ". ")+1:])
}

func without(lines []string, i int) string {
	return strings.TrimSpace(strings.Join(lines[:i], "\n") + "\n" + strings.Join(lines[i+1:], "\n"))
}

// labelled splits "LABEL: value", whatever Markdown's emphasis surrounds them.
func labelled(line string) (label, value string) {
	label, value, found := strings.Cut(line, ":")
	if !found {
		return "", ""
	}
	return word(label), strings.Trim(value, " \t*")
}

func word(s string) string { return strings.ToLower(strings.Trim(s, " \t*_`#.!")) }
