package gate

import (
	"context"
	"maps"
	"slices"

	"acop/internal/git"
	"acop/internal/set"
	"acop/lease"
)

// comparison is how a tree differs from the base plus some changes.
type comparison struct {
	unexplained []difference
	exempt      []string
}

type difference struct{ path, itemID, how string }

// route is one way in which git can bring changes and the base together.
type route struct {
	start   string
	changes []change
	apply   func(ctx context.Context, base, commit, onto string) (git.Merged, error)
}

// compare holds a tree against the base plus the changes. Clean merges do not always agree, so each way
// in which git could have made the branch is tried, and the closest is reported. Nearly always the first is exact.
func (s *span) compare(ctx context.Context, changes []change, actual string) (best *comparison, err error) {
	stacks := joined(changes)
	// A merge of the base puts its lines last. Only changes from one starting point may be turned round to match that.
	turned := slices.Clone(stacks)
	if !slices.ContainsFunc(stacks, func(c change) bool { return c.before != stacks[0].before }) {
		slices.Reverse(turned)
	}
	routes := []route{
		{s.base, changes, s.merger.Apply}, {s.base, stacks, s.merger.Apply}, {s.base, turned, s.merger.ApplyReversed},
		{s.fork, changes, s.merger.Apply}, {s.fork, turned, s.merger.ApplyReversed},
	}
	for i := 0; i < len(routes); i++ {
		r := routes[i]
		if i == 1 {
			for _, order := range otherOrders(stacks, best.unexplained) {
				routes = append(routes, route{s.base, order, s.merger.Apply})
			}
		}
		if r.start != s.base {
			usable, err := s.writtenBeforeFork(ctx, changes)
			if err != nil {
				return nil, err
			}
			if !usable {
				continue
			}
		}
		expected, err := s.replay(ctx, r)
		if err != nil {
			return nil, err
		}
		found, err := s.differences(ctx, changes, expected, actual)
		if err != nil || len(found.unexplained) == 0 {
			return found, err
		}
		if best == nil || len(found.unexplained) < len(best.unexplained) {
			best = found
		}
	}
	return best, nil
}

// mostReordered bounds the changes whose every order is tried.
const mostReordered = 4

// otherOrders rearranges the changes that share a differing file. A squash does not say in which order they were
// merged, and with a driver such as merge=union that shows.
func otherOrders(stacks []change, differing []difference) (orders [][]change) {
	var places []int
	for at, c := range stacks {
		paths := set.Of(c.touched)
		if slices.ContainsFunc(differing, func(d difference) bool { return paths[d.path] }) {
			places = append(places, at)
		}
	}
	if len(places) < 2 || len(places) > mostReordered {
		return nil
	}
	orders = [][]change{stacks}
	for n, last := range places {
		for _, order := range slices.Clone(orders) {
			for _, earlier := range places[:n] {
				swapped := slices.Clone(order)
				swapped[earlier], swapped[last] = order[last], order[earlier]
				orders = append(orders, swapped)
			}
		}
	}
	return orders[1:]
}

// writtenBeforeFork is false if a change builds on more of the base than the head has. Part of it could vanish at the
// fork.
func (s *span) writtenBeforeFork(ctx context.Context, changes []change) (bool, error) {
	var bases []string
	for _, c := range changes {
		if !slices.ContainsFunc(changes, func(lower change) bool { return lower.Commit == c.Base }) {
			bases = append(bases, c.Base)
		}
	}
	present, err := s.repo.HasCommits(ctx, bases...)
	if err != nil || !present {
		return false, err
	}
	shared, err := s.repo.MergeBase(ctx, s.base, bases...)
	if err != nil || shared == "" {
		return false, err
	}
	return s.repo.IsAncestor(ctx, shared, s.fork)
}

// replay merges the changes onto the start, and the result into the base. A change that conflicts waits for the others.
func (s *span) replay(ctx context.Context, r route) (git.Merged, error) {
	tree := r.start
	pending := slices.Clone(r.changes)
	waiting := 0
	var conflicts []string
	needsItem := func(path string) bool { return !exempts(s.settings, path) }
	for len(pending) > 0 {
		c := pending[waiting%len(pending)]
		merged, err := r.apply(ctx, c.before, c.after, tree)
		if c.lacksContent(err) {
			merged = git.Merged{Tree: tree, Conflicts: c.Paths()}
		} else if err != nil {
			return git.Merged{}, err
		}
		if waiting < len(pending) && slices.ContainsFunc(merged.Conflicts, needsItem) {
			waiting++
			continue
		}
		tree = merged.Tree
		conflicts = append(conflicts, merged.Conflicts...)
		pending = slices.DeleteFunc(pending, func(other change) bool { return other.id == c.id })
		waiting = 0
	}
	merged, err := s.merger.Apply(ctx, r.start, tree, s.base)
	if at := slices.IndexFunc(r.changes, func(c change) bool { return c.lacksContent(err) }); at >= 0 {
		merged = git.Merged{Tree: s.base, Conflicts: r.changes[at].touched}
	} else if err != nil {
		return git.Merged{}, err
	}
	merged.Conflicts = append(conflicts, merged.Conflicts...)
	return merged, nil
}

// lacksContent reports whether a merge failed as it does on a rebuilt change whose content is not here.
// That counts as a conflict.
func (c change) lacksContent(mergeErr error) bool {
	return c.rebuilt && mergeErr != nil && !git.Aborted(mergeErr)
}

func (s *span) differences(
	ctx context.Context, changes []change, expected git.Merged, actual string,
) (*comparison, error) {
	found := &comparison{}
	if expected.Tree == actual && len(expected.Conflicts) == 0 {
		return found, nil
	}
	differing, err := s.repo.Diff(ctx, expected.Tree, actual, false)
	if err != nil {
		return nil, err
	}
	wanted, err := s.repo.Diff(ctx, s.base, expected.Tree, false)
	if err != nil {
		return nil, err
	}
	due, owner, how := map[string]lease.FileChange{}, map[string]string{}, map[string]string{}
	for _, file := range wanted {
		// This stands only for a file that no list names, such as one that the base has renamed.
		due[file.Path] = file
		owner[file.Path] = changes[len(changes)-1].id
	}
	for _, path := range expected.Conflicts {
		owner[path] = changes[len(changes)-1].id
	}
	for _, c := range changes {
		for path := range set.Of(c.Paths()) {
			owner[path] = c.id
		}
	}
	for _, file := range differing {
		_, was := file.Old.Split()
		how[file.Path] = "its content differs"
		if _, is := file.New.Split(); was == is {
			how[file.Path] = "its mode differs"
		} else if edit, ok := due[file.Path]; ok && edit.Old == file.New {
			how[file.Path] = "the range lacks that change"
		}
	}
	for _, path := range expected.Conflicts {
		how[path] = "the base has changed it too, and this is not a clean merge of the two"
	}
	for _, path := range slices.Sorted(maps.Keys(how)) {
		if exempts(s.settings, path) {
			found.exempt = append(found.exempt, path)
		} else {
			found.unexplained = append(found.unexplained, difference{path, owner[path], how[path]})
		}
	}
	return found, nil
}
