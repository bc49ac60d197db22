package land

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"acop/internal/set"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
)

// merge applies the units one on top of the other, with a step for each. landed holds the items that are under from.
func (p *pass) merge(ctx context.Context, t *target, from step, units []*unit, landed set.Set[string]) (steps []step, err error) {
	landed = maps.Clone(landed)
	for _, u := range units {
		s := step{unit: u, head: from.head, tree: from.tree, fault: u.fault}
		s.held = slices.ContainsFunc(u.needs, func(id string) bool { return !landed[id] })
		if s.lands() && u.change != nil && u.landedIn == "" {
			p.Progress("merging " + text.Line(u.id))
			if err := p.apply(ctx, t, &s); err != nil {
				return nil, err
			}
		}
		s.note(landed)
		steps, from = append(steps, s), s
	}
	return steps, nil
}

// apply moves a step up by its unit's own change, or gives it a fault.
func (p *pass) apply(ctx context.Context, t *target, s *step) error {
	u := s.unit
	merged, err := p.merger.Apply(ctx, u.change.Base, u.change.Commit, s.tree)
	switch {
	case err != nil:
		return err
	case len(merged.Conflicts) > 0:
		s.fault = fmt.Sprintf("it conflicts with %s in: %s", t.name, text.Shorten(strings.Join(merged.Conflicts, ", "), 2000))
		return nil
	case merged.Tree == s.tree:
		return nil
	}
	// Settings that cannot be read would stop every later landing, with the one that repairs them.
	if u.change.Omitted > 0 || slices.ContainsFunc(u.change.Paths(), settings.MayBeSettings) {
		if _, err := p.soundSettings(ctx, merged.Tree); err != nil && lease.AsError(err).Code != lease.CodeInternal {
			s.fault = "it leaves settings that cannot be read: " + err.Error()
			return nil
		}
	}
	s.head, err = p.record(ctx, t.settings.Land.Method, u, s.head, merged.Tree)
	s.tree = merged.Tree
	return err
}

// record writes the history that leads from head to the tree. The method never changes the tree.
func (p *pass) record(ctx context.Context, method string, u *unit, head, tree string) (side string, err error) {
	switch method {
	case settings.MethodRebase:
		return p.rebase(ctx, u, head, tree)
	case settings.MethodMerge:
		// The worker's own commits would bring all that is under them, rejected or not.
		if side = u.change.Commit; u.foreign || u.change.Base == "" || (len(u.below) > 0 && !p.repo.IsAncestor(ctx, u.change.Base, head)) {
			if side, err = p.rebase(ctx, u, head, tree); err != nil {
				return "", err
			}
		}
		return p.write(ctx, commit{message: u.message("Merge " + text.Line(u.id) + ": " + text.Line(u.title))}, tree, head, side)
	}
	return p.write(ctx, u.squashed(), tree, head)
}

// rebase copies each commit. Where that does not lead cleanly to the tree, as with merges among them, it squashes.
func (p *pass) rebase(ctx context.Context, u *unit, head, tree string) (string, error) {
	tip, at := head, head
	for _, c := range slices.Backward(u.commits) {
		if len(c.parents) != 1 {
			return p.write(ctx, u.squashed(), tree, head)
		}
		merged, err := p.merger.Apply(ctx, c.parents[0], c.id, at)
		if err != nil {
			return "", err
		}
		if len(merged.Conflicts) > 0 {
			return p.write(ctx, u.squashed(), tree, head)
		}
		c.message, at = u.message(c.message), merged.Tree
		if tip, err = p.write(ctx, c, at, tip); err != nil {
			return "", err
		}
	}
	if at != tree {
		return p.write(ctx, u.squashed(), tree, head)
	}
	return tip, nil
}
