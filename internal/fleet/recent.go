package fleet

import (
	"slices"
	"time"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
)

// recent is the items that the newest commits were about.
type recent struct {
	items []*lease.Item
	// landedAt has the time of each landing among those commits, for the items that the commit names.
	landedAt map[string]time.Time
	// cutAt, if set, is the time of the newest commit that a bound left out.
	cutAt time.Time
}

// search bounds a walk back through the history.
type search struct {
	from time.Time
	// verbs are those of the commits that count.
	verbs          []string
	commits, items int
}

func (s search) run(v *engine.View) (recent, error) {
	found, seen, walked := recent{landedAt: map[string]time.Time{}}, set.Set[string]{}, 0
	for commit, err := range v.History().Since(v.Context, s.from) {
		if err != nil {
			return recent{}, err
		}
		record := board.ParseRecord(commit)
		if walked++; walked > s.commits || len(seen) >= s.items {
			found.cutAt = record.At
			break
		}
		if !slices.Contains(s.verbs, record.Verb) {
			continue
		}
		ids, lands := record.Items, record.Verb == "land" || record.Verb == "consume"
		if !lands {
			ids = ids[:min(len(ids), 1)] // The others only follow from the verb's own.
		}
		for _, id := range ids {
			if !seen.Add(id) {
				continue
			}
			item, err := v.Find(id)
			if err != nil && !lease.HasCode(err, lease.CodeDamaged) { // The board's status warns of damage.
				return recent{}, err
			}
			if item == nil {
				continue
			}
			found.items = append(found.items, item)
			if lands && item.Status() == lease.Consumed {
				found.landedAt[id] = record.At
			}
		}
	}
	return found, nil
}
