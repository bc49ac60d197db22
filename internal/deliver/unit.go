package deliver

import (
	"context"
	"fmt"
	"slices"

	"acop/internal/checkout"
	"acop/internal/git"
	"acop/internal/set"
	"acop/lease"
)

// unit is an accepted item, and the accepted items that are part of its change. They land as one.
type unit struct {
	id   string
	item *lease.Item
	// change is nil for an item with no code.
	change *lease.Change
	// commits are the change's, newest first, and below those that it is built on and the branch lacks.
	commits, below []git.Commit
	// onBranch says whether the branch has the change already.
	onBranch checkout.Presence

	parts []string
	// needs lists accepted items that must land first.
	needs []string
	// apart lists accepted items whose commits it holds without their change. The gate judges those in another push.
	apart []string
	// reworked says that its commits may hold versions which a review rejected.
	reworked bool
	// foreign says that its commits belong to, or name, items that do not land with it.
	foreign bool

	// fault is why it must be returned, and waits why it cannot land yet. stuck says that it waits for a person.
	fault, waits string
	stuck        bool
}

func (u *unit) ids() []string { return append(slices.Clip(u.parts), u.id) }

// hasCodeToLand is false for an item with no code, and for one that the branch has.
func (u *unit) hasCodeToLand() bool { return u.change != nil && u.onBranch.State != checkout.Present }

// loadUnits makes a unit of each item, with all that git knows of it.
func (p *pass) loadUnits(ctx context.Context, t *target, items []*lease.Item) ([]*unit, error) {
	var units []*unit
	var heads []string
	for _, item := range items {
		u := &unit{id: item.ID(), item: item, change: changeOf(item)}
		units = append(units, u)
		if u.change != nil {
			heads = append(heads, u.change.Commit)
		}
	}
	unlanded, err := p.repo.Beyond(ctx, t.tip, heads)
	if err != nil {
		return nil, err
	}
	graph := newGraph(unlanded)
	for _, u := range units {
		if u.change == nil {
			continue
		}
		if err := p.loadCommits(ctx, u, graph); err != nil {
			return nil, err
		}
		if err := p.checkRecord(ctx, u); err != nil {
			return nil, err
		}
		if u.onBranch, err = checkout.Find(ctx, p.repo, p.merger, u.change, t.tip); err != nil {
			return nil, err
		}
	}
	return units, p.findSquashedStacks(ctx, t, units)
}

// findSquashedStacks finds the units that came onto the branch in one commit with work that edits their lines.
// No commit has such a change by itself, so the search is for the two together.
func (p *pass) findSquashedStacks(ctx context.Context, t *target, units []*unit) error {
	for _, lower := range units {
		if lower.change == nil || lower.change.Base == "" || lower.onBranch.State != checkout.Unknown {
			continue
		}
		isLower := func(c git.Commit) bool { return c.ID == lower.change.Commit }
		for _, upper := range units {
			if upper.fault != "" || !slices.ContainsFunc(upper.below, isLower) {
				continue
			}
			found, err := p.findBetween(ctx, lower.change.Base, upper.change.Commit, t.tip)
			if err != nil {
				return err
			}
			if found.State == checkout.Present {
				lower.onBranch, upper.onBranch = found, found
			}
		}
	}
	return nil
}

// findBetween looks for the difference of two commits in the history of tip. An empty one proves nothing.
func (p *pass) findBetween(ctx context.Context, base, commit, tip string) (checkout.Presence, error) {
	files, err := p.repo.Diff(ctx, base, commit, false)
	if err != nil || len(files) == 0 {
		return checkout.Presence{State: checkout.Unknown}, err
	}
	return checkout.Find(ctx, p.repo, p.merger, &lease.Change{Base: base, Commit: commit, Files: files}, tip)
}

func (p *pass) loadCommits(ctx context.Context, u *unit, unlanded graph) (err error) {
	u.below = unlanded.history(u.change.Base, nil)
	known := set.By(u.below, func(c git.Commit) string { return c.ID })
	known.Add(u.change.Base)
	u.commits = unlanded.history(u.change.Commit, known)

	// The graph stops at the branch, which may have some of the change's own commits.
	whole := len(u.commits) > 0
	for _, c := range slices.Backward(u.commits) {
		whole = whole && !slices.ContainsFunc(c.Parents, func(parent string) bool { return !known[parent] })
		known.Add(c.ID)
	}
	if !whole {
		u.foreign = true
		u.commits, err = p.repo.Beyond(ctx, u.change.Base, []string{u.change.Commit})
	}
	return err
}

// checkRecord holds the stored list of files against the commit, unless the reviewer has done that.
func (p *pass) checkRecord(ctx context.Context, u *unit) error {
	if accepted := u.item.Acceptance; accepted != nil && accepted.Digest == checkout.Digest(u.change.Files) {
		return nil
	}
	differs, err := checkout.Contradicts(ctx, p.repo, u.change)
	if differs {
		u.fault = fmt.Sprintf("the files recorded for it are not what commit %.12s changes", u.change.Commit)
	}
	return err
}

// graph is some commits, children before their parents.
type graph struct {
	commits []git.Commit
	place   map[string]int
}

func newGraph(commits []git.Commit) graph {
	g := graph{commits: commits, place: map[string]int{}}
	for at, c := range commits {
		g.place[c.ID] = at
	}
	return g
}

// history returns the graph's commits that head reaches without passing a stop, newest first.
func (g graph) history(head string, stops set.Set[string]) []git.Commit {
	var places []int
	seen := set.Set[string]{}
	for next := []string{head}; len(next) > 0; next = next[1:] {
		at, listed := g.place[next[0]]
		if listed && !stops[next[0]] && seen.Add(next[0]) {
			places = append(places, at)
			next = append(next, g.commits[at].Parents...)
		}
	}
	slices.Sort(places)
	var commits []git.Commit
	for _, at := range places {
		commits = append(commits, g.commits[at])
	}
	return commits
}

// inHistory returns those of the commits that tip has in its history. It takes two processes at most.
func (p *pass) inHistory(ctx context.Context, tip string, commits ...string) (set.Set[string], error) {
	if !slices.ContainsFunc(commits, func(id string) bool { return id != tip }) {
		return set.Of(commits), nil
	}
	trees, err := p.merger.Trees(ctx, commits...)
	if err != nil {
		return nil, err
	}
	var here []string
	for i, id := range commits {
		if trees[i] != "" {
			here = append(here, id)
		}
	}
	beyond, err := p.repo.Beyond(ctx, tip, here)
	if err != nil {
		return nil, err
	}
	found := set.Of(here)
	for _, c := range beyond {
		delete(found, c.ID)
	}
	return found, nil
}
