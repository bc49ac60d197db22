package setup

import (
	"strings"

	"acop/lease"
)

// section is the lines that acop owns in somebody else's file.
type section struct{ begin, end string }

// split returns the text before and after the section, and whether it was there.
func (s section) split(path, content string) (before, after string, found bool, err error) {
	before, rest, found := strings.Cut(content, s.begin)
	_, after, closed := strings.Cut(rest, s.end)
	if found != closed || strings.Contains(after, s.begin) || strings.Contains(before, s.end) {
		return "", "", false, lease.Errorf(lease.CodeUsage,
			"%s must have the lines %q and %q once each, in that order, or neither", path, s.begin, s.end).
			Hint("repair or delete acop's section there, and run the command again")
	}
	return before, strings.TrimPrefix(strings.TrimPrefix(after, "\r"), "\n"), found, nil
}

func (s section) around(body string) string { return s.begin + "\n" + body + s.end + "\n" }

// newlineOf returns the line ending of the first line, which new lines copy.
func newlineOf(content string) string {
	if first, _, _ := strings.Cut(content, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// appendBlock adds lines after a blank one. Text that lacks a final newline
// still lacks it afterwards, which is how cutBlock knows to restore that.
func appendBlock(content, block string) string {
	nl := newlineOf(content)
	block = strings.ReplaceAll(block, "\n", nl)
	switch {
	case content == "":
		return block
	case strings.HasSuffix(content, "\n"):
		return content + nl + block
	}
	return content + nl + nl + strings.TrimSuffix(block, nl)
}

// cutBlock removes content[start:end], and the blank line that set it apart.
func cutBlock(content string, start, end int) string {
	before, after, nl := content[:start], content[end:], newlineOf(content)
	if strings.HasSuffix(before, "\n"+nl) && (after == "" || strings.HasPrefix(after, nl)) {
		before = strings.TrimSuffix(before, nl)
	}
	if !strings.HasSuffix(content[:end], "\n") {
		before = strings.TrimSuffix(before, nl)
	}
	return before + after
}
