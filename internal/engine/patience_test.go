package engine

import (
	"testing"
	"time"
)

func TestOnlyAHostThatStaysSlowIsGivenLonger(t *testing.T) {
	p := NewPatience(DefaultPatience)
	defer p.Close()
	for _, step := range []struct {
		took, want time.Duration
		// overlaps says that the fetch began before the last one ended.
		overlaps bool
	}{
		{took: time.Second / 4, want: DefaultPatience},
		{took: 15 * time.Second, want: DefaultPatience},
		{took: 14 * time.Second, want: DefaultPatience, overlaps: true},
		{took: 4 * time.Second, want: 12 * time.Second},
		{took: time.Minute, want: 12 * time.Second},
		{took: time.Minute, want: longestFetch},
		{took: time.Second / 4, want: DefaultPatience},
	} {
		if !step.overlaps {
			p.measuredAt = time.Time{}
		}
		p.fetching++
		p.noteEnd(time.Now().Add(-step.took), true)
		if got := p.allowance().Round(time.Second); got != step.want {
			t.Fatalf("after a fetch of %v readers wait %v, want %v", step.took, got, step.want)
		}
	}
}
