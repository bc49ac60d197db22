package deliver

import (
	"context"
	"fmt"
	"slices"

	"acop/internal/board"
	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/lease"
)

// upstream is a consumed item with code that a unit is built on.
type upstream struct {
	unit *unit
	item *lease.Item
	// declared says that the board has the dependency, and not only the commits.
	declared bool
	// below says that the unit's base has commits of the item which the branch lacks.
	below bool
}

// findNeeds looks at what an item comes after, and at what its commits are built on.
// It returns what of that has landed, though perhaps on another branch.
func (p *pass) findNeeds(ctx context.Context, v *engine.View, u *unit) ([]upstream, error) {
	implied, err := board.Implied(v.Find, u.item)
	if err != nil {
		return nil, err
	}
	declared, err := currentIDs(v, slices.Concat(u.item.After, implied, u.needs))
	if err != nil {
		return nil, err
	}
	completed, named, err := itemsOf(v, u.below)
	if err != nil {
		return nil, err
	}
	below, err := currentIDs(v, slices.Concat(completed, named))
	if err != nil {
		return nil, err
	}
	if named, err = p.heldBelow(ctx, v, u, named, slices.Concat(declared, completed)); err != nil {
		return nil, err
	}
	for _, id := range completed {
		item, err := v.Get(id)
		if err != nil {
			return nil, err
		}
		if changeOf(item) != nil {
			named = append(named, id)
		}
	}
	ids, err := currentIDs(v, slices.Concat(declared, named))
	if err != nil {
		return nil, err
	}
	slices.Sort(ids)

	var landed []upstream
	u.needs = nil
	for _, id := range ids {
		item, err := v.Find(id)
		switch {
		case err != nil:
			return nil, err
		case item == nil || item.Imported || item.Status() == lease.Cancelled || slices.Contains(u.ids(), id):
		case item.Status() == lease.Accepted:
			u.needs = append(u.needs, id)
		case item.Status() != lease.Consumed:
			u.waits = fmt.Sprintf("it is built on %s, which is %s", id, item.Status())
		case u.hasCodeToLand() && changeOf(item) != nil && item.LandedIn != "":
			landed = append(landed, upstream{u, item, slices.Contains(declared, id), slices.Contains(below, id)})
		}
	}
	return landed, nil
}

// heldBelow returns those of the items that trailers name whose code a unit's base has. known need no search.
func (p *pass) heldBelow(
	ctx context.Context,
	v *engine.View,
	u *unit,
	named, known []string,
) (held []string, err error) {
	if named, err = currentIDs(v, named); err != nil {
		return nil, err
	}
	for _, id := range named {
		item, err := v.Find(id)
		if err != nil {
			return nil, err
		}
		if item == nil || changeOf(item) == nil || slices.Contains(known, id) || slices.Contains(u.ids(), id) {
			continue
		}
		if item.Status() != lease.Consumed {
			found, err := checkout.Find(ctx, p.repo, p.merger, changeOf(item), u.change.Base)
			if err != nil {
				return nil, err
			}
			if found.State == checkout.Absent {
				continue
			}
		}
		held = append(held, id)
	}
	return held, nil
}

// holdForOtherBranches makes a unit wait whose upstream work landed on another branch than this one.
func (p *pass) holdForOtherBranches(ctx context.Context, t *target, landed []upstream) error {
	var commits []string
	for _, up := range landed {
		commits = append(commits, up.item.LandedIn)
	}
	here, err := p.inHistory(ctx, t.tip, commits...)
	if err != nil {
		return err
	}
	for _, up := range landed {
		if here[up.item.LandedIn] {
			continue
		}
		missing, err := p.isMissing(ctx, t, up)
		if err != nil {
			return err
		}
		if missing {
			up.unit.waits = fmt.Sprintf("it is built on %s, which landed on another branch; merge that into %s",
				up.item.ID(), t.name)
		}
	}
	return nil
}

// isMissing judges upstream work whose landing is not in the branch's history.
func (p *pass) isMissing(ctx context.Context, t *target, up upstream) (bool, error) {
	// Both targets count, since --into can take a named item away from its own.
	ownTarget := t.branches.Target(&up.unit.item.WorkItem, p.Into)
	onlyOrders := t.branches.OnlyOrders(up.item, t.name, p.Into) && t.branches.OnlyOrders(up.item, ownTarget, p.Into)
	if onlyOrders && !up.below {
		return false, nil
	}
	state, err := p.findLanded(ctx, up.item, t.tip)
	switch {
	case err != nil || state == checkout.Present || state == checkout.Reverted:
		return false, err
	case state == checkout.Unknown && len(up.unit.below) == 0:
		return false, nil // Work that starts from the branch itself is held up only by what is sure to be missing.
	case up.declared && !onlyOrders:
		return true, nil
	}
	// An integration branch need not keep up with unrelated work on the main one.
	onMain, err := p.inHistory(ctx, t.main, up.item.LandedIn)
	return !onMain[up.item.LandedIn], err
}

// findLanded looks for a consumed item on a branch. A host that squashes a whole branch leaves no commit with just
// this item's content, so where content cannot tell, a trailer does. Nothing is consumed on that answer.
func (p *pass) findLanded(ctx context.Context, item *lease.Item, tip string) (checkout.State, error) {
	found, err := checkout.Find(ctx, p.repo, p.merger, changeOf(item), tip)
	if err != nil || found.State != checkout.Unknown {
		return found.State, err
	}
	commits, err := p.repo.Mentioning(ctx, tip, checkout.TrailerFor(item.ID()))
	if slices.ContainsFunc(commits, func(c git.Commit) bool {
		return slices.Contains(checkout.ItemsNamed(c.Message), item.ID())
	}) {
		return checkout.Present, err
	}
	return checkout.Unknown, err
}
