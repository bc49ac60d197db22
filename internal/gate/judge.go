package gate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/work/code"
	"acop/internal/work/worktree"
	"acop/lease"
)

// verdict is the items behind a range, and all that stands against it apart from checks.
type verdict struct {
	traced  *engine.TraceResult
	items   []*engine.Traced
	reasons []lease.Reason
	exempt  []string
}

// judge asks whether merging the head gives the base plus accepted changes. withSpent counts consumed work wherever it landed.
func (s *span) judge(ctx context.Context, ids []string, withSpent bool) (*verdict, error) {
	req := engine.TraceRequest{IDs: slices.Clone(ids), Branch: s.branch}
	for _, commit := range s.commits {
		req.IDs, req.Commits = append(req.IDs, commit.Items...), append(req.Commits, commit.ID)
	}
	traced, err := engine.Trace.Call(ctx, s.board, req)
	if err != nil {
		return nil, err
	}
	items, unknown, ages := s.itemsOf(traced, ids)
	if len(s.merged.Conflicts) > 0 {
		return &verdict{traced: traced, reasons: slices.Concat(unknown, unaccepted(items), conflicting(s.merged.Conflicts))}, nil
	}
	for {
		var live []*lease.Item
		var void []lease.Reason
		for _, t := range items {
			switch {
			case t.Item.Status() == lease.Cancelled:
				void = append(void, unaccepted([]*engine.Traced{t})...)
			case !s.hasCode(ctx, t.Item):
			case !withSpent && s.spent(ctx, t.Item):
				void = append(void, alreadyLanded(t.Item))
			default:
				live = append(live, t.Item)
			}
		}
		slices.SortStableFunc(live, func(a, b *lease.Item) int {
			return cmp.Or(ages[b.ID()]-ages[a.ID()], a.Completion.At.Compare(b.Completion.At))
		})
		changes, faults, err := s.load(ctx, live)
		if err != nil {
			return nil, err
		}
		found, err := s.compare(ctx, changes, s.merged.Tree)
		if err != nil {
			return nil, err
		}
		// A trailer of cancelled or spent work explains nothing, but does no harm where all is explained.
		standing := slices.DeleteFunc(slices.Clone(items), func(t *engine.Traced) bool {
			return t.Item.Status() == lease.Cancelled && !slices.Contains(ids, t.Item.ID())
		})
		if len(found.unexplained) == 0 {
			void = nil
		}
		// A branch may be the target of work still to come, so it is asked last.
		if more := onBranch(traced, items); len(more) > 0 && (len(found.unexplained) > 0 || len(standing) == 0) {
			items = append(items, more...)
			continue
		}
		if more, err := s.upstream(ctx, live, found.unexplained); err != nil {
			return nil, err
		} else if more = slices.DeleteFunc(more, func(id string) bool { return slices.Contains(ids, id) }); len(more) > 0 {
			return s.judge(ctx, slices.Concat(ids, more), withSpent)
		}
		reasons := slices.Concat(unknown, faults, void)
		return &verdict{traced, standing, slices.Concat(unaccepted(standing), reasons, found.reasons(standing, len(reasons) > 0)), found.exempt}, nil
	}
}

// hasCode is also true of commits that add up to nothing, since they may undo an item that they contain.
func (s *span) hasCode(ctx context.Context, item *lease.Item) bool {
	if item.Completion == nil || item.Completion.Change == nil {
		return false
	}
	c := item.Completion.Change
	return len(c.Paths()) > 0 || (c.Base != "" && c.Base != c.Commit && s.repo.Resolve(ctx, c.Commit) != "" && s.repo.Resolve(ctx, c.Base) != "")
}

// upstream returns the further accepted items that these come after, and that changed a file which is not explained yet.
// A squash holds their work, but neither their commits nor their trailers.
func (s *span) upstream(ctx context.Context, items []*lease.Item, unexplained []difference) (more []string, err error) {
	if len(unexplained) == 0 {
		return nil, nil
	}
	var after []string
	known, paths := set.Set[string]{}, set.Set[string]{}
	for _, item := range items {
		known.Add(item.ID())
		if after = append(after, item.After...); item.Parent != "" || len(item.Children) > 0 {
			after = append(after, item.ID()) // That leads to what its epics and children imply.
		}
	}
	for _, file := range unexplained {
		paths.Add(file.path)
	}
	accepted, err := worktree.Unlanded(ctx, s.board, after)
	for _, item := range accepted {
		if !known[item.ID()] && slices.ContainsFunc(item.Completion.Change.Paths(), func(path string) bool { return paths[path] }) {
			more = append(more, item.ID())
		}
	}
	return more, err
}

// spent reports whether an item was consumed elsewhere than in this range.
func (s *span) spent(ctx context.Context, item *lease.Item) bool {
	if item.Status() != lease.Consumed || item.Acceptance == nil {
		return false
	}
	if item.LandedIn != "" || item.Acceptance.Digest != "" || item.Acceptance.Unseen {
		return !slices.ContainsFunc(s.commits, func(c code.Commit) bool { return c.ID == item.LandedIn })
	}
	// A format 1 board does not say where, so the base's history has to.
	change := item.Completion.Change
	if s.repo.Shallow && s.deepen(ctx, wholeHistory) != nil {
		return true
	}
	since, err := s.repo.Log(ctx, s.base, strings.Fields(s.repo.Resolve(ctx, change.Base))...)
	return err != nil || slices.ContainsFunc(since, func(c code.Commit) bool { return c.ID == change.Commit || slices.Contains(c.Items, item.ID()) })
}

// reviewed reports whether a commit holds only what is on the base or accepted, so that a check above it means something.
func (s *span) reviewed(ctx context.Context, commit string, items []*engine.Traced) bool {
	for i, t := range items {
		if done := t.Item.Completion; done != nil && done.Change != nil && done.Change.Commit == commit && t.Item.Status().Delivered() {
			return s.reviewed(ctx, done.Change.Base, slices.Delete(slices.Clone(items), i, i+1))
		}
	}
	if commit == "" || s.repo.IsAncestor(ctx, commit, s.base) {
		return true
	}
	below := *s
	if below.head, below.branch = commit, ""; s.repo.Resolve(ctx, commit) == "" || below.complete(ctx) != nil {
		return false
	}
	below.base, below.merged = below.fork, code.Merged{Tree: commit}
	found, err := below.judge(ctx, nil, true)
	return len(below.commits) == 0 || (err == nil && len(found.reasons) == 0)
}
