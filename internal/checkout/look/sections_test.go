package look

import (
	"slices"
	"strings"
	"testing"
)

func TestAPatchSplitsAlikeHoweverItArrives(t *testing.T) {
	small := "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1 @@\n--- old\n-diff --git a/x b/x\n+new\n"
	retyped := strings.Repeat("diff --git a/b b/b\n--- a/b\n+++ b/b\n@@ -0,0 +1 @@\n+b\n", 2)
	large := "diff --git a/c b/c\n@@ -0,0 +1 @@\n+" + strings.Repeat("+", 2*longestHeader) + "\x00\n"
	want := []Section{
		{Text: small, Added: 1, Removed: 2}, {Added: 1, Binary: true}, {Text: retyped, Added: 2},
	}
	for _, size := range []int{1, 7, 32 << 10, 4 * longestHeader} {
		var got []Section
		split := &splitter{limit: 1000, visit: func(section Section) { got = append(got, section) }}
		for piece := range slices.Chunk([]byte(small+large+retyped), size) {
			if _, err := split.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		split.finish()
		if !slices.Equal(got, want) {
			t.Errorf("in pieces of %d bytes: got %+v", size, got)
		}
	}
}
