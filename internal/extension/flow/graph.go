package flow

import (
	"cmp"
	"slices"
	"strings"

	"acop/internal/text"
	"acop/lease"
)

// The kinds of unit.
const (
	KindStage = "stage"
	KindLane  = "lane"
	KindGate  = "gate"
)

// unit is a stage, a lane or a gate, with its references resolved.
type unit struct {
	id, kind, title, owner string
	gate                   *Gate
	stage                  *unit
	members                []*unit
	// inside says that it waits for its stage's release. A gate that releases its own stage does not.
	inside bool
	// upstream is all that its edges and conditions make it wait for.
	upstream []*unit
	checks   []*check
	// recorded is the last word of the document's acceptance records.
	recorded Record
}

// check is one policy that must hold before a unit is released or, for a gate, passes.
type check struct {
	// id is the name under which an approval of it is kept.
	id       string
	policy   Policy
	upstream []*unit
}

// releaseSuffix tells the approval of a release from that of an empty lane or stage.
const releaseSuffix = "/release"

type graph struct {
	units []*unit
	byID  map[string]*unit
	// targets leads from a condition's ID to its unit.
	targets map[string]*unit
	// problem is the first dangling reference or repeated ID.
	problem error
}

func compile(d *Definition) (*graph, error) {
	g := &graph{byID: map[string]*unit{}, targets: map[string]*unit{}}
	g.addUnits(d)
	g.addEdges(d)
	g.addRecords(d)
	if g.problem != nil {
		return nil, g.problem
	}
	g.placeGates()
	for _, u := range g.units {
		u.completeChecks(cmp.Or(d.Header.DefaultPolicy, upstreamAccepted))
	}
	return g, g.checkAcyclic()
}

func (g *graph) claimID(field, id string) {
	if g.problem == nil {
		g.problem = lease.CheckID(field, id)
	}
	if g.problem == nil && (g.byID[id] != nil || g.targets[id] != nil) {
		g.problem = lease.Invalid(field,
			"%s is defined twice; stages, lanes, gates and conditions share one set of IDs", id)
	}
}

// find returns a stand-in for a dangling reference, so that compiling can go on to its end.
func (g *graph) find(field, id, kind string) *unit {
	u := g.byID[id]
	if u == nil || (kind != "" && u.kind != kind) {
		if g.problem == nil {
			g.problem = lease.Invalid(field, "%s is not a %s of this flow", id, cmp.Or(kind, "stage, lane or gate"))
		}
		return &unit{}
	}
	return u
}

func (g *graph) addUnits(d *Definition) {
	add := func(list string, i int, u *unit, stageID string) {
		g.claimID(at(list, i, u.kind+"_id"), u.id)
		if stageID != "" || u.kind == KindLane {
			u.stage = g.find(at(list, i, "stage_id"), stageID, KindStage)
			u.stage.members, u.owner = append(u.stage.members, u), cmp.Or(u.owner, u.stage.owner)
		}
		u.owner = cmp.Or(u.owner, OwnerRoles()[0])
		g.units, g.byID[u.id] = append(g.units, u), u
	}
	for i, s := range d.Stages {
		add("stages", i, &unit{id: s.ID, kind: KindStage, title: s.Title, owner: s.Owner}, "")
	}
	for i, l := range d.Lanes {
		add("lanes", i, &unit{id: l.ID, kind: KindLane, title: l.Title, owner: l.Owner, inside: true}, l.StageID)
	}
	for i, gate := range d.Gates {
		add("gates", i, &unit{id: gate.ID, kind: KindGate, title: gate.Title, owner: gate.Owner, gate: &gate},
			gate.StageID)
	}
}

func (g *graph) addEdges(d *Definition) {
	for i, e := range d.Edges {
		from := g.find(at("flow_edges", i, "from_id"), e.From, "")
		g.find(at("flow_edges", i, "to_id"), e.To, "").waitFor(from)
	}
	for i, c := range d.Conditions {
		field := func(name string) string { return at("release_conditions", i, name) }
		g.claimID(field("condition_id"), c.ID)
		target, condition := g.find(field("target_id"), c.TargetID, ""), &check{id: c.ID, policy: c.Policy}
		require := func(kind string, ids []string) {
			for _, id := range ids {
				from := g.find(field("required_"+kind+"_ids"), id, kind)
				if target.kind == KindLane && from == target.stage {
					target.upstream = append(target.upstream, from) // To be refused as the cycle that it is.
				}
				condition.upstream = append(condition.upstream, target.waitFor(from)...)
			}
		}
		require(KindGate, c.Gates)
		require(KindLane, c.Lanes)
		require(KindStage, c.Stages)
		target.checks, g.targets[c.ID] = append(target.checks, condition), target
	}
}

