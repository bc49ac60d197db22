package engine

import (
	"slices"

	"acop/internal/set"
	"acop/lease"
)

const flattenWarning = "a board of format 1 has no parents, labels or origins, so they were left out; to keep them: acop upgrade"

// flatten rewrites drafts for a board of format 1, which has no parents, labels or origins. It reports whether any had one.
// What an epic would have done is written out: it is not offered, and its children wait for whatever it waits for.
func flatten(drafts []lease.Draft) ([]lease.Draft, bool, error) {
	if !slices.ContainsFunc(drafts, func(d lease.Draft) bool { return d.Parent != "" || d.FoundIn != "" || len(d.Labels) > 0 }) {
		return drafts, false, nil
	}
	position := make(map[string]int, len(drafts))
	for i := range drafts {
		position[drafts[i].WorkItem.ID] = i
	}
	flat, room := slices.Clone(drafts), 20*lease.MaxImportItems
	setAside := func(d *lease.Draft) {
		if d.WorkItem.Status == "" || d.WorkItem.Status.Open() {
			d.WorkItem.Status = lease.RequiresAttention
		}
	}
	for i := range flat {
		d := &flat[i]
		parent := d.Parent
		d.Parent, d.FoundIn, d.Labels = "", "", nil
		if parent == "" || d.WorkItem.Status.Finished() {
			continue
		}
		d.After = slices.Clone(d.After)
		after := set.Of(d.After)
		after.Add(d.WorkItem.ID)
		for seen := (set.Set[string]{}); parent != "" && seen.Add(parent); {
			at, inFile := position[parent]
			if !inFile {
				// Whether that parent holds its children cannot be told.
				setAside(d)
				break
			}
			epic := &drafts[at]
			if epic.WorkItem.Status.Delivered() {
				break
			}
			setAside(&flat[at])
			status := epic.WorkItem.Status
			if status == lease.RequiresAttention || status == lease.Blocked || status == lease.Cancelled || len(epic.Blockers) > 0 {
				setAside(d)
			}
			for _, id := range epic.After {
				if after.Add(id) {
					d.After = append(d.After, id)
				}
			}
			if room -= 1 + len(epic.After); room < 0 {
				return nil, false, lease.Errorf(lease.CodeLimit, "the epics are too large to write out on a board of format 1").Hint("acop upgrade")
			}
			parent = epic.Parent
		}
	}
	return flat, true, nil
}
