package gitstore

import (
	"testing"
	"time"
)

func TestWinnerOfACrowdWritesTwiceAndStandsBack(t *testing.T) {
	for name, c := range map[string]struct {
		losses     int
		idle       time.Duration
		standsBack bool
	}{
		"after a crowd":      {losses: contendedLosses, standsBack: true},
		"after an old tip":   {losses: 1},
		"long after a crowd": {losses: contendedLosses, idle: time.Hour},
	} {
		p := pace{Losses: c.losses}
		if p.won(time.Now()) || !p.NotBefore.IsZero() {
			t.Errorf("%s, the first write led to a pause", name)
		}
		p.LastPush = p.LastPush.Add(-c.idle)
		if got := p.won(time.Now()); got != c.standsBack || p.NotBefore.IsZero() == c.standsBack {
			t.Errorf("%s, the second write stands back: %t, until %v", name, got, p.NotBefore)
		}
	}
}
