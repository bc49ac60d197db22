package board

import (
	"regexp"
	"strings"

	"acop/internal/text"
)

// Published work lives below one of these.
const (
	WorkRefPrefix    = "refs/acop/work/"
	WorkBranchPrefix = "refs/heads/work/"
)

var notInRef = regexp.MustCompile(`[^a-z0-9_-]+`)

// WorkRef is the ref below a prefix that keeps an item's work. An ID that git or a
// file system could refuse, or take for another, is simplified and gets a digest.
func WorkRef(prefix, id string) string {
	name := strings.Trim(notInRef.ReplaceAllString(strings.ToLower(id), "-"), "-")
	if name != id || len(name) > 80 {
		name = strings.TrimLeft(name[:min(len(name), 80)]+"."+text.Digest(id, 12), ".")
	}
	return prefix + name
}
