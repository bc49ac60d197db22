package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"acop/internal/checkout/publish"
	"acop/internal/set"
	"acop/internal/work/code"
	"acop/lease"
)

// change is an item's base..commit, as two trees in this clone.
type change struct {
	*lease.Change
	id, before, after string
	// rebuilt says that the commit is gone, so the trees come from the stored list and may lack content.
	rebuilt bool
	// touched lists its paths, and those of any change joined to it.
	touched []string
}

// load returns the items' changes in the order in which to merge them, and what is wrong with their records.
func (s *span) load(ctx context.Context, items []*lease.Item) (changes []change, faults []lease.Reason, err error) {
	// Whatever keeps a commit away, the stored list stands in only on the terms below.
	missing, _ := publish.Fetch(ctx, s.board, s.repo.Repo, publish.Completed(items...)...)
	var ids, tips []string
	for _, item := range items {
		c := change{Change: item.Completion.Change, id: item.ID(), touched: item.Completion.Change.Paths()}
		c.rebuilt = slices.ContainsFunc(missing, func(w publish.Work) bool { return w.ID == c.id })
		seen := cmp.Or(item.Acceptance, &lease.Acceptance{})
		vouched := seen.Digest == code.Digest(c.Files)
		fault := lease.Reason{WorkItemID: c.id, Commit: c.Commit}
		switch {
		case c.rebuilt && (c.Omitted > 0 || seen.Unseen || (seen.Digest != "" && !vouched)):
			fault.Code, fault.Hint = "commit_missing", "push that commit, from the clone that has it, to any branch"
			fault.Message = fmt.Sprintf("commit %.12s of %s cannot be fetched, and no acceptance vouches for its files", c.Commit, c.id)
			faults = append(faults, fault)
			continue
		case !c.rebuilt && !vouched && s.repo.Contradicts(ctx, c.Change):
			fault.Code, fault.Hint = "record_differs", anotherRound(c.id, "The record does not match the commit")
			fault.Message = fmt.Sprintf("the files recorded for %s are not what commit %.12s changes", c.id, c.Commit)
			faults = append(faults, fault)
		}
		if changes, ids = append(changes, c), append(ids, c.Base, c.Commit); !c.rebuilt {
			tips = append(tips, c.Commit)
		}
	}
	trees, err := s.merger.Trees(ctx, append(ids, s.base, s.head, s.fork)...)
	if err != nil {
		return nil, nil, err
	}
	for i := range changes {
		changes[i].before, changes[i].after = trees[2*i], trees[2*i+1]
	}
	within, err := s.repo.Ancestry(ctx, s.base, tips...)
	if err != nil {
		return nil, nil, err
	}
	changes = ordered(changes, within)
	rebuilt := map[string]string{}
	for i := range changes {
		if c := &changes[i]; c.rebuilt {
			like := cmp.Or(c.before, rebuilt[c.Base], s.fork)
			if c.before, c.after, err = s.merger.Rebuild(ctx, c.Files, like, code.Steps(s.fork, s.head, s.commits)); err != nil {
				return nil, nil, err
			}
			rebuilt[c.Commit] = c.after
		}
	}
	return changes, faults, nil
}

// ordered drops each change that is part of another, and puts the rest after those that they are stacked on.
func ordered(changes []change, within func(ancestor, commit string) bool) (sorted []change) {
	seen := set.Set[string]{}
	for _, c := range changes {
		if slices.ContainsFunc(changes, func(whole change) bool {
			return whole.id != c.id && !seen[whole.id] && code.PartOf(c.id, c.Change, whole.Change, within)
		}) {
			seen.Add(c.id)
		}
	}
	var add func(c change)
	add = func(c change) {
		if seen.Add(c.id) {
			for _, lower := range changes {
				if within(lower.Commit, c.Base) {
					add(lower)
				}
			}
			sorted = append(sorted, c)
		}
	}
	for _, c := range changes {
		add(c)
	}
	return sorted
}

// joined makes one change of each stack, so that the versions inside it need not merge with anything.
func joined(changes []change) (stacks []change) {
	for _, c := range changes {
		if at := slices.IndexFunc(stacks, func(lower change) bool { return lower.after == c.before }); at >= 0 {
			stacks[at].after, stacks[at].rebuilt = c.after, stacks[at].rebuilt || c.rebuilt
			stacks[at].touched = slices.Concat(stacks[at].touched, c.touched)
		} else {
			stacks = append(stacks, c)
		}
	}
	return stacks
}
