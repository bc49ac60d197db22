package text

import (
	"strings"

	"acop/internal/lazy"
)

// A string, such as a link's address, must end on its line. One that is left open would otherwise hide what follows.
var escapes = lazy.Regexp(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-Z]|[78=>cDEM])`)

// WithoutEscapes drops the sequences with which programs colour their output and move the cursor.
func WithoutEscapes(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return escapes().ReplaceAllString(s, "")
}

// Printed returns a program's output as plain text. A line that it wrote over another gets a line of its own.
func Printed(output string) string {
	output = strings.ReplaceAll(WithoutEscapes(output), "\r\n", "\n")
	return strings.ReplaceAll(output, "\r", "\n")
}
