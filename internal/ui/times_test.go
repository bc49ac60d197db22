package ui

import (
	"testing"
	"time"
)

func TestRoughly(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Second: "0s", 89 * time.Second: "89s", 30*time.Minute - time.Second: "30m",
		90 * time.Minute: "1h30m", 2 * time.Hour: "2h", 70 * time.Hour: "3d",
	} {
		if got := Roughly(d); got != want {
			t.Errorf("%s: got %s, want %s", d, got, want)
		}
	}
}
