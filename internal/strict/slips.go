package strict

import (
	"bytes"
	"sort"
	"strconv"
	"strings"

	"acop/lease"
)

// explainYAML turns the parser's complaint about the text that it had read
// into an error with the right line, and a hint if the slip is a common one.
func explainYAML(read []byte, cause error) *lease.Error {
	line, problem := 1, strings.TrimPrefix(cause.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(problem, "line "); ok {
		var number string
		number, problem, _ = strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
	}
	lines := bytes.SplitAfter(read, []byte("\n"))
	line = max(1, min(failingLine(read, cause, line), len(lines)))
	source := string(lines[line-1])
	field, _, hasKey := strings.Cut(strings.TrimLeft(source, " \t-"), ": ")
	if !hasKey || strings.ContainsAny(field, " \"'{[*") {
		field = ""
	}
	err := Invalid(line, field, "not valid YAML: %s", problem)
	err.Details.Hint = hintFor(problem, source)
	// The parser may stumble some lines after text that was pasted in with the YAML.
	for i, earlier := range lines[:line] {
		switch {
		case bytes.HasPrefix(earlier, []byte("```")):
			return Invalid(i+1, "", "a Markdown code fence is not YAML or JSON").
				Hint("remove the lines that start with ```")
		case bytes.HasPrefix(earlier, []byte("//")):
			return Invalid(i+1, "", "// does not start a comment").Hint("JSON has no comments, and YAML's start with #")
		case i >= line-2 && spacedByNoBreak(strings.TrimLeft(string(earlier), " ")):
			return noBreakSpace(i+1, "")
		}
	}
	return err
}

// spacedByNoBreak reports a no-break space where YAML needs a plain one. It
// looks the same, but makes the key and its value one piece of text.
func spacedByNoBreak(s string) bool {
	return strings.HasPrefix(strings.TrimPrefix(s, "-"), "\u00a0") || strings.Contains(s, ":\u00a0")
}

func noBreakSpace(line int, field string) *lease.Error {
	return Invalid(line, field, "has a no-break space (U+00A0) where YAML needs a plain one").
		Hint("retype the spaces on this line, or put the text in quotes")
}

// failingLine finds the first line at which the text fails in the same way.
// The parser often names the start of the enclosing block instead, or no line.
// It stops soon after the fault, so only the end of what it read is searched.
func failingLine(read []byte, cause error, reported int) int {
	const lookahead = 2048
	var ends []int
	for at := max(0, len(read)-lookahead); at < len(read); at++ {
		if read[at] == '\n' || at == len(read)-1 {
			ends = append(ends, at)
		}
	}
	first := sort.Search(len(ends), func(i int) bool {
		_, err := parse(bytes.NewReader(read[:ends[i]+1]))
		return err != nil && err.Error() == cause.Error()
	})
	if first == len(ends) || (first == 0 && len(read) > lookahead && reported > 1) {
		return reported
	}
	return lineAt(read, ends[first])
}

func hintFor(problem, source string) string {
	indent := source[:len(source)-len(strings.TrimLeft(source, " \t-"))]
	switch {
	case strings.Contains(indent, "\t") || strings.Contains(problem, "tab character"):
		return "indent with spaces; YAML does not allow tabs"
	case strings.Contains(source, "*") &&
		(strings.Contains(problem, "alphabetic") || strings.Contains(problem, "unknown anchor")):
		return `put quotes around a glob that starts with *, as in "*.go"`
	case strings.Contains(problem, "mapping values") && strings.Count(strings.TrimSpace(source)+" ", ": ") > 1:
		return `put quotes around text that has a colon, as in "Fix: the parser"`
	case strings.Contains(problem, "escape") || strings.Contains(problem, "hexdecimal"):
		return "use single quotes around text that has a backslash"
	case strings.Contains(problem, "end of stream") || strings.Contains(problem, "',' or"):
		return "close the quote or bracket that opens here"
	case strings.Contains(problem, "control characters"):
		return "remove the control character, and save the file as UTF-8"
	}
	return "check this line's indentation, and put quotes around text that has a colon or starts with punctuation"
}