// waitFor returns what it adds. A stage that leads to its own gate stands for its
// lanes there, and one that leads to its own lane says nothing new.
func (u *unit) waitFor(from *unit) (added []*unit) {
	switch {
	case from != u.stage:
		added = []*unit{from}
	case u.kind == KindGate:
		added = from.lanes()
	}
	for _, upstream := range added {
		if !slices.Contains(u.upstream, upstream) {
			u.upstream = append(u.upstream, upstream)
		}
	}
	return added
}

func (u *unit) lanes() []*unit {
	return slices.DeleteFunc(slices.Clone(u.members), func(m *unit) bool { return m.kind != KindLane })
}

func (g *graph) addRecords(d *Definition) {
	for i, r := range d.Records {
		switch field := at("acceptance_records", i, "target_id"); {
		case r.TargetKind == "work_item" || r.TargetKind == "custom" || r.TargetID == d.Header.ID ||
			g.targets[r.TargetID] != nil:
		default:
			if u := g.find(field, r.TargetID, r.TargetKind); !r.At.Before(u.recorded.At) {
				u.recorded = r
			}
		}
	}
}

// placeGates works out what a gate's stage means for it. One that no edge feeds
// checks the stage's lanes or, failing those, whatever led to the stage.
func (g *graph) placeGates() {
	gates := slices.DeleteFunc(slices.Clone(g.units), func(u *unit) bool {
		return u.kind != KindGate || u.stage == nil
	})
	for _, gate := range gates {
		gate.inside = !(moment{gate.stage, false}).follows(moment{gate, true})
	}
	for _, gate := range gates {
		for _, candidates := range [][]*unit{gate.stage.lanes(), slices.Clone(gate.stage.upstream)} {
			if len(gate.upstream) == 0 {
				gate.upstream = slices.DeleteFunc(candidates, func(u *unit) bool {
					return moment{u, true}.follows(moment{gate, true})
				})
			}
		}
	}
}

// completeChecks adds the check that a unit has by itself, beside its conditions.
func (u *unit) completeChecks(byDefault Policy) {
	for _, condition := range u.checks {
		if len(condition.upstream) == 0 {
			condition.upstream = u.upstream
		}
	}
	own := &check{id: u.id + releaseSuffix, policy: upstreamAccepted, upstream: u.upstream}
	switch {
	case u.kind == KindGate:
		own.id, own.policy = u.id, u.gate.Policy
	case len(u.upstream) == 0:
		return
	case len(u.checks) == 0 && !slices.ContainsFunc(u.upstream, func(from *unit) bool { return from.kind == KindGate }):
		own.policy = byDefault
	}
	u.checks = slices.Insert(u.checks, 0, own)
}

// moment is a unit's release, or its end.
type moment struct {
	*unit
	end bool
}

func (m moment) needs() (earlier []moment) {
	before := m.upstream
	if m.end {
		earlier, before = []moment{{m.unit, false}}, m.members
	} else if m.inside {
		earlier = []moment{{m.stage, false}}
	}
	for _, u := range before {
		earlier = append(earlier, moment{u, true})
	}
	return earlier
}

func (m moment) follows(target moment) bool { return m.past()[target] }

// past is the moment, and all that must come before it.
func (m moment) past() map[moment]bool {
	seen := map[moment]bool{m: true}
	for queue := []moment{m}; len(queue) > 0; queue = queue[1:] {
		for _, earlier := range queue[0].needs() {
			if !seen[earlier] {
				seen[earlier], queue = true, append(queue, earlier)
			}
		}
	}
	return seen
}

func (g *graph) checkAcyclic() error {
	cleared := map[moment]bool{}
	var trail []moment
	var visit func(m moment) error
	visit = func(m moment) error {
		if start := slices.Index(trail, m); start >= 0 {
			return cycle(append(trail[start:], m))
		}
		trail = append(trail, m)
		for _, earlier := range m.needs() {
			if !cleared[earlier] {
				if err := visit(earlier); err != nil {
					return err
				}
			}
		}
		trail, cleared[m] = trail[:len(trail)-1], true
		return nil
	}
	for _, u := range g.units {
		if err := visit(moment{u, true}); err != nil {
			return err
		}
	}
	return nil
}

func cycle(trail []moment) error {
	var ids []string
	for _, m := range slices.Backward(trail) {
		ids = append(ids, m.id)
	}
	ids = slices.Compact(ids)
	if len(ids) == 1 {
		ids = append(ids, ids[0])
	}
	err := lease.Errorf(lease.CodeCycle, "these parts of the flow would wait for each other: %s",
		text.Shorten(strings.Join(ids, " -> "), 1000))
	err.Details.Field = "flow_edges"
	return err.Hint("remove one of their edges or conditions")
}
