package checkout

import (
	"slices"
	"strings"

	"acop/internal/text"
)

// Trailer is the commit trailer that names a work item.
const Trailer = "Work-Item"

// TrailerFor returns the line that names an item, without a newline.
func TrailerFor(id string) string { return Trailer + ": " + text.Quote(id) }

// ItemsNamed reads Work-Item lines anywhere in a message, since a squash indents
// the trailers of its commits or leaves them in the middle.
func ItemsNamed(message string) []string {
	var ids []string
	for line := range strings.Lines(message) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		id := text.Unquote(strings.TrimSpace(value))
		if strings.EqualFold(key, Trailer) && id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}
