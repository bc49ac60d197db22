package verbs

import (
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
)

// These bound the cost of showing an item that comes after many, or after one with many notes.
const (
	upstreamSearched = 50
	notesSearched    = 200
)

// rejectedAs stands between the round's ID and the reason in the note that a rejection leaves.
const rejectedAs = " was rejected: "

// thread is rounds of one piece of work, newest first.
type thread []*lease.Item

// PastRound is a round that another took over from.
type PastRound struct {
	ID     string `json:"work_item_id"`
	Reason string `json:"reason,omitempty"`
	// Completed says that the round's work was handed in.
	Completed bool `json:"completed"`
	// Conflicted says that it was accepted, and went back only because it did not merge.
	Conflicted bool `json:"conflicted,omitempty"`
	// Overtaken says that it only gave way to what a person pushed to its pull request.
	Overtaken bool `json:"overtaken,omitempty"`
}

// Explains reports whether a note only repeats why the round was rejected.
func (r PastRound) Explains(note lease.Entry) bool { return note.Summary == r.ID+rejectedAs+r.Reason }

// threadTo returns an item and the rounds before it.
func threadTo(v *engine.View, item *lease.Item) (thread, error) {
	rounds := thread{item}
	for seen := set.Of([]string{item.ID()}); item.Supersedes != "" && seen.Add(item.Supersedes); {
		var err error
		if item, err = v.Peek(item.Supersedes); item == nil {
			return rounds, err
		}
		rounds = append(rounds, item)
	}
	return rounds, nil
}

// threadOf returns every round of an item's work. An existing item that was named its successor is other work.
func threadOf(v *engine.View, id string) (thread, error) {
	item, err := v.Get(id)
	if err != nil {
		return nil, err
	}
	for seen := set.Of([]string{id}); item.SupersededBy != "" && seen.Add(item.SupersededBy); {
		next, err := v.Peek(item.SupersededBy)
		if err != nil {
			return nil, err
		}
		if next == nil || next.Supersedes != item.ID() {
			break
		}
		item = next
	}
	return threadTo(v, item)
}

func (t thread) ids() []string {
	ids := make([]string, len(t))
	for i, round := range t {
		ids[i] = round.ID()
	}
	return ids
}

func (t thread) past() (rounds []PastRound) {
	for _, round := range t[1:] {
		rounds = append(rounds, PastRound{
			ID: round.ID(), Reason: round.Reason, Completed: round.Completion != nil, Conflicted: round.Conflicted(),
			Overtaken: round.Overtaken(),
		})
	}
	return rounds
}

// currentRound returns the item that now stands for id, or "" if that is the item itself.
func currentRound(v *engine.View, id string) (string, error) {
	current, _, err := board.Current(v.Peek, id)
	if current == id {
		return "", err
	}
	return current, err
}

// threadEntries is [board.View.Entries] over several rounds.
func threadEntries(v *engine.View, t thread, offset, limit int) (page []lease.Entry, total int, _ error) {
	for _, round := range t {
		files, err := v.EntryFiles(round.ID())
		if err != nil {
			return nil, 0, err
		}
		if limit == 0 || len(page) < limit {
			entries, _, err := v.Entries(round.ID(), max(0, offset-total), max(0, limit-len(page)))
			if err != nil {
				return nil, 0, err
			}
			page = append(page, entries...)
		}
		total += len(files)
	}
	return page, total, nil
}

// answers returns what people have answered, newest first, however many notes came later.
func answers(v *engine.View, t thread) ([]lease.Entry, error) {
	return entriesNamed(v, t, answerPrefix)
}

// entriesNamed returns the entries whose IDs have a prefix, newest first. It reads no others.
func entriesNamed(v *engine.View, t thread, prefix string) (entries []lease.Entry, _ error) {
	for _, round := range t {
		files, err := v.EntryFiles(round.ID())
		if err != nil {
			return nil, err
		}
		for _, file := range slices.Backward(files) {
			if !strings.Contains(file.Name, "."+prefix) {
				continue
			}
			var stored board.EntryFile
			if _, err := v.Load(file.Name, &stored); err != nil {
				return nil, err
			}
			if strings.HasPrefix(stored.Entry.ID, prefix) {
				entries = append(entries, stored.Entry)
			}
		}
	}
	return entries, nil
}

// upstreamDecisions returns the decisions that stand on the items which this one comes directly after.
func upstreamDecisions(v *engine.View, item *lease.Item) (decisions []lease.Entry, _ error) {
	for _, id := range item.After[:min(len(item.After), upstreamSearched)] {
		_, upstream, err := board.Current(v.Peek, id)
		if err != nil {
			return nil, err
		}
		if upstream == nil {
			continue
		}
		rounds, err := threadTo(v, upstream)
		if err != nil {
			return nil, err
		}
		notes, _, err := threadEntries(v, rounds, 0, notesSearched)
		if err != nil {
			return nil, err
		}
		past := rounds.past()
		for _, note := range notes {
			stands := note.Kind == "decision" && note.Status != lease.EntrySuperseded && note.Status != "rejected"
			if stands && !slices.ContainsFunc(past, func(r PastRound) bool { return r.Explains(note) }) {
				decisions = append(decisions, note)
			}
		}
	}
	return decisions, nil
}

// addThread gives a shown item what its earlier rounds and its upstream items have to say.
func addThread(v *engine.View, shown *ShowResult, item *lease.Item) error {
	rounds, err := threadTo(v, item)
	if err != nil {
		return err
	}
	entries, total, err := threadEntries(v, rounds, 0, notesShown)
	if err != nil {
		return err
	}
	shown.Entries, shown.EntriesTotal, shown.Earlier = engine.OrEmpty(entries), total, rounds.past()
	if shown.Answers, err = answers(v, rounds); err != nil {
		return err
	}
	if shown.Told, err = told(v, rounds); err != nil {
		return err
	}
	if shown.UpstreamDecisions, err = upstreamDecisions(v, item); err != nil {
		return err
	}
	shown.CurrentRound, err = currentRound(v, item.ID())
	return err
}
