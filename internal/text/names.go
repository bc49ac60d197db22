package text

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// SameName reports whether two names differ at most in letter case, Unicode form, spacing or invisible characters.
func SameName(a, b string) bool { return a == b || strings.EqualFold(visible(a), visible(b)) }

// IsInvisible reports whether a name has characters, but none that can be seen.
func IsInvisible(name string) bool { return name != "" && visible(name) == "" }

func visible(name string) string {
	return norm.NFKC.String(strings.Map(func(r rune) rune {
		const brailleBlank = '\u2800'
		if r == brailleBlank || unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Variation_Selector,
			unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, name))
}

// PlainTitle drops what does not change the meaning of a title: case, spacing, emphasis and a full stop.
func PlainTitle(title string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFC.String(title)), func(r rune) bool {
		return unicode.IsSpace(r) || r == '*' || r == '`'
	})
	return strings.TrimSuffix(strings.Join(words, " "), ".")
}
