package flow

import (
	"cmp"
	"slices"
	"time"

	"acop/lease"
)

// World is the rest of the board.
type World struct {
	// Lacking returns those of the requirements that are not loaded. With none given, it names "any" if none is.
	Lacking func(requirements []string) ([]string, error)
	Item    func(id string) (*lease.Item, error)
	// Wrote reports whether an item is the agent's own work.
	Wrote func(agent string, item *lease.Item) (bool, error)
	// Unmet returns those of the requirements, or with none of all, that apply to the item and
	// are not met. until is the end of the first exception that meets one, if any does.
	Unmet func(item *lease.Item, requirements []string) (unmet []string, until time.Time, err error)
}

// Evaluation is a flow at one instant. It works out only what it is asked, and once.
type Evaluation struct {
	*Flow
	world World
	items map[string]*lease.Item
	waits map[moment][]wait
	// approved has the approvals that were found to count.
	approved map[*unit][]Approval
	until    time.Time
	// err is the first failure to read the world. It voids every answer.
	err error
}

// wait is one reason why a moment has not come.
type wait struct {
	// on is the unit that must end first. Without one, what is missing is said in words.
	on      *unit
	missing string
	// approval is set if that is an owner's word, and work is what it would be about.
	approval string
	work     []*lease.Item
}

// Evaluate returns the flow as it stands in a world.
func (f *Flow) Evaluate(world World) *Evaluation {
	return &Evaluation{
		Flow: f, world: world, items: map[string]*lease.Item{}, waits: map[moment][]wait{},
		approved: map[*unit][]Approval{},
	}
}

// A lane names no more reasons than this, since each of its items repeats them.
const blockersKept = 8

// Decide returns which lanes are closed, and why.
func (e *Evaluation) Decide() (Outcome, error) {
	closed := map[string][]lease.Blocker{}
	for _, u := range e.graph.units {
		if u.kind != KindLane {
			continue
		}
		for _, w := range e.before(moment{u, false}) {
			if blocker := e.blocker(w); !slices.Contains(closed[u.id], blocker) && len(closed[u.id]) < blockersKept {
				closed[u.id] = append(closed[u.id], blocker)
			}
		}
	}
	return Outcome{closed, e.until}, e.err
}

func (e *Evaluation) blocker(w wait) lease.Blocker {
	blocker := lease.Blocker{Code: lease.BlockerAcceptance, Severity: "medium", Summary: "waits for " + w.String()}
	if w.on == nil {
		return blocker
	}
	if w.on.kind == KindGate {
		blocker.Code = lease.BlockerGate
		return blocker
	}
	if w.on.kind == KindStage {
		blocker.Code = lease.BlockerStage
	}
	if gates := e.gatesBefore(moment{w.on, true}); len(gates) > 0 {
		blocker.Summary += ", behind gate " + gates[0].id
	}
	return blocker
}

func (w wait) String() string {
	if w.on != nil {
		return w.on.kind + " " + w.on.id
	}
	return w.missing
}

// gatesBefore returns the nearest gates that hold a moment up.
func (e *Evaluation) gatesBefore(m moment) (gates []*unit) {
	seen := map[*unit]bool{}
	for queue := []moment{m}; len(queue) > 0; queue = queue[1:] {
		for _, w := range e.before(queue[0]) {
			switch {
			case w.on == nil || seen[w.on]:
			case w.on.kind == KindGate:
				gates = append(gates, w.on)
			default:
				queue = append(queue, moment{w.on, true})
			}
			seen[w.on] = true
		}
	}
	return gates
}

// before returns what a moment still waits for. None means that it has come.
func (e *Evaluation) before(m moment) (waits []wait) {
	if known, ok := e.waits[m]; ok {
		return known
	}
	defer func() { e.waits[m] = waits }()
	if m.end {
		waits = e.before(moment{m.unit, false})
		if len(waits) > 0 || m.kind == KindGate {
			return waits
		}
		return e.unfinished(m.unit)
	}
	if m.inside {
		waits = slices.Clone(e.before(moment{m.stage, false}))
	}
	waits = append(waits, e.unended(m.upstream)...)
	if len(waits) > 0 {
		return waits
	}
	for _, c := range m.checks {
		waits = append(waits, e.unsatisfied(m.unit, c)...)
	}
	return waits
}

func (e *Evaluation) unended(units []*unit) (waits []wait) {
	for _, u := range units {
		if len(e.before(moment{u, true})) > 0 {
			waits = append(waits, wait{on: u})
		}
	}
	return waits
}

// unfinished is what a released lane or stage waits for. With nothing in it, nothing is established.
func (e *Evaluation) unfinished(u *unit) []wait {
	if slices.ContainsFunc(u.members, func(m *unit) bool { return m.inside }) {
		return e.unended(u.members)
	}
	empty := true
	for _, id := range e.Work[u.id] {
		if item := e.item(id); item != nil && !item.Status().Delivered() {
			return []wait{{missing: "the acceptance of its work"}}
		} else if item != nil {
			empty = false
		}
	}
	if !empty || u.recorded.Status == "accepted" || u.recorded.Status == "released" {
		return nil
	}
	return e.unapproved(u, u.id, nil, ", as it has no work")
}

// item returns nil for work that no longer counts.
func (e *Evaluation) item(id string) *lease.Item {
	item, known := e.items[id]
	if !known {
		var err error
		item, err = e.world.Item(id)
		if item == nil {
			e.fail(err)
			e.fail(lease.Errorf(lease.CodeDamaged, "the flow %s lists %s, which is not on the board", e.ID(), id).
				Hint("acop recover"))
		} else if item.Status() == lease.Cancelled || item.Status() == lease.Superseded {
			item = nil
		}
		e.items[id] = item
	}
	return item
}

// workOf returns the items of lanes and stages, and those behind gates, by ID.
func (e *Evaluation) workOf(units ...*unit) (work []*lease.Item) {
	seen := map[*unit]bool{}
	for units = slices.Clone(units); len(units) > 0; units = units[1:] {
		u := units[0]
		if seen[u] {
			continue
		}
		seen[u], units = true, append(units, u.lanes()...)
		if u.kind == KindGate {
			units = append(units, u.upstream...)
		}
		for _, id := range e.Work[u.id] {
			if item := e.item(id); item != nil {
				work = append(work, item)
			}
		}
	}
	slices.SortFunc(work, func(a, b *lease.Item) int { return cmp.Compare(a.ID(), b.ID()) })
	return work
}

// fail keeps the first error of an evaluation.
func (e *Evaluation) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}
