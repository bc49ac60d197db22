package plan_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"acop/internal/plan"
	"acop/lease"
)

func TestLimits(t *testing.T) {
	const over = lease.MaxImportItems + 1
	big := strings.Repeat("x", lease.MaxRecordBytes+1)
	checkRefusals(t, lease.CodeLimit, []refusal{
		{"defaults:\n  paths:\n  - a\nitems:\n" + strings.Repeat("  - a\n", over), over + 4, "", "200000 items"},
		{"[" + strings.Repeat("1,\n", over) + "1]", over, "", "200000 items"},
		{strings.Repeat("{\"work_item\":{}}\n", over), over, "", "200000 items"},
		{`{"items":[` + strings.Repeat("1,", over) + "1]}", 1, "", "200000 items"},
		{"- id: a\n  summary: " + strings.Repeat(big, 16), 1, "", "16 MiB"},
		{"[" + strings.Repeat("a,", 500_000) + "a]", 1, "", "500000 lines and punctuation marks"},
		{`{"items":[{` + strings.Repeat(`"a":1,`, 250_000) + `"a":1}]}`, 1, "", "500000 values"},
		{strings.Repeat("- after: ["+strings.Repeat("a,", 1000)+"a]\n", 1001), 1001, "", "1000000 entries"},
		{
			"defaults: {symbols: [" + strings.Repeat("a,", 999) + "a]}\nitems:\n" + numbered(1001, "- t%d\n"), 1003, "",
			"1000000 entries",
		},
		{
			strings.Repeat(`{"id":"a","issue_type":"task","comments":[`+strings.Repeat("{},", 400_000)+"{}]}\n", 3), 3,
			"", "1000000 entries",
		},
		{
			numbered(501, "- &a%d {id: a%[1]d, symbols: ["+strings.Repeat("a,", 994)+"a]}\n"), 501, "",
			"anchors hold at most",
		},
		{"- id: a\n  summary: " + big, 2, "summary", "1 MiB"},
		{second("documents", big), 4, "work_item", "1 MiB"},
	})
}

func TestHugeFileIsRefusedUnread(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "huge"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	if err := file.Truncate(lease.MaxImportBytes + 1); err != nil {
		t.Fatal(err)
	}
	_, err = plan.Read("huge", file)
	if read, _ := file.Seek(0, io.SeekCurrent); read != 0 || !lease.HasCode(err, lease.CodeLimit) {
		t.Errorf("got %v after reading %d bytes", err, read)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		fullPlan, document("a"), second("low", "high"), `{"items":["a",{"id":1,"after":"a"}]}`, "- &a {<<: *a}",
		`{"protocol_version":"acop/1.0","documents":[` + document("a") + "]}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		drafts, err := plan.Read("plan", bytes.NewReader(data))
		if got := lease.AsError(err); err != nil &&
			(got.Code.ExitStatus() != 2 || got.Details.Line < 1 || got.Details.File != "plan") {
			t.Errorf("not a located refusal: %+v", *got)
		}
		for i := range drafts {
			if _, err := lease.NewItem(&drafts[i], "ada", time.Unix(1, 0), true); err != nil {
				t.Errorf("read a draft that makes no item: %v", err)
			}
		}
	})
}
