package board

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"acop/internal/set"
	"acop/lease"
)

// fold makes texts equal that differ only in case, or in how an accent is encoded.
func fold(s string) []byte { return norm.NFC.Bytes(cases.Fold().Bytes(norm.NFD.Bytes([]byte(s)))) }

// SameLabel reports whether two labels differ only as [View.Search] allows.
func SameLabel(has, wanted string) bool {
	if has == wanted {
		return true
	}
	folded := fold(has)
	return bytes.Equal(folded, fold(wanted)) || bytes.Equal(folded, fold(strings.TrimPrefix(wanted, "#")))
}

// searchText is kept apart from an item's row, so that long summaries slow nothing but a search.
func searchText(item *lease.Item) []byte {
	lines := []string{item.ID(), item.WorkItem.Title, item.WorkItem.Summary}
	for _, label := range item.Labels {
		lines = append(lines, "#"+label)
	}
	return fold(strings.Join(lines, "\n"))
}

// Search returns the IDs of the items that have every word of the query somewhere in their ID, title,
// summary or labels. A word may have the # that lists put before a label.
func (v *View) Search(query string) (set.Set[string], error) {
	words, found := bytes.Fields(fold(query)), set.Set[string]{}
	slices.SortFunc(words, bytes.Compare)
	words = slices.CompactFunc(words, bytes.Equal)
	err := v.each(key(tagText, "", ""), func(id, text []byte) (bool, error) {
		if !slices.ContainsFunc(words, func(word []byte) bool { return !bytes.Contains(text, word) }) {
			found.Add(string(id))
		}
		return true, nil
	})
	return found, err
}
