package agent

import (
	"cmp"
	"slices"
	"strings"

	"acop/internal/text"
)

const longestCommitMessage = 4 << 10

// Work is how an agent says that its work ended. With neither Done nor Question it has failed, and Summary says how.
type Work struct {
	Summary, Question string
	// CommitMessage and FollowUps may be empty.
	CommitMessage string
	FollowUps     []FollowUp
	Done          bool
}

// FollowUp is work that an agent came across, and that is not part of its item.
type FollowUp struct{ Title, Summary string }

// Work reads the answer to [Preset.WorkPrompt]. It is done only if it ends with "RESULT: done" in the agent's own
// voice, and has no other result and no question.
func (a *Answer) Work() Work {
	if a.String() == "" {
		return Work{Summary: "it ended without an answer"}
	}
	var work Work
	lines := work.takeFields(a.lines())
	isQuoted, last := quoted(lines), len(lines)-1
	done, failure := false, -1
	for i, line := range slices.Backward(lines) {
		label, value := labelled(line)
		// In other letters, a label above the end is prose, such as "Result: 14 passed".
		meant := !done || strings.Contains(line, strings.ToUpper(label))
		switch {
		case isQuoted[i]:
		case label == "question" && meant && !isNone(value):
			// The choices often follow on lines of their own.
			choices := slices.DeleteFunc(slices.Clone(lines[i+1:]), isResult)
			work.Question = strings.TrimSpace(strings.Join(append([]string{value}, choices...), "\n"))
			work.Summary = without(lines[:i+1], i)
			return work
		case label != "result":
		case word(value) == "done" && !strings.HasSuffix(value, ".."):
			done = done || (i == last && !leadsIntoExample(lines[:i]))
		case meant || strings.HasPrefix(word(value), "fail"):
			failure = max(failure, i)
		}
	}
	switch {
	case failure >= 0:
		_, value := labelled(lines[failure])
		if work.Summary = without(lines, failure); word(value) != "failed" || work.Summary == "" {
			work.Summary = strings.TrimSpace(value + "\n" + work.Summary)
		}
	case done:
		work.Done, work.Summary = true, cmp.Or(without(lines, last), "done")
	default:
		work.Summary = `its answer does not end with a plain line "RESULT: done": ` + a.String()
	}
	return work
}

// takeFields reads the commit message and the follow-ups, and returns the other lines.
func (w *Work) takeFields(lines []string) (rest []string) {
	isQuoted := quoted(lines)
	for i := 0; i < len(lines); i++ {
		label, value := labelled(lines[i])
		// In other letters it is prose, such as "Commit: 4f2a9c1".
		if isQuoted[i] || (label != "commit" && label != "follow-up") ||
			!strings.Contains(lines[i], strings.ToUpper(label)) {
			rest = append(rest, lines[i])
			continue
		}
		var below []string
		for ; i+1 < len(lines) && continues(lines[i+1]); i++ {
			below = append(below, strings.TrimPrefix(strings.TrimPrefix(lines[i+1], "\t"), "  "))
		}
		first := strings.TrimSpace(text.Line(withoutBackticks(lines[i-len(below)], value)))
		body := strings.TrimSpace(text.Block(strings.Join(below, "\n")))
		switch {
		case isNone(first):
		case label == "commit":
			w.CommitMessage = text.Shorten(strings.TrimSpace(first+"\n\n"+body), longestCommitMessage)
		default:
			w.FollowUps = append(w.FollowUps, FollowUp{first, body})
		}
	}
	for len(rest) > 0 && strings.TrimSpace(rest[len(rest)-1]) == "" {
		rest = rest[:len(rest)-1]
	}
	return rest
}

// withoutBackticks takes off the marks of code around a whole value, or around its whole line.
func withoutBackticks(line, value string) string {
	around := strings.HasPrefix(line, "`") || strings.HasPrefix(value, "`")
	if around && strings.HasSuffix(value, "`") && strings.Count(line, "`") == 2 {
		return strings.Trim(value, "`")
	}
	return value
}

// continues reports whether a line belongs to the field above it. A result or a question never does.
func continues(line string) bool {
	label, _ := labelled(line)
	indented := strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
	return line == "" || (indented && !slices.Contains([]string{"result", "question", "follow-up"}, label))
}

func isResult(line string) bool {
	label, _ := labelled(line)
	return label == "result"
}

// isNone reports whether an agent has filled in a field only to say that it has nothing for it.
func isNone(value string) bool {
	return slices.Contains([]string{"", "-", "none", "(none)", "n/a", "nothing"}, word(value))
}
