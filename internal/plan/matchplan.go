package plan

import (
	"strings"

	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// findOwn gathers the work of this plan: what was imported from its file, under this name or an earlier one.
func (m *matcher) findOwn() error {
	if m.Tracker {
		return nil
	}
	groups := map[group][]*Known{}
	var order []group
	known := false
	for _, k := range m.board.work {
		if !k.Remembered && k.Task.Plan == "" {
			k.Task.Key = strings.TrimPrefix(k.Task.Key, m.Prefix)
		}
		switch g := k.group(); {
		case k.Task.Plan == m.Name, !k.Remembered && m.Prefix != "" && strings.HasPrefix(k.ID, m.Prefix):
			m.own, known = append(m.own, k), known || k.Remembered
		case m.ofOtherGoal(k):
		case k.Task.Left || k.Task.Plan == Piped && m.Prefix == "":
		default:
			if groups[g] == nil {
				order = append(order, g)
			}
			groups[g] = append(groups[g], k)
		}
	}
	if m.Partial() || len(groups) == 0 {
		return nil
	}
	titles, byKey := set.Set[string]{}, map[string]*Pairing{}
	for _, p := range m.tasks {
		titles[text.PlainTitle(p.Task.Title)], byKey[p.Task.Key] = p.Task.Title != "", p
	}
	for _, g := range order {
		shared := filter(groups[g], func(k *Known) bool {
			p := byKey[k.Task.Key]
			return titles[text.PlainTitle(k.Task.Title)] ||
				p != nil && p.hasKeyOf(k) && p.Task.Title != "" && alike(p.Task.Title, k.Task.Title)
		})
		same, err := m.isEarlierName(g, groups[g], shared, known, titles)
		if err != nil {
			return err
		}
		if same {
			m.own = append(m.own, groups[g]...)
			m.own = append(m.own, filter(m.board.work, func(k *Known) bool { return k.Task.Left && k.group() == g })...)
		}
	}
	return nil
}

// isEarlierName decides whether a group of items is this plan's. The file has a task like each of shared.
func (m *matcher) isEarlierName(g group, items, shared []*Known, known bool, titles set.Set[string]) (bool, error) {
	if 2*len(shared) < min(len(items), len(m.tasks)) || len(shared) == 0 {
		return false, nil
	}
	if g.plan == "" {
		// Nothing says where these came from. An import gave them their IDs, so those must fit the file too.
		imported := filter(shared, func(k *Known) bool {
			return titles[text.PlainTitle(k.Task.Title)] && m.gaveID(k)
		})
		return 2*len(imported) >= len(items), nil
	}
	if known && items[0].Remembered {
		return false, nil
	}
	exists, looked := m.Exists[g.plan]
	if !looked && g.plan != Piped {
		return false, m.askAbout(g.plan)
	}
	if kept, read := m.Shares[g.plan]; read && len(kept) == 0 {
		// Its file has none of these tasks now, so they have moved one by one.
		return false, nil
	}
	most, retitled := 2*len(shared) > max(len(items), len(m.tasks)), m.otherHeading(items[0])
	exact := filter(shared, func(k *Known) bool { return titles[text.PlainTitle(k.Task.Title)] })
	whole := len(shared) == min(len(items), len(m.tasks))
	switch {
	case exists && (known || retitled || 2*len(exact) <= max(len(items), len(m.tasks)) || m.allNamed()):
		return false, nil
	case !exists && !retitled && (most || whole && len(shared) > 1):
		return true, nil
	case m.allSame() || m.allNew():
		return m.allSame(), nil
	}
	return false, m.refusePlan("it has tasks of %s, such as %s", g.plan, shared[0].describe())
}

// gaveID reports whether an import of a file like this one can have named the item.
func (m *matcher) gaveID(k *Known) bool {
	if m.ids == nil {
		m.ids = set.By(m.tasks, func(p *Pairing) string { return p.draft.WorkItem.ID })
	}
	return m.ids[k.ID]
}

func (m *matcher) allNamed() bool {
	return len(filter(m.tasks, func(p *Pairing) bool { return !p.named })) == 0
}

const otherPlanField = "plan.exists"

// askAbout is the refusal that [Asks] reads.
func (m *matcher) askAbout(others ...string) error {
	refusal := lease.AsError(m.refusePlan("it may have tasks of %s", others[0]))
	refusal.Details.Field, refusal.Details.Overlap = otherPlanField, strings.Join(others, "\n")
	return refusal
}

// Asks returns the other plans whose files a refused import has to [Source.Look] for.
func Asks(err error) []string {
	if err == nil || lease.AsError(err).Details.Field != otherPlanField {
		return nil
	}
	return strings.Split(lease.AsError(err).Details.Overlap, "\n")
}
