package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/internal/settings"
	"acop/internal/work/code"
	"acop/lease"
)

// Range is the code to be merged. Base and Head are revisions, commit IDs that
// may have to be fetched, or branches of the remote.
type Range struct {
	Base string `flag:"base,nonempty" help:"the <REV> that the code is to be merged into"`
	Head string `flag:"head,nonempty" help:"the <REV> to be merged (default HEAD)"`
	// Branch is the name of the branch being merged, where Head does not tell.
	Branch string
}

// span is a resolved range, with all of its history in this clone.
type span struct {
	repo code.Repo
	// fork is the merge base, from which head's change is measured.
	base, head, fork string
	branch           string
	commits          []code.Commit
	// settings are the base's, so that a branch cannot weaken its own gate.
	settings *settings.File
	// merged is what merging the head into the base gives.
	merged   code.Merged
	merger   *code.Merger
	board    engine.Service
	progress func(line string)
}

// wholeHistory is a depth that no repository reaches.
const wholeHistory = 1 << 22

func (g Gate) resolve(ctx context.Context, r Range) (s *span, err error) {
	if g.Repo == nil {
		return nil, lease.Errorf(lease.CodeUsage, "a range needs a git repository").Hint("run the gate in a checkout")
	}
	if r.Base == "" {
		return nil, lease.Errorf(lease.CodeUsage, "--head needs --base, the branch to merge into").Hint("acop gate --base origin/main")
	}
	head := cmp.Or(r.Head, "HEAD")
	s = &span{repo: g.code(), merger: g.code().Merger(), settings: &settings.File{}, progress: g.Progress}
	s.branch = cmp.Or(r.Branch, s.repo.Branch(ctx, head))
	if s.base, err = obtain(ctx, s.repo, r.Base); err != nil {
		return nil, err
	}
	if s.head, err = obtain(ctx, s.repo, head); err != nil {
		return nil, err
	}
	return s, s.complete(ctx)
}

// complete finds the range's commits, and fetches until they are here down to where they left the base.
func (s *span) complete(ctx context.Context) (err error) {
	cutOff := func(c code.Commit) bool { return len(c.Parents) == 0 && len(s.repo.Parents(ctx, c.ID)) > 0 }
	for depth := 32; ; depth *= 16 {
		if s.fork = s.repo.MergeBase(ctx, s.head, s.base); s.fork != "" {
			if s.commits, err = s.repo.Log(ctx, s.head, s.base); err != nil || !slices.ContainsFunc(s.commits, cutOff) {
				return err
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		} else if !s.repo.Shallow || depth > wholeHistory {
			return lease.Errorf(lease.CodeGateBlocked, "%.12s and %.12s share no history", s.base, s.head).Hint("rebase the branch onto its base")
		}
		if err := s.deepen(ctx, depth); err != nil {
			return err
		}
	}
}

// merge merges the head into the base, as the host will.
func (s *span) merge(ctx context.Context) error {
	bases, err := s.repo.Git(ctx, "merge-base", "--all", s.base, s.head)
	if bases == s.fork {
		s.merged, err = s.merger.Apply(ctx, s.fork, s.head, s.base)
		return err
	}
	// Several merge bases are merged first, from a history of their own.
	if err == nil && s.repo.Shallow {
		err = s.deepen(ctx, wholeHistory)
	}
	if err == nil {
		s.merged, err = s.merger.Merge(ctx, s.head, s.base)
	}
	return err
}

// readSettings reads the base's settings, and returns where it found them. If they are broken and
// the range repairs them, the base's last sound ones count, with nothing exempt. The head's never do.
func (s *span) readSettings(ctx context.Context) (from string, broken error) {
	if s.settings, broken = settings.At(ctx, s.repo.Repo, s.base); broken == nil {
		return s.base, nil
	}
	if _, err := settings.At(ctx, s.repo.Repo, s.merged.Tree); err != nil || (s.repo.Shallow && s.deepen(ctx, wholeHistory) != nil) {
		return "", broken
	}
	edits, err := s.repo.Git(ctx, "rev-list", "--first-parent", s.base, "--", settings.FileName)
	for _, edit := range strings.Fields(edits) {
		// The first commit's parent names nothing, which reads as no settings.
		if s.settings, err = settings.At(ctx, s.repo.Repo, edit+"^"); err == nil {
			s.settings.Gate.Exempt = nil
			return edit + "^", nil
		}
	}
	return "", errors.Join(broken, err)
}

// deepen copes with a head that the remote does not have, such as a merge made in this clone.
func (s *span) deepen(ctx context.Context, depth int) error {
	s.progress("fetching the range's history")
	if s.repo.Fetch(ctx, depth, s.base, s.head) == nil {
		return nil
	}
	for _, commit := range s.repo.Parents(ctx, s.head) {
		_ = s.repo.Fetch(ctx, depth, commit)
	}
	return s.repo.Fetch(ctx, depth, s.base)
}

// obtain resolves a revision, and fetches it if this clone lacks it.
func obtain(ctx context.Context, repo code.Repo, revision string) (id string, err error) {
	if id = repo.Resolve(ctx, revision); id != "" {
		return id, nil
	}
	child, isParent := strings.CutSuffix(strings.TrimSuffix(revision, "1"), "^")
	switch parents := repo.Parents(ctx, repo.Resolve(ctx, child)); {
	case isParent && len(parents) > 0:
		id = parents[0]
	case lease.IsObjectID(revision):
		id = revision
	default:
		branch := strings.TrimPrefix(strings.TrimPrefix(revision, "refs/remotes/"), repo.Remote()+"/")
		if id, err = repo.RemoteTip(ctx, branch); err != nil {
			return "", err
		}
	}
	if id == "" {
		return "", lease.Errorf(lease.CodeUsage, "%s is neither a commit in this clone nor a branch of its remote", revision)
	}
	if repo.Resolve(ctx, id) != "" {
		return id, nil
	}
	return id, repo.Fetch(ctx, 1, id)
}

// itemsOf returns the items that the arguments, the trailers and the recorded commits name.
// An item's age is greater the earlier it appears in the range.
func (s *span) itemsOf(traced *engine.TraceResult, arguments []string) (items []*engine.Traced, unknown []lease.Reason, ages map[string]int) {
	ages, age := map[string]int{}, 0
	add := func(id string) {
		ages[id] = max(ages[id], age)
		if item := traced.Items[id]; !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	named := func(id, commit string) {
		if current, ok := traced.ByID[id]; ok {
			add(current)
		} else if !slices.ContainsFunc(unknown, func(r lease.Reason) bool { return r.WorkItemID == id }) {
			unknown = append(unknown, unknownItem(id, commit))
		}
	}
	for _, id := range arguments {
		named(id, "")
	}
	for i, commit := range slices.Backward(s.commits) {
		age = i + 1
		for _, id := range commit.Items {
			named(id, commit.ID)
		}
		for _, id := range traced.ByCommit[commit.ID] {
			add(id)
		}
	}
	return items, unknown, ages
}

// onBranch returns the branch's further items. Those that are merged or abandoned are not this range's.
func onBranch(traced *engine.TraceResult, known []*engine.Traced) []*engine.Traced {
	var more []*engine.Traced
	for _, id := range traced.OnBranch {
		if item := traced.Items[id]; !item.Item.Status().Terminal() && !slices.Contains(known, item) {
			more = append(more, item)
		}
	}
	return more
}
