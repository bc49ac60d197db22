package land

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/work/code"
	"acop/lease"
)

// mostBranchesSearched bounds the fetches that are spent on naming the branch where an item landed.
const mostBranchesSearched = 20

// Elsewhere returns a warning for each of the items that has landed, and is not on the branch where a pass with into would put it.
func (l Lander) Elsewhere(ctx context.Context, into string, ids []string) []string {
	p := &pass{Lander: l, Request: Request{Into: into}, board: engine.Direct(l.Board)}
	if p.board == nil {
		return nil
	}
	p.repo = code.Repo{Repo: p.board.Repo()}
	p.merger = p.repo.Merger()
	defer p.merger.Close()
	return p.elsewhere(ctx, ids, nil)
}

// elsewhere passes over the items that have just landed.
func (p *pass) elsewhere(ctx context.Context, ids, justLanded []string) (warnings []string) {
	items, err := p.consumed(ctx, ids, set.Of(justLanded))
	if err == nil && len(items) > 0 {
		warnings, err = p.absent(ctx, items)
	}
	if err != nil {
		return []string{"cannot tell whether the work that landed earlier is on this branch: " + err.Error()}
	}
	return warnings
}

// consumed returns the latest rounds of the items, where they have landed with code.
func (p *pass) consumed(ctx context.Context, ids []string, skip set.Set[string]) (items []*lease.Item, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	_, err = engine.ReadCached(ctx, p.board, func(v *engine.View) (*engine.Reply, error) {
		items = nil
		for _, named := range ids {
			id, item, err := board.Current(v.Find, named)
			if err != nil {
				return nil, err
			}
			if item != nil && !skip[id] && item.LandedIn != "" && changeOf(item) != nil {
				items = append(items, item)
			}
		}
		return &engine.Reply{}, nil
	})
	return items, err
}

func (p *pass) absent(ctx context.Context, items []*lease.Item) (warnings []string, err error) {
	b, err := p.branches(ctx)
	if err != nil {
		return nil, err
	}
	searched := slices.DeleteFunc(slices.Sorted(maps.Keys(b.tips)), func(name string) bool { return strings.HasPrefix(name, "work/") })
	searched = searched[:min(len(searched), mostBranchesSearched)]
	histories := map[string]set.Set[string]{}
	// on reads a branch once, however many items there are.
	on := func(name string, item *lease.Item) bool {
		if tip := b.tips[name]; tip != "" && histories[name] == nil && err == nil {
			var listed string
			if _, err = publish.Fetch(ctx, p.board, p.repo.Repo, publish.Work{Commit: tip, Ref: "refs/heads/" + name}); err == nil {
				listed, err = p.repo.Git(ctx, "rev-list", tip, "--")
			}
			histories[name] = set.Of(strings.Fields(listed))
		}
		return histories[name][item.LandedIn]
	}
	for _, item := range items {
		name := p.targetOf(ctx, b, item)
		if on(name, item) || (b.tips[name] != "" && p.has(ctx, &target{tip: b.tips[name]}, item)) {
			continue
		}
		where := fmt.Sprintf("commit %.12s", item.LandedIn)
		if at := slices.IndexFunc(searched, func(other string) bool { return on(other, item) }); at >= 0 {
			where += " of " + searched[at]
		}
		warnings = append(warnings, fmt.Sprintf("%s is not on %s: it landed in %s; merge that into %s", item.ID(), name, where, name))
	}
	return warnings, err
}
