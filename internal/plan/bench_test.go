package plan_test

import (
	"bytes"
	"fmt"
	"testing"

	"acop/internal/plan"
)

func BenchmarkReadDocuments(b *testing.B) {
	var file []byte
	for i := range 10_000 {
		file = fmt.Appendf(file, `{"protocol_version":"acop/1.0","work_item":{"protocol_version":"acop/1.0",
			"work_item_id":"w%d","created_at_utc":"2026-01-02T03:04:05Z","producer":"ada","work_kind":"implement",
			"status":"ready","priority":"high","actionability_score":0.5,"title":"Fix the parser","owned_paths":["a/%[1]d","b/%[1]d"]}}`, i)
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := plan.Read("documents.json", bytes.NewReader(file)); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkReadHeadings(b *testing.B) {
	for _, mebibytes := range []int{1, 8} {
		var file []byte
		for i := 1; len(file) < mebibytes<<20; i++ {
			file = fmt.Appendf(file, "## Task %d: Build part %[1]d\n\n- [ ] Step 1: write the test of this part\n"+
				"- [ ] Step 2: make it pass, and commit\n\n", i)
		}
		b.Run(fmt.Sprintf("%dMiB", mebibytes), func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				if _, err := plan.Read("plan.md", bytes.NewReader(file)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
