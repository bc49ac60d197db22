package deliver

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
	"acop/verbs"
)

// acceptedWork is the accepted items of the board, at one moment.
type acceptedWork struct {
	all map[string]*verbs.Traced
	// asked are those that the request covers, in the order of landing.
	asked []*lease.Item
}

// changeOf returns an item's change, or nil if it has no code.
func changeOf(item *lease.Item) *lease.Change {
	if item.Completion == nil || item.Completion.Change == nil || len(item.Completion.Change.Files) == 0 {
		return nil
	}
	return item.Completion.Change
}

// readAccepted reads the board. The first read of a pass refuses a named item that is not accepted.
func (p *pass) readAccepted(ctx context.Context, first bool) (*acceptedWork, error) {
	wanted := set.Set[string]{}
	err := p.readBoard(ctx, first, func(v *engine.View) (*engine.Reply, error) {
		if err := v.CheckUpgraded(); err != nil {
			return nil, err
		}
		for _, named := range slices.Concat(p.IDs, p.Only) {
			if _, err := v.Get(named); err != nil {
				return nil, err
			}
			id, item, err := board.Current(v.Find, named)
			if err != nil {
				return nil, err
			}
			if first && item != nil && !item.Status().Delivered() && slices.Contains(p.IDs, named) {
				return nil, item.Refuse("landed")
			}
			wanted.Add(id)
			if slices.Contains(p.IDs, named) {
				p.named = appendNew(p.named, id)
			}
		}
		return &engine.Reply{}, v.Authorize(verbs.Land.Name)
	})
	if err != nil {
		return nil, err
	}
	listed, err := verbs.Trace.Call(ctx, p.board, verbs.TraceRequest{Accepted: true, Cached: true})
	if err != nil {
		return nil, err
	}
	// Only an item that is asked for by name comes with what stands against it.
	ids := slices.Collect(maps.Keys(listed.Items))
	traced, err := verbs.Trace.Call(ctx, p.board, verbs.TraceRequest{IDs: ids, Cached: true})
	if err != nil {
		return nil, err
	}

	work := &acceptedWork{all: map[string]*verbs.Traced{}}
	for id, t := range traced.Items {
		if t.Item.Imported || t.Item.Status() != lease.Accepted {
			continue
		}
		work.all[id] = t
		if len(wanted) == 0 || wanted[id] {
			work.asked = append(work.asked, t.Item)
		}
	}
	slices.SortFunc(work.asked, func(a, b *lease.Item) int {
		return cmp.Or(a.Acceptance.At.Compare(b.Acceptance.At), cmp.Compare(a.ID(), b.ID()))
	})
	return work, p.inLandingOrder(ctx, work.asked)
}

// readBoard shows look the owner's state, or at the start of an informed pass the last one seen.
func (p *pass) readBoard(ctx context.Context, first bool, look func(*engine.View) (*engine.Reply, error)) error {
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

// anyWithdrawn asks the owner whether any of the items may no longer land.
func (p *pass) anyWithdrawn(ctx context.Context, ids []string) (bool, error) {
	traced, err := verbs.Trace.Call(ctx, p.board, verbs.TraceRequest{IDs: ids})
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(ids, func(id string) bool {
		t := traced.Items[id]
		return t == nil || t.Item.Status() != lease.Accepted || len(t.Unmet) > 0 || t.Pause != nil
	}), nil
}
