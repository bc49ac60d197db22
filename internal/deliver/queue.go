package deliver

import (
	"context"
	"fmt"
	"slices"

	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
	"acop/verbs"
)

// chooseBatch returns what to try on a branch next, each unit after those that it needs. It notes what has to wait.
func (p *pass) chooseBatch(ctx context.Context, t *target, items []*lease.Item, work *acceptedWork) ([]*unit, error) {
	units, err := p.loadUnits(ctx, t, items)
	if err != nil {
		return nil, err
	}
	if err := p.relate(ctx, t, units, work); err != nil {
		return nil, err
	}
	if err := p.holdForReverts(ctx, t, units); err != nil {
		return nil, err
	}
	refused := p.refusalsOf(t)
	refused.hold(units)
	holdPaused(units, work)
	queue, waiting := order(units)
	p.result.Waiting = append(p.result.Waiting, waiting...)

	queue, err = refused.narrow(queue)
	if err != nil {
		p.result.Waiting = p.result.Waiting[:len(p.result.Waiting)-len(waiting)]
		return nil, err
	}
	if len(queue) == 0 {
		return nil, nil
	}
	if queue, err = p.unlessMisnamed(ctx, t, queue); err != nil {
		return nil, err
	}
	if p.Batch > 0 {
		queue = queue[:min(p.Batch, len(queue))]
	}
	return together(queue), nil
}

// holdPaused makes the units wait that are paused, or that would take a paused item's change along.
func holdPaused(units []*unit, work *acceptedWork) {
	for _, u := range units {
		for _, id := range u.ids() {
			traced := work.all[id]
			if traced == nil || traced.Pause == nil {
				continue
			}
			u.waits = traced.Pause.Reason(id) + ": " + traced.Pause.Remedy()
			if id != u.id {
				u.waits = "it includes " + id + ", which waits: " + u.waits
			}
		}
	}
}

// relate finds what the units contain, and what they are built on.
func (p *pass) relate(ctx context.Context, t *target, units []*unit, work *acceptedWork) error {
	var landed []upstream
	_, err := engine.ReadCached(ctx, p.board, func(v *engine.View) (*engine.Reply, error) {
		queue := verbs.NewQueue(v)
		for _, u := range units {
			if err := p.findParts(ctx, v, u, work); err != nil {
				return nil, err
			}
			if err := p.dropRevertedParts(ctx, t, u, work); err != nil {
				return nil, err
			}
			if err := p.holdForRejectedRounds(ctx, v, t, u); err != nil {
				return nil, err
			}
			more, err := p.findNeeds(ctx, v, u)
			if err != nil {
				return nil, err
			}
			landed = append(landed, more...)
			if err := p.holdForPlace(queue, u); err != nil {
				return nil, err
			}
		}
		return &engine.Reply{}, nil
	})
	if err != nil {
		return err
	}
	return p.holdForOtherBranches(ctx, t, landed)
}

// order puts each unit after those that it needs, and returns the rest as waiting.
func order(units []*unit) (queue []*unit, waiting []Setback) {
	carrier := assignParts(units)
	seen, placed := set.Set[string]{}, set.Set[string]{}
	var place func(u *unit) bool
	place = func(u *unit) bool {
		if !seen.Add(u.id) {
			return placed[u.id]
		}
		for _, id := range u.needs {
			if u.waits == "" && (carrier[id] == nil || !place(carrier[id])) {
				u.waits = fmt.Sprintf("it is built on %s, which has not landed", id)
			}
		}
		if u.waits != "" {
			waiting = append(waiting, Setback{ID: u.id, Reason: u.waits, Stuck: u.stuck})
			return false
		}
		queue = append(queue, u)
		placed.Add(u.id)
		return true
	}
	for _, u := range units {
		place(carrier[u.id])
	}
	return queue, waiting
}

// assignParts returns the unit with which each item lands. The largest change takes its parts along.
// Should it be returned, they land by themselves.
func assignParts(units []*unit) map[string]*unit {
	carrier := map[string]*unit{}
	for _, u := range units {
		carrier[u.id] = u
	}
	largestFirst := slices.Clone(units)
	slices.SortStableFunc(largestFirst, func(a, b *unit) int { return len(b.parts) - len(a.parts) })
	taken := set.Set[string]{}
	for _, u := range largestFirst {
		blocked := slices.ContainsFunc(u.needs, func(id string) bool { return carrier[id] == nil })
		switch {
		case u.waits != "" || u.fault != "" || blocked || taken[u.id]:
		case slices.ContainsFunc(u.parts, func(id string) bool { return taken[id] }):
			u.waits = "it shares part of its change with an item that lands first"
		default:
			for _, id := range u.ids() {
				carrier[id] = u
				taken.Add(id)
			}
		}
	}
	return carrier
}

// together returns the start of the queue, up to a unit that cannot share a push with an earlier one.
func together(queue []*unit) []*unit {
	included, excluded := set.Set[string]{}, set.Set[string]{}
	for at, u := range queue {
		if slices.ContainsFunc(u.apart, func(id string) bool { return included[id] }) ||
			slices.ContainsFunc(u.ids(), func(id string) bool { return excluded[id] }) {
			return queue[:at]
		}
		for _, id := range u.ids() {
			included.Add(id)
		}
		for _, id := range u.apart {
			excluded.Add(id)
		}
	}
	return queue
}
