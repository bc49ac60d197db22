package agent

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"acop/internal/secret"
)

const answerKept = 1 << 20

// Answer keeps the end of an agent's standard output.
type Answer struct{ data []byte }

func (a *Answer) Write(p []byte) (int, error) {
	if a.data = append(a.data, p...); len(a.data) > 2*answerKept {
		a.data = append(a.data[:0], a.data[len(a.data)-answerKept:]...)
	}
	return len(p), nil
}

// String returns the answer as plain text without secrets.
func (a *Answer) String() string {
	plain := ansi.Strip(strings.ToValidUTF8(string(a.data), "\ufffd"))
	return strings.TrimSpace(secret.Redact(strings.ReplaceAll(plain, "\r\n", "\n")))
}

// Work is how an agent says that its work ended. With neither Failed nor Question it is done, for the checks and the
// review to judge.
type Work struct {
	Summary, Question string
	Failed            bool
}

// Work reads the answer to [Preset.Work].
func (a *Answer) Work() Work {
	if a.String() == "" {
		return Work{Summary: "it ended without an answer", Failed: true}
	}
	lines := a.lines()
	for i := len(lines) - 1; i >= 0; i-- {
		switch label, value := labelled(lines[i]); {
		case label == "result" && (word(value) == "done" || strings.HasPrefix(word(value), "failed")):
			return Work{Summary: cmp.Or(without(lines, i), value), Failed: word(value) != "done"}
		case label == "question" && value != "":
			// The choices often follow on lines of their own.
			return Work{
				Summary:  without(lines[:i+1], i),
				Question: strings.Join(append([]string{value}, lines[i+1:]...), "\n"),
			}
		}
	}
	return Work{Summary: a.String()}
}

// Verdict reads the answer to [Preset.Review], and returns it in the form of a verdict file. An acceptance counts only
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
			accepted = accepted || i == len(lines)-1
		default:
			doubted = true
		}
	}
	if !accepted || doubted {
		return "", false
	}
	return "accept\n" + without(lines, len(lines)-1), true
}

func (a *Answer) lines() []string { return strings.Split(a.String(), "\n") }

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

func word(s string) string { return strings.ToLower(strings.Trim(s, " \t*`#.")) }
