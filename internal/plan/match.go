package plan

import (
	"cmp"
	"slices"
	"strings"

	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// Pairing is a task of the file, and the work on the board that it stands for.
type Pairing struct {
	Task lease.Task
	// Item is nil for a new task.
	Item *Known
	// ID is the item's, or the one that a new item is to get.
	ID string
	// Borrowed says that the item stays part of another plan.
	Borrowed bool

	draft *lease.Draft
	named bool
	// chosen says that a person has decided.
	chosen bool
}

// Matching is how a file fits the board.
type Matching struct {
	// Tasks has one entry for each draft.
	Tasks []*Pairing
	// Left is the work of the plan that the file no longer has.
	Left []*Known
}

// matcher applies the one rule of identity, which "Importing again" in docs/plans.md states.
type matcher struct {
	*Source
	Choices
	board *Board
	tasks []*Pairing
	// own is the work of this plan.
	own    []*Known
	doubts []doubt
	// tookOver says that the file has just replaced the plan that it revises.
	tookOver bool
	// ids has those that the file gives its tasks, once they are needed.
	ids set.Set[string]
}

// Match finds the item of each draft, or refuses where it cannot tell. It uses the board up.
func (s *Source) Match(drafts []lease.Draft, board *Board, choices Choices) (*Matching, error) {
	board.join()
	m := &matcher{Source: s, Choices: choices, board: board, tasks: make([]*Pairing, len(drafts))}
	for i := range drafts {
		task := s.taskOf(&drafts[i])
		m.tasks[i] = &Pairing{Task: task, draft: &drafts[i], named: s.names(&task)}
	}
	if err := m.choose(); err != nil {
		return nil, err
	}
	if err := m.findOwn(); err != nil {
		return nil, err
	}
	if err := m.takeOver(); err != nil {
		return nil, err
	}
	m.pair()
	if err := m.checkSamePlan(); err != nil {
		return nil, err
	}
	m.honourNewNames()
	m.checkRewordings()
	m.pairByID()
	if err := m.pairMoved(); err != nil {
		return nil, err
	}
	m.checkReplacements()
	if err := m.refuseDoubts(); err != nil {
		return nil, err
	}
	m.giveIDs()
	return &Matching{Tasks: m.tasks, Left: m.left()}, nil
}

func (p *Pairing) free() bool { return p.Item == nil && !p.chosen }

func (p *Pairing) open() bool { return !p.draft.WorkItem.Status.Finished() }

func (p *Pairing) hasKeyOf(item *Known) bool { return p.Task.Key != "" && p.Task.Key == item.Task.Key }

func (p *Pairing) take(item *Known) bool {
	if !p.free() || item.taken {
		return false
	}
	p.Item, item.taken = item, true
	return true
}

func (p *Pairing) drop() { p.Item.taken, p.Item = false, nil }

// hasTitleOf is also true if either has no title.
func (p *Pairing) hasTitleOf(item *Known) bool {
	was, is := item.Task.Title, p.Task.Title
	return was == is || was == "" || is == "" || text.PlainTitle(was) == text.PlainTitle(is)
}

func (p *Pairing) saysTheSame(item *Known) bool {
	was, is := item.Task.Text, p.Task.Text
	return p.hasTitleOf(item) && (was == is || was == "" || is == "")
}

// pair tries each step on every task before the next, so that a better match is never taken away.
func (m *matcher) pair() {
	if m.Tracker {
		return
	}
	m.pairBy(func(p *Pairing) bool { return p.named }, func(t *lease.Task) string { return t.Key })
	if m.Revises == "" && len(m.own) > 0 && len(filter(m.own, m.ofOtherGoal)) == len(m.own) {
		return
	}
	// Beside a name, a missing task of a partial input is another task, whatever its title.
	titled := func(p *Pairing) bool { return p.Task.Title != "" && (!p.named || !m.Partial()) }
	m.pairBy(titled, func(t *lease.Task) string { return t.Title + "\n" + t.Summary + "\n" + t.Key })
	m.pairBy(titled, func(t *lease.Task) string { return t.Title + "\n" + t.Summary })
	m.pairBy(titled, func(t *lease.Task) string { return text.PlainTitle(t.Title) + "\n" + t.Key })
	m.pairBy(titled, func(t *lease.Task) string { return text.PlainTitle(t.Title) })
	tasks := filter(m.tasks, func(p *Pairing) bool { return p.free() && titled(p) })
	if len(tasks) == 0 || m.Partial() && 2*len(tasks) > len(m.tasks) {
		return
	}
	pairAlike(tasks, filter(m.own, func(k *Known) bool { return !k.taken && !k.Task.Left }))
}

// pairBy pairs tasks with the items that have the same mark, those of the last import first.
func (m *matcher) pairBy(applies func(*Pairing) bool, mark func(*lease.Task) string) {
	marked := map[string][]*Known{}
	for _, left := range []bool{false, true} {
		for _, item := range m.own {
			// Under another heading, a task that had left belongs to an earlier use of the file.
			if !item.taken && item.Task.Left == left && (!left || !m.otherHeading(item)) {
				key := mark(&item.Task)
				marked[key] = append(marked[key], item)
			}
		}
	}
	for _, p := range m.tasks {
		if len(marked) == 0 || !p.free() || !applies(p) {
			continue
		}
		if key := mark(&p.Task); len(marked[key]) > 0 {
			p.take(marked[key][0])
			marked[key] = marked[key][1:]
		}
	}
}

func (m *matcher) otherHeading(item *Known) bool {
	return item.Remembered && text.PlainTitle(item.Task.Heading) != text.PlainTitle(m.Heading)
}

// checkSamePlan refuses a file that may have been used again for other work, whose tasks only look like the old ones.
func (m *matcher) checkSamePlan() error {
	last := filter(m.own, func(k *Known) bool { return !k.Task.Left })
	if m.Partial() || m.tookOver || len(last) == 0 {
		return nil
	}
	kept, known := 0, 0
	var hidden *Pairing
	for _, p := range m.tasks {
		if p.Item == nil ||
			!p.chosen && !p.hasTitleOf(p.Item) && (m.otherHeading(p.Item) || !alike(p.Task.Title, p.Item.Task.Title)) {
			continue
		}
		known++
		if !p.Item.Task.Left {
			kept++
		}
		if hidden == nil && !p.chosen && p.open() && p.Item.done() {
			hidden = p
		}
	}
	newHeading := m.otherHeading(last[0]) && m.Heading != "" && last[0].Task.Heading != ""
	mostlyNew := 2*known < len(m.tasks)
	switch {
	case m.allSame():
		return nil
	case newHeading && (mostlyNew || hidden != nil && 2*kept <= len(last)):
		if !m.allNew() {
			return m.refusePlan("its heading was %q and is %q, and its tasks are mostly new",
				last[0].Task.Heading, m.Heading)
		}
	case hidden != nil && 2*known <= len(m.tasks) && 2*kept <= len(last):
		if !m.allNew() {
			return m.refusePlan(
				"its tasks are mostly new, but %s reads like %s",
				hidden.describe(),
				hidden.Item.describe(),
			)
		}
	default:
		return nil
	}
	for _, p := range m.tasks {
		if p.Item != nil && !p.chosen {
			p.drop()
		}
		p.chosen = true
	}
	return nil
}

// honourNewNames gives a task whose name has changed an item of that name, by which people will look for it. The old
// item is held as any that has left, so this is only for work that has not begun.
func (m *matcher) honourNewNames() {
	for _, p := range m.tasks {
		item := p.Item
		if item == nil || p.chosen || m.Planned || !p.named || p.hasKeyOf(item) {
			continue
		}
		hadName := item.Remembered && m.names(&item.Task)
		if hadName && !item.begun && item.Status.Waiting() && m.board.byID[p.draft.WorkItem.ID] == nil {
			p.drop()
		}
	}
}

// checkRewordings keeps work that was done for some words from passing for other words.
func (m *matcher) checkRewordings() {
	for _, p := range m.tasks {
		item := p.Item
		if item == nil || p.chosen || p.saysTheSame(item) {
			continue
		}
		sure := p.named && p.hasKeyOf(item)
		switch {
		case m.Partial() && !sure && !p.hasTitleOf(item):
			m.doubt(p, item)
		case !p.open():
		case item.Status.Delivered(), item.done() && !sure:
			m.doubt(p, item)
		case item.Status.Terminal() && !sure && !p.hasTitleOf(item):
			p.drop()
		case item.begun && !p.hasKeyOf(item) && !p.hasTitleOf(item):
			m.doubt(p, item)
		}
	}
	// Other words under a number are another task. Where work has begun, that costs too much to assume.
	byKey := map[string]*Known{}
	for _, item := range m.own {
		if !m.Partial() && !item.Task.Left && (item.done() || item.begun && item.Status.Open()) {
			byKey[item.Task.Key] = item
		}
	}
	for _, p := range m.tasks {
		if item := byKey[p.Task.Key]; item != nil && !item.taken && p.free() && p.open() && p.hasKeyOf(item) {
			m.doubt(p, item)
		}
	}
}

// pairByID sees to the tasks whose ID is that of an item which is not known to be of this plan.
func (m *matcher) pairByID() {
	own, agreeing, differing := set.Of(m.own), 0, 0
	for _, p := range m.tasks {
		if item := m.board.byID[p.draft.WorkItem.ID]; item != nil && p.rewords(item) {
			agreeing++
		} else if item != nil {
			differing++
		}
	}
	for _, p := range m.tasks {
		id := p.draft.WorkItem.ID
		item := m.board.byID[id]
		if item == nil || item.taken || !p.free() || own[item] && !m.Partial() {
			continue
		}
		unowned := item.Task.Plan == "" || item.Task.Plan == Piped
		hides := p.open() && item.Status.Delivered()
		switch {
		case item.ID != id && !p.hasTitleOf(item):
			// A round's ID is not a plan's to take.
		case hides && p.named && !p.saysTheSame(item):
			m.doubt(p, item)
		case m.Tracker && (p.rewords(item) || agreeing >= differing || differing == 1 && item.Task.Plan == m.Name):
			p.take(item)
		case m.Tracker:
			m.doubt(p, item)
		case unowned && (p.named || p.saysTheSame(item)):
			p.take(item)
		case p.saysTheSame(item) && (m.Partial() || p.Task.Title == "" || p.named && !hides):
			p.take(item)
			p.Borrowed = !item.Task.Left
		case p.named || (unowned || m.Partial()) && p.Task.Key != "" && (!item.Remembered || p.rewords(item)):
			m.doubt(p, item)
		}
	}
}

func (p *Pairing) rewords(item *Known) bool {
	return p.hasTitleOf(item) || alike(p.Task.Title, item.Task.Title)
}

// suffixLength is that of the dash and the digest after an ID that was taken.
const suffixLength = 5

// stemOf returns as much of an ID as leaves room for a suffix.
func stemOf(id string) string {
	return strings.ToValidUTF8(id[:min(len(id), lease.MaxIDBytes-suffixLength)], "")
}

// giveIDs lets a new task keep its own ID if that is free.
func (m *matcher) giveIDs() {
	given := make(set.Set[string], len(m.tasks))
	for _, p := range m.tasks {
		if id := p.draft.WorkItem.ID; p.Item != nil {
			p.ID = p.Item.ID
		} else if m.board.byID[id] == nil {
			p.ID, given[id] = id, true
		}
	}
	for _, p := range m.tasks {
		for seed := p.Task.Title; p.ID == ""; seed += "." {
			id := stemOf(p.draft.WorkItem.ID) + "-" + text.Digest(seed, suffixLength-1)
			if m.board.byID[id] == nil && given.Add(id) {
				p.ID = id
			}
		}
	}
}

func (m *matcher) left() []*Known {
	if !m.Partial() {
		return filter(m.own, func(k *Known) bool { return !k.taken })
	}
	var left []*Known
	for _, id := range m.Deleted {
		if item := m.board.byID[id]; item != nil && item.ID == id && !item.taken {
			left = append(left, item)
		}
	}
	return left
}

// Rename returns the drafts with the IDs of their items, in references too. It leaves the given ones alone.
func (m *Matching) Rename(drafts []lease.Draft) []lease.Draft {
	ids := map[string]string{}
	for i, p := range m.Tasks {
		if given := drafts[i].WorkItem.ID; given != p.ID {
			ids[given] = p.ID
		}
	}
	drafts = slices.Clone(drafts)
	if len(ids) == 0 {
		return drafts
	}
	rename := func(id *string) { *id = cmp.Or(ids[*id], *id) }
	for i := range drafts {
		d := &drafts[i]
		d.After, d.Entries = slices.Clone(d.After), slices.Clone(d.Entries)
		rename(&d.WorkItem.ID)
		rename(&d.Parent)
		rename(&d.FoundIn)
		for j := range d.After {
			rename(&d.After[j])
		}
		for j := range d.Entries {
			rename(&d.Entries[j].WorkItemID)
		}
	}
	return drafts
}

func filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(member T) bool { return !keep(member) })
}
