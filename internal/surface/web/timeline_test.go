package web

import (
	"fmt"
	"testing"
	"time"

	"acop/internal/fleet"
	"acop/lease"
)

func TestALongRunDrawsItsDearestItemsInOrder(t *testing.T) {
	start := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	content := timelineContent{Timeline: &fleet.Timeline{}}
	for i := range 120 {
		from := start.Add(time.Duration(i) * time.Hour)
		thread := fleet.Thread{ID: fmt.Sprint(i), Spans: []fleet.Span{{From: from, To: from.Add(time.Minute)}}}
		thread.Cost = lease.CostOfRun(lease.Usage{USD: new(float64(i % 2))})
		content.Threads = append(content.Threads, thread)
	}
	content.draw()
	if len(content.Rows) != 60 || content.LeftOut != 60 || len(content.Ticks) < 2 || len(content.Ticks) > 5 {
		t.Fatalf("%d rows, %d left out, ticks %v", len(content.Rows), content.LeftOut, content.Ticks)
	}
	for i, row := range content.Rows {
		if bar := row.Bars[0]; row.ID != fmt.Sprint(2*i+1) || bar.X < 0 || bar.Width < 0.5 || bar.X+bar.Width > 100 {
			t.Errorf("row %d is %s, at %v with a width of %v", i, row.ID, bar.X, bar.Width)
		}
	}
}
