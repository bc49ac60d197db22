package deliver

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/checkout"
	"acop/internal/checkout/publish"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
)

// mostBranchesSearched bounds the fetches that are spent on naming the branch where an item landed.
const mostBranchesSearched = 20

// Elsewhere returns a warning for each of the items that has landed, and is not on the branch where a pass with into
// would put it.
func (l Lander) Elsewhere(ctx context.Context, into string, ids []string) []string {
	if engine.Direct(l.Board) == nil {
		return nil
	}
	p := l.newPass(Request{Into: into})
	defer p.merger.Close()
	return p.elsewhere(ctx, ids)
}

// Misplaced is [Lander.Elsewhere] for a caller whose success depends on the answer.
func (l Lander) Misplaced(ctx context.Context, into string, ids []string) ([]Setback, error) {
	p := l.newPass(Request{Into: into})
	defer p.merger.Close()
	return p.findElsewhere(ctx, ids)
}

func (p *pass) elsewhere(ctx context.Context, ids []string) (warnings []string) {
	misplaced, err := p.findElsewhere(ctx, ids)
	if err != nil {
		return []string{"cannot tell whether the work that landed earlier is on this branch: " + err.Error()}
	}
	for _, item := range misplaced {
		warnings = append(warnings, item.ID+" "+item.Reason)
	}
	return warnings
}

func (p *pass) findElsewhere(ctx context.Context, ids []string) (misplaced []Setback, err error) {
	items, err := p.landedEarlier(ctx, ids)
	if err != nil || len(items) == 0 {
		return nil, err
	}
	branches, err := p.readBranches(ctx)
	if err != nil {
		return nil, err
	}
	l := &landings{pass: p, branches: branches, byBranch: map[string]set.Set[string]{}}
	for _, item := range items {
		l.commits = append(l.commits, item.LandedIn)
	}
	for _, item := range items {
		reason, err := l.whyAbsent(ctx, item)
		if err != nil {
			return nil, err
		}
		if reason != "" {
			misplaced = append(misplaced, Setback{ID: item.ID(), Reason: reason, Stuck: true})
		}
	}
	return misplaced, nil
}

// landedEarlier returns the latest rounds of the items, where they landed with code before this pass.
func (p *pass) landedEarlier(ctx context.Context, ids []string) (items []*lease.Item, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	justLanded := set.Of(p.result.Landed)
	_, err = engine.ReadCached(ctx, p.board, func(v *engine.View) (*engine.Reply, error) {
		items = nil
		for _, named := range ids {
			id, item, err := board.Current(v.Find, named)
			if err != nil {
				return nil, err
			}
			if item != nil && !justLanded[id] && item.LandedIn != "" && changeOf(item) != nil {
				items = append(items, item)
			}
		}
		return &engine.Reply{}, nil
	})
	return items, err
}

// landings knows which branch has which of the commits in which some items landed. It reads a branch once.
type landings struct {
	*pass
	branches *checkout.Branches
	commits  []string
	byBranch map[string]set.Set[string]
}

func (l *landings) isOn(ctx context.Context, name string, item *lease.Item) (bool, error) {
	tip := l.branches.Tips[name]
	if tip != "" && l.byBranch[name] == nil {
		_, err := publish.Fetch(ctx, l.board, l.repo, publish.Work{Commit: tip, Ref: "refs/heads/" + name})
		if err != nil {
			return false, err
		}
		if l.byBranch[name], err = l.inHistory(ctx, tip, l.commits...); err != nil {
			return false, err
		}
	}
	return l.byBranch[name][item.LandedIn], nil
}

// whyAbsent is "" for an item that reached its branch.
func (l *landings) whyAbsent(ctx context.Context, item *lease.Item) (string, error) {
	// Where the item names a branch, that has to be here before targetOf can look at it.
	if _, err := l.isOn(ctx, l.branches.Target(&item.WorkItem, l.Into), item); err != nil {
		return "", err
	}
	name, err := l.targetOf(ctx, l.branches, item)
	if err != nil {
		return "", err
	}
	there, err := l.isOn(ctx, name, item)
	if there || err != nil {
		return "", err
	}
	if tip := l.branches.Tips[name]; tip != "" {
		state, err := l.findLanded(ctx, item, tip)
		if err != nil || state == checkout.Present || state == checkout.Reverted {
			return "", err
		}
	}
	where := fmt.Sprintf("commit %.12s", item.LandedIn)
	others := slices.Sorted(maps.Keys(l.branches.Tips))
	others = slices.DeleteFunc(others, func(name string) bool { return strings.HasPrefix(name, "work/") })
	for _, other := range others[:min(len(others), mostBranchesSearched)] {
		there, err := l.isOn(ctx, other, item)
		if err != nil {
			return "", err
		}
		if there {
			where += " of " + other
			break
		}
	}
	return fmt.Sprintf("is not on %s: it landed in %s; merge that into %s", name, where, name), nil
}
