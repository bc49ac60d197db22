package plan

import (
	"fmt"
	"slices"
	"strings"

	"acop/internal/text"
	"acop/lease"
)

// every in place of a task answers all that is in doubt.
const every = "all"

// Choices are a person's answers where an import cannot tell. A task is named by the ID that the file gives it.
type Choices struct {
	// Same has entries of the form TASK=ITEM, and New names tasks.
	Same, New []string
}

func (c Choices) allSame() bool { return slices.Contains(c.Same, every) }

func (c Choices) allNew() bool { return slices.Contains(c.New, every) }

// doubt is a task that may or may not stand for an item.
type doubt struct {
	task *Pairing
	item *Known
}

// choose applies the answers about single tasks.
func (m *matcher) choose() error {
	if m.allSame() && m.allNew() {
		return lease.Errorf(lease.CodeUsage, "--same all and --new all contradict each other").Hint("give one of them")
	}
	if len(m.Same)+len(m.New) == 0 {
		return nil
	}
	byID := make(map[string]*Pairing, len(m.tasks))
	for _, p := range m.tasks {
		byID[p.draft.WorkItem.ID] = p
	}
	for i, answer := range slices.Concat(m.Same, m.New) {
		id, itemID := answer, answer
		if before, after, found := strings.Cut(answer, "="); found && byID[answer] == nil {
			id, itemID = before, after
		}
		switch p, item := byID[id], m.board.byID[itemID]; {
		case answer == every:
		case p == nil || p.chosen:
			return lease.Errorf(lease.CodeUsage, "%q is no task of the file, or is chosen twice", id).
				Hint("name each task once, as the refusal does")
		case i < len(m.Same) && (item == nil || !p.take(item)):
			return lease.Errorf(lease.CodeUsage, "%q is no item on the board, or is chosen twice", itemID).
				Hint("write --same TASK=ITEM, as the refusal does")
		default:
			p.chosen = true
		}
	}
	return nil
}

func (m *matcher) doubt(p *Pairing, item *Known) {
	if p.Item != nil && m.allNew() {
		p.drop()
	}
	if !m.allNew() {
		p.take(item)
	}
	if !m.allNew() && !m.allSame() {
		m.doubts = append(m.doubts, doubt{p, item})
	}
	p.chosen = true
}

func (m *matcher) refuseDoubts() error {
	const shown = 5
	if len(m.doubts) == 0 {
		return nil
	}
	var lines []string
	for _, d := range m.doubts[:min(len(m.doubts), shown)] {
		line := d.task.describe() + " is " + d.item.describe()
		if d.task.hasTitleOf(d.item) && !d.task.saysTheSame(d.item) {
			line += " with other text below the title"
		}
		lines = append(lines, line)
	}
	first := m.doubts[0]
	id, more := first.task.draft.WorkItem.ID, ""
	if len(m.doubts) > 1 {
		more = fmt.Sprintf("; repeat the flag for each of the %d, or give it the value all", len(m.doubts))
	}
	refusal := lease.Errorf(lease.CodeNotActionable, "%s: cannot tell whether %s", m.file(),
		strings.Join(lines, "; nor whether "))
	refusal.Details.File, refusal.Details.Line = first.task.draft.File, first.task.draft.Line
	return refusal.About(first.item.Live).Hint("if it is: acop import %s --same %s; if it is new work: --new %s%s",
		text.ShellWord(m.file()), text.ShellWord(id+"="+first.item.ID), text.ShellWord(id), more)
}

func (m *matcher) refusePlan(why string, args ...any) error {
	return lease.Errorf(lease.CodeNotActionable, "%s: cannot tell whether this plan was imported before: %s",
		m.file(), fmt.Sprintf(why, args...)).
		Hint("if it was: acop import %s --same all; if it is new work: --new all", text.ShellWord(m.file()))
}

// file is the plan as the user named it.
func (m *matcher) file() string {
	if m.Name == Piped || m.Format == "backlog" || len(m.tasks) == 0 {
		return m.Name
	}
	return m.tasks[0].draft.File
}

func (p *Pairing) describe() string {
	return fmt.Sprintf("the task %s (%q)", p.draft.WorkItem.ID, text.Shorten(p.Task.Title, 100))
}

func (k *Known) describe() string {
	from := ""
	if k.Task.Plan != "" && k.Task.Plan != Piped {
		from = ", from " + k.Task.Plan
	}
	return fmt.Sprintf("the item %s (%q, %s%s)", k.Live, text.Shorten(k.Task.Title, 100), k.Status, from)
}
