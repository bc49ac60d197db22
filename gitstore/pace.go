package gitstore

import (
	"math/rand/v2"
	"time"
)

// pace spaces out one repository's pushes when other clones want the ref too.
// Nothing but speed and fairness depends on it.
//
// Classic backoff makes the longest waiter wait longest. Here a loser's pause
// shrinks as it keeps losing, and the winner pauses. First it may write once
// more, since that needs no fetch, while a change of writer idles the ref for one.
type pace struct {
	NotBefore time.Time
	// Losses counts lost races since the last win.
	Losses int `json:",omitempty"`
	// Streak counts pushes that followed each other too closely for another
	// clone to fetch and push in between.
	Streak   int `json:",omitempty"`
	LastPush time.Time
	// Owed is how long, in pushes, the winner of a race pauses after its next write.
	Owed int `json:",omitempty"`
}

const (
	longestStreak = 24
	longestPause  = 10 * time.Second
	// One loss is only an old tip, two are a race, and this many mean that many clones are writing.
	contendedLosses = 3
	mostOwed        = 16
)

// jitter returns between half of d and one and a half times d.
func jitter(d time.Duration) time.Duration { return d/2 + rand.N(d+1) }

func (p *pace) pause(pushBegan time.Time, pushes float64) {
	unit := time.Since(pushBegan)
	p.NotBefore = time.Now().Add(min(jitter(time.Duration(float64(unit)*pushes)), longestPause))
}

// won reports whether the next write should fetch first.
func (p *pace) won(began time.Time) (paused bool) {
	idle := began.Sub(p.LastPush)
	if p.Streak++; idle > time.Since(began) {
		p.Streak = 0
	}
	owed := p.Owed
	p.Owed = 0
	switch {
	case p.Losses >= contendedLosses:
		p.Owed = min(p.Losses, mostOwed)
	case owed > 0 && idle < longestPause:
		p.pause(began, float64(owed))
		paused = true
	case p.Streak >= longestStreak:
		p.pause(began, 2)
		p.Streak = 0
	}
	p.Losses, p.LastPush = 0, time.Now()
	return paused
}

func (p *pace) lost(began time.Time) {
	// Four pushes' time at first, and from the sixth loss ever less.
	if p.Losses++; p.Losses > 1 {
		p.pause(began, min(4, 128/float64(p.Losses*p.Losses)))
	}
}

// turnToWrite is the time before which this process decides nothing new.
func (d *driver) turnToWrite(st *state) time.Time {
	// The clock may have been set back since the pause began.
	if time.Until(st.Pace.NotBefore) > longestPause {
		st.Pace.NotBefore = time.Time{}
	}
	turn := st.Pace.NotBefore
	if len(st.Doubt) > 0 && st.Behind {
		return time.Time{} // Finding out what the owner accepted is a fetch, and does not wait.
	}
	if budget := d.lastPush.Add(d.options.PushInterval); d.options.PushInterval > 0 && budget.After(turn) {
		return budget
	}
	return turn
}
