package gate

import (
	"cmp"
	"context"
	"slices"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/set"
	"acop/internal/settings"
	"acop/lease"
	"acop/verbs"
)

// verdict is the items behind a range, and all that stands against it apart from checks.
type verdict struct {
	traced  *verbs.TraceResult
	items   []*verbs.Traced
	reasons []lease.Reason
	exempt  []string
}

// judge asks whether merging the head gives the base plus accepted changes. withSpent counts consumed work wherever it
// landed.
func (s *span) judge(ctx context.Context, ids []string, withSpent bool) (*verdict, error) {
	req := verbs.TraceRequest{IDs: slices.Clone(ids), Branch: s.branch, Cached: s.offline}
	for _, commit := range s.commits {
		req.IDs = append(req.IDs, checkout.ItemsNamed(commit.Message)...)
		req.Commits = append(req.Commits, commit.ID)
	}
	traced, err := verbs.Trace.Call(ctx, s.board, req)
	if err != nil {
		return nil, err
	}
	items, unknown, ages := s.itemsOf(traced, ids)
	if len(s.merged.Conflicts) > 0 {
		reasons := slices.Concat(unknown, unaccepted(items), conflicting(s.merged.Conflicts))
		return &verdict{traced: traced, reasons: reasons}, nil
	}
	for {
		live, void, err := s.liveItems(ctx, items, withSpent)
		if err != nil {
			return nil, err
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
		standing := slices.DeleteFunc(slices.Clone(items), func(t *verbs.Traced) bool {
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
		more, err := s.upstream(ctx, live, found.unexplained)
		if err != nil {
			return nil, err
		}
		more = slices.DeleteFunc(more, func(id string) bool { return slices.Contains(ids, id) })
		if len(more) > 0 {
			return s.judge(ctx, slices.Concat(ids, more), withSpent)
		}
		reasons := slices.Concat(unknown, faults, void)
		reasons = slices.Concat(unaccepted(standing), reasons, found.reasons(standing, len(reasons) > 0))
		return &verdict{traced, standing, reasons, found.exempt}, nil
	}
}

// liveItems returns the items whose code may explain the range, and why the code of the others may not.
func (s *span) liveItems(
	ctx context.Context, items []*verbs.Traced, withSpent bool,
) (live []*lease.Item, void []lease.Reason, err error) {
	for _, t := range items {
		if t.Item.Status() == lease.Cancelled {
			void = append(void, unaccepted([]*verbs.Traced{t})...)
			continue
		}
		hasCode, err := s.hasCode(ctx, t.Item)
		if err != nil {
			return nil, nil, err
		}
		if !hasCode {
			continue
		}
		spent := false
		if !withSpent {
			if spent, err = s.spent(ctx, t.Item); err != nil {
				return nil, nil, err
			}
		}
		if spent {
			void = append(void, alreadyLanded(t.Item))
		} else {
			live = append(live, t.Item)
		}
	}
	return live, void, nil
}

// hasCode is also true of commits that add up to nothing, since they may undo an item that they contain.
func (s *span) hasCode(ctx context.Context, item *lease.Item) (bool, error) {
	if item.Completion == nil || item.Completion.Change == nil {
		return false, nil
	}
	change := item.Completion.Change
	if len(change.Paths()) > 0 {
		return true, nil
	}
	if change.Base == "" || change.Base == change.Commit {
		return false, nil
	}
	return s.repo.HasCommits(ctx, change.Base, change.Commit)
}

// upstream returns the further accepted items that these come after, and that changed a file which is not explained
// yet.
// A squash holds their work, but neither their commits nor their trailers.
func (s *span) upstream(ctx context.Context, items []*lease.Item, unexplained []difference) (more []string, err error) {
	if len(unexplained) == 0 {
		return nil, nil
	}
	var after []string
	known, paths := set.Set[string]{}, set.Set[string]{}
	for _, item := range items {
		known.Add(item.ID())
		after = append(after, item.After...)
		if item.Parent != "" || len(item.Children) > 0 {
			after = append(after, item.ID()) // That leads to what its epics and children imply.
		}
	}
	for _, file := range unexplained {
		paths.Add(file.path)
	}
	accepted, err := checkout.Unlanded(ctx, s.board, after)
	if err != nil {
		return nil, err
	}
	isUnexplained := func(path string) bool { return paths[path] }
	for _, item := range accepted {
		if item.Status() == lease.Accepted && !known[item.ID()] &&
			slices.ContainsFunc(item.Completion.Change.Paths(), isUnexplained) {
			more = append(more, item.ID())
		}
	}
	return more, nil
}

// spent reports whether an item was consumed elsewhere than in this range.
func (s *span) spent(ctx context.Context, item *lease.Item) (bool, error) {
	if item.Status() != lease.Consumed || item.Acceptance == nil {
		return false, nil
	}
	if item.LandedIn != "" || item.Acceptance.Digest != "" || item.Acceptance.Unseen {
		return !slices.ContainsFunc(s.commits, func(c git.Commit) bool { return c.ID == item.LandedIn }), nil
	}
	// A format 1 board does not say where, so the base's history has to.
	if err := s.unshallow(ctx); err != nil {
		return false, err
	}
	change := item.Completion.Change
	floor, err := s.repo.Resolve(ctx, change.Base)
	if err != nil {
		return false, err
	}
	since, err := s.repo.Log(ctx, s.base, floor)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(since, func(c git.Commit) bool {
		return c.ID == change.Commit || slices.Contains(checkout.ItemsNamed(c.Message), item.ID())
	}), nil
}

// Reviewed reports whether a commit holds only what is on the branch at tip, or accepted.
func Reviewed(ctx context.Context, repo *git.Repo, board engine.Service, tip, commit string) (bool, error) {
	s := &span{repo: repo, board: board, base: tip, merger: repo.Merger(), progress: func(string) {}}
	defer s.merger.Close()
	var err error
	s.settings, err = settings.At(ctx, repo, tip)
	if isRefusal(err) {
		s.settings = &settings.File{} // Broken settings exempt nothing.
	} else if err != nil {
		return false, err
	}
	return s.reviewed(ctx, commit, nil)
}

// reviewed reports whether a commit holds only what is on the base or accepted, so that a check above it means
// something.
func (s *span) reviewed(ctx context.Context, commit string, items []*verbs.Traced) (bool, error) {
	for i, t := range items {
		done := t.Item.Completion
		if done != nil && done.Change != nil && done.Change.Commit == commit && t.Item.Status().Delivered() {
			return s.reviewed(ctx, done.Change.Base, slices.Delete(slices.Clone(items), i, i+1))
		}
	}
	if commit == "" {
		return true, nil
	}
	onBase, err := s.repo.IsAncestor(ctx, commit, s.base)
	if err != nil || onBase {
		return onBase, err
	}
	present, err := s.repo.HasCommits(ctx, commit)
	if err != nil || !present {
		return false, err
	}
	below := *s
	below.head = commit
	below.branch = ""
	err = below.complete(ctx)
	if isRefusal(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if len(below.commits) == 0 {
		return true, nil
	}
	below.base = below.fork
	below.merged = git.Merged{Tree: commit}
	found, err := below.judge(ctx, nil, true)
	if err != nil {
		return false, err
	}
	return len(found.reasons) == 0, nil
}
