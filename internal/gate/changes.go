package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"acop/internal/checkout"
	"acop/internal/checkout/publish"
	"acop/internal/git"
	"acop/internal/set"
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
	missing, err := s.fetch(ctx, items...)
	if err != nil {
		return nil, nil, err
	}
	var ids, tips []string
	for _, item := range items {
		c := change{Change: item.Completion.Change, id: item.ID(), touched: item.Completion.Change.Paths()}
		c.rebuilt = slices.ContainsFunc(missing, func(w publish.Work) bool { return w.ID == c.id })
		fault, err := s.recordFault(ctx, c, item.Acceptance)
		if err != nil {
			return nil, nil, err
		}
		if fault != nil {
			faults = append(faults, *fault)
		}
		if fault != nil && c.rebuilt {
			continue
		}
		changes = append(changes, c)
		ids = append(ids, c.Base, c.Commit)
		if !c.rebuilt {
			tips = append(tips, c.Commit)
		}
	}
	trees, err := s.merger.Trees(ctx, append(ids, s.base, s.head, s.fork)...)
	if err != nil {
		return nil, nil, err
	}
	for i := range changes {
		changes[i].before = trees[2*i]
		changes[i].after = trees[2*i+1]
	}
	if changes, err = s.arrange(ctx, changes, tips); err != nil {
		return nil, nil, err
	}
	rebuilt := map[string]string{}
	for i := range changes {
		c := &changes[i]
		if !c.rebuilt {
			continue
		}
		like := cmp.Or(c.before, rebuilt[c.Base], s.fork)
		made, err := checkout.Rebuild(ctx, s.repo, s.merger, c.Files, like, s.steps())
		if err != nil {
			return nil, nil, err
		}
		c.before = made.Before
		c.after = made.After
		rebuilt[c.Commit] = c.after
	}
	return changes, faults, nil
}

// fetch returns the work that cannot be had. Its stored list stands in, on the terms of recordFault.
func (s *span) fetch(ctx context.Context, items ...*lease.Item) ([]publish.Work, error) {
	if s.offline {
		return s.notHere(ctx, publish.Completed(items...))
	}
	missing, err := publish.Fetch(ctx, s.board, s.repo, publish.Completed(items...)...)
	if publish.IsUnavailable(err) {
		return missing, nil
	}
	return missing, err
}

func (s *span) notHere(ctx context.Context, works []publish.Work) (missing []publish.Work, err error) {
	for _, work := range works {
		trees, err := s.merger.Trees(ctx, work.Base, work.Commit)
		if err != nil {
			return nil, err
		}
		if slices.Contains(trees, "") {
			missing = append(missing, work)
		}
	}
	return missing, nil
}

// recordFault returns what keeps an item's stored list of files from being trusted, or nil.
func (s *span) recordFault(ctx context.Context, c change, seen *lease.Acceptance) (*lease.Reason, error) {
	vouched := seen != nil && seen.Digest == checkout.Digest(c.Files)
	// Work without an acceptance is refused for that.
	if c.rebuilt && (c.Omitted > 0 || (seen != nil && !vouched)) {
		return &lease.Reason{
			Code: "commit_missing", WorkItemID: c.id, Commit: c.Commit,
			Message: fmt.Sprintf("commit %.12s of %s cannot be fetched, and no acceptance vouches for its files",
				c.Commit, c.id),
			Hint: "push that commit, from the clone that has it, to any branch",
		}, nil
	}
	if c.rebuilt || vouched {
		return nil, nil
	}
	differs, err := checkout.Contradicts(ctx, s.repo, c.Change)
	if err != nil || !differs {
		return nil, err
	}
	return &lease.Reason{
		Code: "record_differs", WorkItemID: c.id, Commit: c.Commit,
		Message: fmt.Sprintf("the files recorded for %s are not what commit %.12s changes", c.id, c.Commit),
		Hint:    anotherRound(c.id, "The record does not match the commit"),
	}, nil
}

// arrange drops each change that is part of another, and orders the rest. tips are the commits that are here.
func (s *span) arrange(ctx context.Context, changes []change, tips []string) ([]change, error) {
	if len(changes) < 2 {
		return changes, nil
	}
	graph, err := s.repo.Graph(ctx, s.base, tips...)
	if err != nil {
		return nil, err
	}
	parts := set.Set[string]{}
	for _, c := range changes {
		for _, whole := range changes {
			if whole.id == c.id || parts[whole.id] || parts[c.id] {
				continue
			}
			if parts[c.id], err = s.isPart(ctx, c, whole, graph); err != nil {
				return nil, err
			}
		}
	}
	return ordered(changes, parts, graph.IsAncestor), nil
}

// isPart reports whether one change lies inside another, so that merging that one brings both.
func (s *span) isPart(ctx context.Context, c, whole change, graph *git.Graph) (bool, error) {
	if graph.IsAncestor(c.Commit, whole.Commit) && !graph.IsAncestor(c.Commit, whole.Base) {
		return true, nil
	}
	included := slices.Contains(whole.Includes, c.id)
	if !included || whole.rebuilt {
		return included, nil
	}
	// A trailer is enough to be listed in includes, so content decides.
	state, err := checkout.FindInside(ctx, s.repo, s.merger, c.Change, whole.Change)
	return state != checkout.Absent, err
}

// ordered puts the changes after those that they are stacked on, and leaves out those in seen.
func ordered(changes []change, seen set.Set[string], within func(ancestor, commit string) bool) (sorted []change) {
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
			stacks[at].after = c.after
			stacks[at].rebuilt = stacks[at].rebuilt || c.rebuilt
			stacks[at].touched = slices.Concat(stacks[at].touched, c.touched)
		} else {
			stacks = append(stacks, c)
		}
	}
	return stacks
}

// steps returns the parts of the range, each a base and a commit, that may be one change:
// the whole, each commit, and each run of commits that name the same items.
func (s *span) steps() [][2]string {
	steps := [][2]string{{s.fork, s.head}}
	var start string
	var earlier []string
	for _, commit := range slices.Backward(s.commits) {
		named := checkout.ItemsNamed(commit.Message)
		if len(named) > 0 && !slices.Equal(named, earlier) {
			start = ""
		}
		earlier = named
		if len(commit.Parents) == 0 {
			continue
		}
		start = cmp.Or(start, commit.Parents[0])
		steps = append(steps, [2]string{commit.Parents[0], commit.ID}, [2]string{start, commit.ID})
	}
	return slices.Compact(steps)
}
