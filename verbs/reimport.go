package verbs

import (
	"fmt"
	"reflect"
	"slices"

	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

const maxRepeatWarnings = 20

// repeat fits the drafts of a file that was imported before to what has since happened on the board.
// One item that has moved on must not cost the planner the rest of the file.
type repeat struct {
	tx     *engine.Tx
	inFile set.Set[string]
	// done holds the positions of the drafts that the file has marked as done since.
	done     []int
	warnings []string
}

// fit returns the drafts as they apply to the board. It leaves the given ones alone, since a lost race decides again.
func (r *repeat) fit(drafts []lease.Draft) ([]lease.Draft, error) {
	r.inFile = set.By(drafts, func(d lease.Draft) string { return d.WorkItem.ID })
	if len(r.inFile) < len(drafts) {
		// upsert names the ID that is repeated.
		return drafts, nil
	}
	fitted, copied := drafts, false
	for i := range drafts {
		stored, err := r.tx.Find(drafts[i].WorkItem.ID)
		if err == nil && stored != nil {
			if !copied {
				fitted, copied = slices.Clone(drafts), true
			}
			err = r.fitDraft(i, &fitted[i], stored)
		}
		if err != nil {
			return nil, locate(&drafts[i], err)
		}
	}
	return fitted, nil
}

func (r *repeat) fitDraft(position int, d *lease.Draft, item *lease.Item) error {
	item, err := r.followRounds(d, item)
	if err != nil {
		return err
	}
	next, err := item.Revise(d)
	if err != nil {
		return err
	}
	status, said, id := item.Status(), d.WorkItem.Status, text.ShellWord(item.ID())
	switch {
	case said.Delivered() && status.Waiting() && r.untouched(item):
		r.done = append(r.done, position)
	case said == lease.Cancelled && status.Waiting():
		// The draft may block the item, so its present status would mislead.
		r.warn("%s is cancelled in the file, but not on the board; to end it: acop cancel %s", item.ID(), id)
	case said.Finished() && status.Open():
		r.warn("%s is finished in the file, but stays %s on the board; see acop show %s", item.ID(), status, id)
	case said.Open() && status == lease.Accepted && item.Imported:
		r.warn(
			"%s is open in the file, but stays accepted on the board; to reopen it: acop reject %s --reason TEXT",
			item.ID(),
			id,
		)
	}
	switch {
	case status.Terminal():
		if !reflect.DeepEqual(item.WorkItem, next.WorkItem) || !item.SameTerms(next) {
			r.warn("%s is %s, so its changes were left out; give further work a new ID", item.ID(), status)
		}
		bare := lease.Draft{File: d.File, Line: d.Line}
		bare.ProtocolVersion, bare.Entries = d.ProtocolVersion, d.Entries
		bare.WorkItem.ID = item.ID()
		*d = bare
	case !status.Waiting() && (!item.SameTerms(next) || item.Lane != next.Lane):
		r.warn(
			"%s is %s, so it keeps its paths, symbols, requirements, kind and lane; import again if it comes back",
			item.ID(),
			status,
		)
		d.WorkItem.Kind, d.WorkItem.Paths, d.WorkItem.Symbols, d.Requirements, d.Lane = "", nil, nil, nil, ""
	}
	if !status.Open() && !status.Terminal() && len(next.Blockers) > len(item.Blockers) {
		r.warn("%s is %s, so its new blockers were left out", item.ID(), status)
		d.Blockers = nil
	}
	return nil
}

// followRounds points the draft at the current round of its work, and returns that. Another item that took
// the work over is not a round, and a round that the file names has a draft of its own.
func (r *repeat) followRounds(d *lease.Draft, first *lease.Item) (*lease.Item, error) {
	item := first
	for item.SupersededBy != "" && !r.inFile[item.SupersededBy] {
		next, err := r.tx.Get(item.SupersededBy)
		if err != nil {
			return nil, err
		}
		if next.Supersedes != item.ID() || next == first {
			break
		}
		var entries []lease.Entry
		for _, entry := range d.Entries {
			posted, err := r.tx.Entry(item.ID(), entry.ID)
			if err != nil {
				return nil, err
			}
			if entry.WorkItemID == item.ID() {
				entry.WorkItemID = next.ID()
			}
			if posted == nil {
				entries = append(entries, entry)
			}
		}
		resolved := set.Of(item.Resolved)
		d.Blockers = slices.DeleteFunc(slices.Clone(d.Blockers), func(b lease.Blocker) bool { return resolved[b] })
		d.WorkItem.ID, d.Entries, item = next.ID(), entries, next
	}
	if item.Supersedes != "" && item != first && d.WorkItem.Title == first.WorkItem.Title {
		// A round may have been given a title of its own.
		d.WorkItem.Title = ""
	}
	return item, nil
}

// untouched reports whether the file's word that the work is done can be taken. Workers tick boxes too,
// and that must not stand in for the review of their work, undo a rejection or pass a flow's gate.
func (r *repeat) untouched(item *lease.Item) bool {
	return item.FencingToken == 0 && item.Supersedes == "" && item.Lane == ""
}

// finish retires the items that were done elsewhere. The protocol has no step from ready to accepted,
// so a round that is marked as imported takes over from each.
func (r *repeat) finish(result *ImportResult) error {
	tx := r.tx
	var retired []string
	for _, position := range r.done {
		item, err := tx.Get(result.IDs[position])
		if err != nil {
			return err
		}
		if !item.Status().Waiting() || len(item.Children) > 0 {
			// An epic ends with its children, whatever its own box says.
			continue
		}
		round, err := freshSuccessor(tx, item)
		if err != nil {
			return err
		}
		if err := item.Supersede(round.ID(), "done, according to the imported file"); err != nil {
			return err
		}
		round.WorkItem.Status, round.Imported, round.Blockers = lease.Accepted, true, nil
		if !tx.IsSaved(item.ID()) {
			result.Updated, result.Unchanged = result.Updated+1, result.Unchanged-1
		}
		tx.Save(item)
		tx.Save(round)
		result.IDs[position], retired = round.ID(), append(retired, item.ID())
	}
	if len(retired) == 0 {
		return nil
	}
	for _, position := range r.done {
		// A round follows the rounds that took over from its upstream items.
		if round := tx.Loaded(result.IDs[position]); round.Imported {
			if _, err := tx.Link(round); err != nil {
				return err
			}
		}
	}
	// The index does not know the dependencies that this import has added.
	isRetired := set.Of(retired)
	for _, id := range result.IDs {
		item := tx.Loaded(id)
		if item.Status().Terminal() || !slices.ContainsFunc(item.After, func(on string) bool { return isRetired[on] }) {
			continue
		}
		if _, err := tx.Link(item); err != nil {
			return err
		}
		tx.Save(item)
	}
	if _, err := tx.RelinkDependents(retired...); err != nil {
		return err
	}
	_, err := tx.FollowLanes()
	return err
}

func (r *repeat) warn(format string, args ...any) {
	if len(r.warnings) < maxRepeatWarnings {
		r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
	} else if len(r.warnings) == maxRepeatWarnings {
		r.warnings = append(r.warnings, "more items differ from the file than are named here")
	}
}
