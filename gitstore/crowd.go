package gitstore

import (
	"maps"
	"time"
)

// crowd is what a repository knows about the other clones that write. Nothing but speed depends on it.
type crowd struct {
	// MetAt is the last sign that others write at the same time.
	MetAt time.Time `json:",omitzero"`
	// TakesTurns is set if another clone has written since this one's last push. The next write then fetches first.
	TakesTurns bool `json:",omitempty"`
	// RivalsAfter is set from a rejected push to the next fetch. A commit that was decided later than this raced with
	// that push.
	RivalsAfter time.Time `json:",omitzero"`
	// Requests are those at the owner, by name, as of the transfer Listed.
	Requests map[string]Hash `json:",omitempty"`
	Listed   int64           `json:",omitempty"`
	// Unremoved is set from a failed push that was to remove these requests to the next fetch.
	Unremoved map[string]Hash `json:",omitempty"`
	// OffUntil is set when the owner has failed to store or remove requests. Until then, writes race.
	OffUntil time.Time `json:",omitzero"`
	// Trip is how long a connection takes.
	Trip time.Duration `json:",omitempty"`
}

const (
	crowdLifetime = 30 * time.Second
	// Requests are off for this long after a failure, and after a refusal.
	offAfterFailure = time.Minute
	offAfterRefusal = time.Hour
)

func (c *crowd) off() bool {
	left := time.Until(c.OffUntil)
	return left > 0 && left <= offAfterRefusal // The clock may have been set back.
}

func (c *crowd) present() bool { return time.Since(c.MetAt).Abs() < crowdLifetime && !c.off() }

// lost notes a rejected push. If its tip was no news, the push may only have come after another clone's turn.
func (c *crowd) lost(began time.Time, tipWasFresh bool) {
	if c.RivalsAfter = began.Add(-time.Since(began) * 3 / 4); tipWasFresh {
		c.RivalsAfter = time.Unix(0, 0)
	}
}

// noteFetch learns from a fetch that found tip, before the state has it. requests is nil if they were not listed.
func (d *driver) noteFetch(st *state, tip Hash, requests map[string]Hash, took time.Duration) {
	c, moved := &st.Crowd, st.Confirmed != "" && tip != st.Confirmed
	if moved && st.Behind && len(st.Doubt) == 0 {
		c.TakesTurns = true
	}
	if moved && d.hasRequests() && !c.RivalsAfter.IsZero() {
		if commit, err := d.objects.commit(tip); err == nil {
			if _, at := d.options.Delegate.Identify(commit); at.After(c.RivalsAfter) && time.Until(at) < took {
				c.MetAt = time.Now()
			}
		}
	}
	if !moved && len(c.Unremoved) > 0 && (requests == nil || includes(requests, c.Unremoved)) {
		c.OffUntil = time.Now().Add(offAfterFailure) // That push lost no race.
	}
	c.RivalsAfter, c.Unremoved = time.Time{}, nil
	if requests == nil {
		if moved {
			c.Requests = nil
		}
		return
	}
	c.Requests, c.Listed, c.Trip = requests, st.Round, took
	for name, id := range requests {
		if st.Left[name] == nil && d.decodeRequest(name, id).liveAt(time.Now()) {
			c.MetAt = time.Now()
			break
		}
	}
	st.noteListed(requests)
}

func includes(all, some map[string]Hash) bool {
	missing := maps.Clone(some)
	maps.DeleteFunc(missing, func(name string, id Hash) bool { return all[name] == id })
	return len(missing) == 0
}
