package land

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/work/code"
	"acop/lease"
)

// unit is an accepted item, and the accepted items that are part of its change. They land as one.
type unit struct {
	id, title string
	// change is nil for an item with no code.
	change *lease.Change
	// commits are the change's, newest first, and below what it is built on that the branch lacks.
	commits, below []commit
	parts          []string
	// needs lists accepted items that must land first.
	needs []string
	// landedIn is set if the branch has the change already.
	landedIn string
	// foreign says that its commits name items that do not land with it.
	foreign bool
	// fault is why it must be returned, and waits why it cannot land yet.
	fault, waits string
}

func (u *unit) ids() []string { return append(slices.Clip(u.parts), u.id) }

func changeOf(item *lease.Item) *lease.Change {
	if item.Completion == nil || item.Completion.Change == nil || len(item.Completion.Change.Files) == 0 {
		return nil
	}
	return item.Completion.Change
}

func (p *pass) wait(id string, stuck bool, format string, args ...any) {
	p.result.Waiting = append(p.result.Waiting, Setback{ID: id, Reason: fmt.Sprintf(format, args...), Stuck: stuck})
}

// accepted returns the items to land, oldest acceptance first, and all accepted work.
// The first round refuses a named item that is not accepted.
func (p *pass) accepted(ctx context.Context, first bool) (asked []*lease.Item, all map[string]*engine.Traced, err error) {
	var ids []string
	err = p.read(ctx, first, func(v *engine.View) (*engine.Reply, error) {
		if err := v.NeedFormat2("landing"); err != nil {
			return nil, err
		}
		for _, named := range p.IDs {
			if _, err := v.Get(named); err != nil {
				return nil, err
			}
			id, item, err := board.Current(v.Find, named)
			if err != nil {
				return nil, err
			}
			if ids = append(ids, id); first && item != nil && !item.Status().Delivered() {
				return nil, item.Refuse("landed")
			}
		}
		return &engine.Reply{}, v.Authorize(engine.Land.Name)
	})
	if err != nil {
		return nil, nil, err
	}
	traced, err := engine.Trace.Call(ctx, p.board, engine.TraceRequest{Accepted: true, Cached: true})
	if err == nil {
		// Only an item that is asked for by name comes with what stands against it.
		traced, err = engine.Trace.Call(ctx, p.board, engine.TraceRequest{IDs: slices.Collect(maps.Keys(traced.Items)), Cached: true})
	}
	if err != nil {
		return nil, nil, err
	}
	maps.DeleteFunc(traced.Items, func(_ string, t *engine.Traced) bool { return t.Item.Imported || t.Item.Status() != lease.Accepted })
	for id, t := range traced.Items {
		if len(ids) == 0 || slices.Contains(ids, id) {
			asked = append(asked, t.Item)
		}
	}
	slices.SortFunc(asked, func(a, b *lease.Item) int {
		return cmp.Or(a.Acceptance.At.Compare(b.Acceptance.At), cmp.Compare(a.ID(), b.ID()))
	})
	return asked, traced.Items, nil
}

// queue returns what can land on a branch, each unit after those that it needs. The rest is noted as waiting.
func (p *pass) queue(ctx context.Context, t *target, items []*lease.Item, accepted map[string]*engine.Traced) (_ []*unit, err error) {
	units, ends := make([]*unit, len(items)), []string{}
	for i, item := range items {
		u := &unit{id: item.ID(), title: item.WorkItem.Title, change: changeOf(item)}
		if units[i] = u; u.change == nil {
			continue
		}
		ends = append(ends, u.change.Base, u.change.Commit)
		if u.commits, err = p.log(ctx, u.change.Commit, u.change.Base); err != nil {
			return nil, err
		}
		if u.below, err = p.log(ctx, u.change.Base, t.tip); err != nil {
			return nil, err
		}
		if item.Acceptance.Digest != code.Digest(u.change.Files) && p.repo.Contradicts(ctx, u.change) {
			u.fault = fmt.Sprintf("the files recorded for it are not what commit %.12s changes", u.change.Commit)
		}
	}
	if _, err := p.merger.Trees(ctx, ends...); err != nil {
		return nil, err
	}
	if err := p.found(ctx, t, units); err != nil {
		return nil, err
	}
	_, err = engine.ReadCached(ctx, p.board, func(v *engine.View) (*engine.Reply, error) {
		for i, u := range units {
			if err := u.findParts(v, accepted); err != nil {
				return nil, err
			}
			if err := p.findNeeds(ctx, v, t, u, items[i]); err != nil {
				return nil, err
			}
		}
		return &engine.Reply{}, nil
	})
	if err != nil {
		return nil, err
	}
	return p.order(units), nil
}

// owners returns the items that were completed, with code, at any of the commits.
func owners(v *engine.View, commits []commit) (items []*lease.Item, err error) {
	for _, c := range commits {
		ids, err := v.CompletedAt(c.id)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			if item, err := v.Get(id); err != nil {
				return nil, err
			} else if changeOf(item) != nil {
				items = append(items, item)
			}
		}
	}
	return items, nil
}

