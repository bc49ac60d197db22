package plan

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"acop/internal/lazy"
	"acop/internal/set"
)

// otherHeading is over a column that has few values and is known to be no status. It is matched against plain words.
//
//nolint:misspell // These are other languages.
var otherHeading = lazy.Regexp(`\b(?:assign|asign|owner|reporter|creator|author|autor|auteur|reviewer|respons|` +
	`verantwort|zustandig|bearbeiter|team|equip|compon|kompon|compos|proje|proyect|sprint|milestone|categor|kategor|` +
	`area|bereich|modul|size|effort|estim|epic|version)|担当|负责|담당|исполнител|автор|проект`)

// looksLikeStatus reports whether a column has a few short words, as a status has in any language.
func looksLikeStatus(heading string, values []string) bool {
	const mostStatuses, longestStatus = 8, 25
	values = slices.DeleteFunc(slices.Clone(values), saysNothing)
	if len(values) == 0 || otherHeading().MatchString(columnName(heading)) {
		return false
	}
	if len(set.Of(values)) > min(mostStatuses, max(3, len(values)/2)) {
		return false
	}
	return !slices.ContainsFunc(values, func(value string) bool {
		return utf8.RuneCountInString(value) > longestStatus || strings.ContainsAny(value, "0123456789/@\n")
	})
}

// isForeign reports whether a column's heading, or that of the titles, is in another language than English.
func isForeign(heading, titleHeading string) bool {
	english := columnNames["title"][:slices.Index(columnNames["title"], "titel")]
	isForeignLetter := func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }
	return strings.ContainsFunc(heading, isForeignLetter) ||
		titleHeading != "" && !slices.Contains(english, columnName(titleHeading))
}
