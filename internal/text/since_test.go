package text_test

import (
	"testing"
	"time"

	"acop/internal/text"
)

func TestParseSince(t *testing.T) {
	now := time.Date(2026, time.June, 1, 8, 0, 0, 0, time.FixedZone("", 2*60*60))
	for given, want := range map[string]string{
		"12h": "05-31 18:00", "1d12h": "05-30 18:00", "7:30": "06-01 05:30", "18:00": "05-31 16:00",
		"today": "05-31 22:00", " Yesterday": "05-30 22:00", "2026-05-20": "05-19 22:00",
		"2026-05-20 09:15":     "05-20 07:15",
		"2026-05-20T09:15:00Z": "05-20 09:15", "2026-05-20T09:15-04:00": "05-20 13:15",
	} {
		if got, err := text.ParseSince(given, now); err != nil || got.UTC().Format("01-02 15:04") != want {
			t.Errorf("%q: got %v, %v; want %s UTC", given, got, err, want)
		}
	}
	for _, given := range []string{" ", "-1h", "soon", "25:00", "2026-02-30", "2026-06-02", "999999999d"} {
		if got, err := text.ParseSince(given, now); err == nil {
			t.Errorf("%q: got %v, want an error", given, got)
		}
	}
}