// findParts looks for other items inside the change. Each must be accepted too.
func (u *unit) findParts(v *engine.View, accepted map[string]*engine.Traced) error {
	if u.change == nil {
		return nil
	}
	inside, err := owners(v, u.commits)
	if err != nil {
		return err
	}
	for _, id := range u.change.Includes {
		if item, err := v.Find(id); err != nil {
			return err
		} else if item != nil && changeOf(item) != nil {
			inside = append(inside, item)
		}
	}
	own := func(ancestor, of string) bool {
		return of == u.change.Commit && slices.ContainsFunc(u.commits, func(c commit) bool { return c.id == ancestor })
	}
	for _, item := range inside {
		id, current, err := board.Current(v.Find, item.ID())
		switch {
		case err != nil:
			return err
		case id == u.id || slices.Contains(u.parts, id) || u.landedIn != "" && accepted[id] == nil:
		case current == nil || current.Status() == lease.Cancelled || changeOf(current) == nil ||
			!code.PartOf(id, changeOf(current), u.change, own):
			u.fault = fmt.Sprintf("its change contains that of %s, which is %s", item.ID(), item.Status())
		case current.Status() == lease.Consumed:
		case accepted[id] == nil || len(accepted[id].Unmet) > 0:
			u.waits = fmt.Sprintf("its change contains that of %s, which is %s and cannot land yet", id, current.Status())
		default:
			u.parts, u.needs = append(u.parts, id), append(u.needs, current.After...)
		}
	}
	for _, c := range u.commits {
		for _, named := range c.items() {
			id, _, err := board.Current(v.Find, named)
			if err != nil {
				return err
			}
			u.foreign = u.foreign || !slices.Contains(u.ids(), id)
		}
	}
	return nil
}

// findNeeds looks at what the item comes after, and at what its commits are built on.
func (p *pass) findNeeds(ctx context.Context, v *engine.View, t *target, u *unit, item *lease.Item) error {
	under, err := owners(v, u.below)
	if err != nil {
		return err
	}
	implied, err := board.Implied(v.Find, item)
	if err != nil {
		return err
	}
	after := slices.Concat(item.After, implied, u.needs)
	names := slices.Clone(after)
	for _, lower := range under {
		names = append(names, lower.ID())
	}
	for _, c := range u.below {
		names = append(names, c.items()...)
	}
	u.needs = nil
	for named := range set.Of(names) {
		id, upstream, err := board.Current(v.Find, named)
		switch {
		case err != nil:
			return err
		case upstream == nil || upstream.Imported || upstream.Status() == lease.Cancelled || slices.Contains(u.ids(), id):
		case upstream.Status() == lease.Accepted:
			u.needs = append(u.needs, id)
		case upstream.Status() != lease.Consumed:
			u.waits = fmt.Sprintf("it is built on %s, which is %s", id, upstream.Status())
		case u.change == nil || u.landedIn != "" || p.has(ctx, t, upstream):
		// Work that starts from the branch itself is held up only by what is sure to be missing there.
		case len(u.below) == 0 && !p.neverHad(ctx, t, upstream):
		// An integration branch need not keep up with unrelated work on the main one.
		case slices.Contains(after, named) || !p.repo.IsAncestor(ctx, upstream.LandedIn, t.main):
			u.waits = fmt.Sprintf("it is built on %s, which landed on another branch; merge that into %s", id, t.name)
		}
	}
	slices.Sort(u.needs)
	return nil
}

func (p *pass) order(units []*unit) (queue []*unit) {
	by := map[string]*unit{}
	for _, u := range units {
		by[u.id] = u
	}
	// The largest change takes its parts along. Should it be returned, they land by themselves.
	largest, taken := slices.Clone(units), set.Set[string]{}
	slices.SortStableFunc(largest, func(a, b *unit) int { return len(b.parts) - len(a.parts) })
	for _, u := range largest {
		blocked := slices.ContainsFunc(u.needs, func(id string) bool { return by[id] == nil })
		if u.waits == "" && u.fault == "" && !blocked && !slices.ContainsFunc(u.ids(), func(id string) bool { return taken[id] }) {
			for _, id := range u.ids() {
				by[id], taken[id] = u, true
			}
		} else if u.waits == "" && u.fault == "" && !blocked && !taken[u.id] {
			u.waits = "it shares part of its change with an item that lands first"
		}
	}
	seen, placed := set.Set[string]{}, set.Set[string]{}
	var place func(u *unit) bool
	place = func(u *unit) bool {
		if !seen.Add(u.id) {
			return placed[u.id]
		}
		for _, id := range u.needs {
			if u.waits == "" && (by[id] == nil || !place(by[id])) {
				u.waits = fmt.Sprintf("it is built on %s, which has not landed", id)
			}
		}
		if u.waits != "" {
			p.wait(u.id, false, "%s", u.waits)
			return false
		}
		queue = append(queue, u)
		return placed.Add(u.id)
	}
	for _, u := range units {
		place(by[u.id])
	}
	return queue
}

// read shows look the owner's state, or at the start of an informed pass the last one seen.
func (p *pass) read(ctx context.Context, first bool, look func(*engine.View) (*engine.Reply, error)) error {
	if !first || !p.Informed {
		_, err := engine.ReadFresh(ctx, p.board, look)
		return err
	}
	tree, _, err := p.board.Store().LastSeen()
	if err != nil {
		return engine.Explain(err)
	}
	_, err = engine.AnswerAt(ctx, p.board, tree, look)
	return err
}
