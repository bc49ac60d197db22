package plan

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
	"gopkg.in/yaml.v3"

	"acop/internal/lazy"
	"acop/lease"
)

// GoalLabel starts the label that acop plan gives to each item of a goal.
const GoalLabel = "goal-"

var plannedHead = lazy.Regexp(`(?m)^(?:goal|x-revises): .*\n(?:(?:  .*)?\n)*`)

// NameOf returns the [Source.Name] of the plan at an absolute path.
func NameOf(path string) string { return norm.NFC.String(inRepository(path)) }

// readPlanned takes what acop plan writes above the items: the goal, and the plan that this one revises.
func (s *Source) readPlanned(data []byte, drafts []lease.Draft) {
	isGoal := func(label string) bool { return strings.HasPrefix(label, GoalLabel) }
	if !slices.ContainsFunc(drafts, func(d lease.Draft) bool { return slices.ContainsFunc(d.Labels, isGoal) }) {
		return
	}
	var head struct {
		Goal    string `yaml:"goal"`
		Revises string `yaml:"x-revises"`
	}
	if yaml.Unmarshal(bytes.Join(plannedHead().FindAll(data, 2), nil), &head) == nil && head.Goal != "" {
		s.Planned, s.Heading, s.Revises = true, head.Goal, head.Revises
	}
}

// takeOver makes the work of the revised plan this plan's. A revision names each item that it keeps by its ID.
func (m *matcher) takeOver() error {
	if m.First && len(m.own) > 0 {
		return lease.Errorf(lease.CodeNotActionable, "another run has just put its plan for this goal on the board").
			Hint("the same command carries on with that one")
	}
	if m.Revises == "" {
		return nil
	}
	revised := func(k *Known) bool { return k != nil && k.Task.Plan == m.Revises }
	for _, p := range m.tasks {
		item := m.board.byID[p.draft.WorkItem.ID]
		if !revised(item) || (m.Revises == m.Name && p.hasKeyOf(item)) {
			continue
		}
		// Work that is done must not pass for other work.
		if (p.hasTitleOf(item) || !item.done()) && p.take(item) {
			p.chosen, m.tookOver = true, true
		}
	}
	if m.tookOver {
		others := filter(m.board.work, func(k *Known) bool { return revised(k) && !slices.Contains(m.own, k) })
		m.own = append(m.own, others...)
	}
	return nil
}

// ofOtherGoal reports whether an item was planned for something else, however alike the titles are.
func (m *matcher) ofOtherGoal(item *Known) bool {
	return m.Planned && (!item.Remembered || m.otherHeading(item))
}
