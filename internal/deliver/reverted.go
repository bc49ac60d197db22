package deliver

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"acop/internal/board"
	"acop/internal/checkout"
	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
)

// holdForReverts leaves to a person the units that come after reverted work. One that a person has named goes on.
func (p *pass) holdForReverts(ctx context.Context, t *target, units []*unit) error {
	foundations, landed := map[string]board.Foundation{}, map[string]*lease.Item{}
	known := map[string]board.Revert{}
	_, err := engine.ReadCached(ctx, p.board, func(v *engine.View) (_ *engine.Reply, err error) {
		for _, u := range units {
			if foundations[u.id], err = board.FoundationOf(v.Find, u.item); err != nil {
				return nil, err
			}
			for _, item := range foundations[u.id].Landed {
				landed[item.ID()] = item
			}
			for _, revert := range foundations[u.id].Reverts {
				known[revert.Of] = revert
			}
		}
		return &engine.Reply{}, nil
	})
	if err != nil {
		return err
	}
	reverts, err := checkout.FindReverts(ctx, p.repo, p.merger,
		slices.Collect(maps.Values(landed)), slices.Collect(maps.Values(known)), t.tip)
	for _, u := range units {
		switch upstream := reverts.Under(foundations[u.id]); {
		case upstream == "" || !u.hasCodeToLand():
		case slices.Contains(p.IDs, u.id):
			p.result.warn(u.id + " comes after " + upstream)
		default:
			u.waits = fmt.Sprintf("it comes after %s; restore that work, or to land without it: acop land %s",
				upstream, text.ShellWord(u.id))
			u.stuck = true
		}
	}
	return err
}

// Reverted returns those of the items that have landed, and have been reverted on their branch since.
func (l Lander) Reverted(ctx context.Context, into string, ids []string) (reverted []Setback, err error) {
	p := l.newPass(Request{Into: into})
	defer p.merger.Close()
	items, err := p.landedEarlier(ctx, ids)
	if err != nil || len(items) == 0 {
		return nil, err
	}
	branches, err := p.readBranches(ctx)
	if err != nil {
		return nil, err
	}
	byBranch := map[string][]*lease.Item{}
	for _, item := range items {
		name := branches.Target(&item.WorkItem, into)
		if branches.Tips[name] == "" {
			name = p.usualBranch(branches)
		}
		byBranch[name] = append(byBranch[name], item)
	}
	for _, name := range slices.Sorted(maps.Keys(byBranch)) {
		tip := branches.Tips[name]
		if tip == "" {
			continue
		}
		if _, err := publish.Fetch(
			ctx,
			p.board,
			p.repo,
			publish.Work{Commit: tip, Ref: "refs/heads/" + name},
		); err != nil {
			return nil, err
		}
		known, err := p.landedReverts(ctx, byBranch[name])
		if err != nil {
			return nil, err
		}
		reverts, err := checkout.FindReverts(ctx, p.repo, p.merger, byBranch[name], known, tip)
		if err != nil {
			return nil, err
		}
		for _, id := range slices.Sorted(maps.Keys(reverts)) {
			reverted = append(reverted, Setback{ID: id, Stuck: true, Reason: fmt.Sprintf(
				"landed, and %s it on %s; restore it, or take it out of the plan",
				reverts[id],
				name,
			)})
		}
	}
	return reverted, nil
}

// landedReverts returns the items that have taken back some of these. Until one lands, the branch still has the work.
func (p *pass) landedReverts(ctx context.Context, landed []*lease.Item) (reverts []board.Revert, err error) {
	_, err = engine.ReadCached(ctx, p.board, func(v *engine.View) (_ *engine.Reply, err error) {
		reverts, err = board.RevertsAmong(v.Find, landed)
		return &engine.Reply{}, err
	})
	return slices.DeleteFunc(reverts, func(r board.Revert) bool { return r.Item.Status() != lease.Consumed }), err
}
