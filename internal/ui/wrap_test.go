package ui

import (
	"strings"
	"testing"
)

func TestWrapped(t *testing.T) {
	for want, phrase := range map[string]Phrase{
		"one two|three":           Plain("one two three"),
		"abcdefgh|ij":             Plain("abcdefghij"),
		"日本語の|題名":                 Plain("日本語の題名"),
		"run|acop claim some-api": Concat(Plain("run "), Toned(ToneCommand, "acop claim some-api")),
	} {
		var got strings.Builder
		for i, line := range phrase.wrapped(8) {
			if i > 0 {
				got.WriteString("|")
			}
			for _, s := range line {
				got.WriteString(s.text)
			}
		}
		if got.String() != want {
			t.Errorf("got %q, want %q", &got, want)
		}
	}
}
