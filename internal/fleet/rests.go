package fleet

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"acop/internal/engine"
	"acop/lease"
)

// longestRest is as long as a run ever rests an agent.
const longestRest = 24 * time.Hour

// Rest is an agent that a run leaves alone at this moment.
type Rest struct {
	lease.Rest
	// Holder is the name under which the run took its lease.
	Holder string
	since  time.Time
}

// Rests lists the resting agents of all machines, the first to wake first.
// A rest is on the attempt that met the limit, and so comes with the release of a claim or of a review.
func Rests(v *engine.View) ([]Rest, error) {
	type agent struct{ holder, preset string }
	newest := map[agent]Rest{}
	// Each verb has its own bound, or a night's reviews would hide an old release.
	for _, verb := range []string{"release", "review"} {
		found, err := search{from: v.Now.Add(-longestRest), verbs: []string{verb}, commits: 2000, items: 100}.run(v)
		if err != nil {
			return nil, err
		}
		for _, item := range found.items {
			for _, attempt := range item.Attempts {
				if attempt.Rest == nil {
					continue
				}
				if who := (agent{attempt.Agent, attempt.Rest.Preset}); !attempt.EndedAt.Before(newest[who].since) {
					newest[who] = Rest{Rest: *attempt.Rest, Holder: attempt.Agent, since: attempt.EndedAt}
				}
			}
		}
	}
	maps.DeleteFunc(newest, func(_ agent, rest Rest) bool { return !v.Now.Before(rest.Until) })
	return slices.SortedFunc(maps.Values(newest), func(a, b Rest) int {
		return cmp.Or(a.Until.Compare(b.Until), cmp.Compare(a.Holder, b.Holder), cmp.Compare(a.Preset, b.Preset))
	}), nil
}
