package heap

import (
	"runtime/debug"
	"testing"
)

func TestTheLastJobRestoresTheCollector(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(150))
	want := func(percent int) {
		t.Helper()
		if got := debug.SetGCPercent(percent); got != percent {
			t.Errorf("the collector is at %d%%, want %d%%", got, percent)
		}
	}
	firstDone := Tighten()
	secondDone := Tighten()
	firstDone()
	want(25)
	secondDone()
	want(150)
}
