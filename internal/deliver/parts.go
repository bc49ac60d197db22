package deliver

import (
	"context"
	"fmt"
	"slices"

	"acop/internal/board"
	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/set"
	"acop/lease"
)

// findParts looks for other items inside a unit's change. Commits, trailers and includes say where to look, and
// content decides. An item that is inside must be accepted too, and none of its rejected rounds may be.
func (p *pass) findParts(ctx context.Context, v *engine.View, u *unit, work *acceptedWork) error {
	if u.change == nil {
		return nil
	}
	completed, named, err := itemsOf(v, u.commits)
	if err != nil {
		return err
	}
	// The gate takes only these for parts, and would merge any other item by itself.
	claimed, err := currentIDs(v, slices.Concat(completed, u.change.Includes))
	if err != nil {
		return err
	}
	mentioned, err := currentIDs(v, named)
	if err != nil {
		return err
	}
	for _, id := range appendNew(claimed, append(mentioned, u.id)...) {
		current, err := v.Find(id)
		if err != nil {
			return err
		}
		if current != nil {
			if err := p.lookInside(ctx, v, u, current, slices.Contains(claimed, id), work); err != nil {
				return err
			}
		}
		u.foreign = u.foreign || !slices.Contains(u.ids(), id)
	}
	return nil
}

// lookInside settles what one item has to do with the unit. claimed says that more than a trailer connects them.
func (p *pass) lookInside(
	ctx context.Context, v *engine.View, u *unit, current *lease.Item, claimed bool, work *acceptedWork,
) error {
	id := current.ID()
	dropped, err := droppedRounds(v, current)
	if err != nil {
		return err
	}
	u.reworked = u.reworked || len(dropped) > 0
	if id == u.id || (!u.hasCodeToLand() && work.all[id] == nil) {
		return nil
	}
	live := changeOf(current) != nil && current.Status() != lease.Cancelled
	state := checkout.Absent
	if live && (len(dropped) > 0 || (claimed && current.Status() != lease.Consumed)) {
		if state, err = checkout.FindInside(ctx, p.repo, p.merger, changeOf(current), u.change); err != nil {
			return err
		}
	}
	for _, round := range dropped {
		var replacement *lease.Change
		if state == checkout.Present {
			replacement = changeOf(current)
		}
		brings, err := p.bringsDropped(ctx, u, changeOf(round), replacement)
		if err != nil {
			return err
		}
		if brings && u.hasCodeToLand() {
			u.fault = fmt.Sprintf("its change contains that of %s, which is %s", round.ID(), round.Status())
			return nil
		}
	}

	switch {
	case !live || !claimed || current.Status() == lease.Consumed:
	case state != checkout.Present:
		hasCommit := slices.ContainsFunc(u.commits, func(c git.Commit) bool { return c.ID == changeOf(current).Commit })
		if hasCommit || state != checkout.Absent {
			u.apart = append(u.apart, id)
		}
	case work.all[id] == nil || len(work.all[id].Unmet) > 0:
		u.waits = fmt.Sprintf("its change contains that of %s, which is %s and cannot land yet", id, current.Status())
	default:
		u.parts = append(u.parts, id)
		u.needs = append(u.needs, current.After...)
	}
	return nil
}

// dropRevertedParts leaves a part to land by itself if the branch has the unit, and has reverted that part since.
func (p *pass) dropRevertedParts(ctx context.Context, t *target, u *unit, work *acceptedWork) error {
	if u.hasCodeToLand() {
		return nil
	}
	var kept []string
	for _, id := range u.parts {
		found, err := checkout.Find(ctx, p.repo, p.merger, changeOf(work.all[id].Item), t.tip)
		if err != nil {
			return err
		}
		if found.State != checkout.Reverted {
			kept = append(kept, id)
		}
	}
	u.parts = kept
	return nil
}

// bringsDropped reports whether a unit holds code of a rejected or cancelled round. If the unit also holds the round
// that replaced it, only what the replacement took out or altered counts.
func (p *pass) bringsDropped(ctx context.Context, u *unit, dropped, replacement *lease.Change) (bool, error) {
	type version struct {
		path string
		id   lease.FileVersion
	}
	versions := func(change *lease.Change) set.Set[version] {
		return set.By(change.Files, func(file lease.FileChange) version { return version{file.Path, file.New} })
	}
	state, err := checkout.FindInside(ctx, p.repo, p.merger, dropped, u.change)
	if err != nil || state != checkout.Present || replacement == nil {
		return state == checkout.Present, err
	}
	brought, kept := versions(u.change), versions(replacement)
	for file := range versions(dropped) {
		if brought[file] && !kept[file] {
			return true, nil
		}
	}
	// A file that the unit edited further has no version in common with either round, so a merge has to tell.
	trees, err := p.merger.Trees(ctx, dropped.Base, dropped.Commit, replacement.Commit, u.change.Commit)
	if err != nil || slices.Contains(trees, "") {
		return false, err
	}
	inUnit, err := p.merger.Apply(ctx, trees[0], trees[1], trees[3])
	if err != nil || len(inUnit.Conflicts) > 0 || inUnit.Tree != trees[3] {
		return false, err
	}
	inReplacement, err := p.merger.Apply(ctx, trees[0], trees[1], trees[2])
	return err == nil && (len(inReplacement.Conflicts) > 0 || inReplacement.Tree != trees[2]), err
}

// droppedRounds returns the rounds of an item whose code was rejected or cancelled, newest first.
func droppedRounds(v *engine.View, current *lease.Item) ([]*lease.Item, error) {
	var dropped []*lease.Item
	seen := set.Set[string]{}
	for round := current; round != nil && seen.Add(round.ID()); {
		if changeOf(round) != nil && (round != current || round.Status() == lease.Cancelled) {
			dropped = append(dropped, round)
		}
		if round.Supersedes == "" {
			break
		}
		var err error
		if round, err = v.Find(round.Supersedes); err != nil {
			return nil, err
		}
	}
	return dropped, nil
}

// itemsOf returns the items that were completed at any of the commits, and those that their messages name.
func itemsOf(v *engine.View, commits []git.Commit) (completed, named []string, err error) {
	for _, c := range commits {
		ids, err := v.CompletedAt(c.ID)
		if err != nil {
			return nil, nil, err
		}
		completed = append(completed, ids...)
		named = append(named, checkout.ItemsNamed(c.Message)...)
	}
	return completed, named, nil
}

// currentIDs returns the latest round of each item, once. An unknown ID stays as it is.
func currentIDs(v *engine.View, ids []string) ([]string, error) {
	var current []string
	seen := set.Set[string]{}
	for _, named := range ids {
		id, _, err := board.Current(v.Find, named)
		if err != nil {
			return nil, err
		}
		if seen.Add(id) {
			current = append(current, id)
		}
	}
	return current, nil
}
