package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/lease"
	"acop/verbs"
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
	repo *git.Repo
	// fork is the merge base, from which head's change is measured.
	base, head, fork string
	branch           string
	commits          []git.Commit
	// settings are the base's, so that a branch cannot weaken its own gate.
	settings *settings.File
	// merged is what merging the head into the base gives.
	merged   git.Merged
	merger   *git.Merger
	board    engine.Service
	progress func(line string)
	// offline says that the caller has just read the board and fetched the items' code. head may then be a tree.
	offline bool
}

// wholeHistory is a depth that no repository reaches.
const wholeHistory = 1 << 22

func (g Gate) resolve(ctx context.Context, r Range) (s *span, err error) {
	if g.Repo == nil {
		return nil, lease.Errorf(lease.CodeUsage, "a range needs a git repository").Hint("run the gate in a checkout")
	}
	if r.Base == "" {
		return nil, lease.Errorf(lease.CodeUsage, "--head needs --base, the branch to merge into").
			Hint("acop gate --base origin/main")
	}
	head := cmp.Or(r.Head, "HEAD")
	s = &span{repo: g.Repo, merger: g.Repo.Merger(), settings: &settings.File{}, branch: r.Branch, progress: g.Progress}
	if s.branch == "" {
		if s.branch, err = s.repo.BranchOf(ctx, head); err != nil {
			return nil, err
		}
	}
	if s.base, err = obtain(ctx, s.repo, r.Base); err != nil {
		return nil, err
	}
	if s.head, err = obtain(ctx, s.repo, head); err != nil {
		return nil, err
	}
	return s, s.complete(ctx)
}

// complete finds the range's commits, and fetches until they are here down to where they left the base.
func (s *span) complete(ctx context.Context) error {
	for depth := 32; ; depth *= 16 {
		whole, err := s.readCommits(ctx)
		if err != nil || whole {
			return err
		}
		if !s.repo.Shallow || depth > wholeHistory {
			return lease.Errorf(lease.CodeGateBlocked, "%.12s and %.12s share no history", s.base, s.head).
				Hint("rebase the branch onto its base")
		}
		if err := s.deepen(ctx, depth); err != nil {
			return err
		}
	}
}

// readCommits sets the fork and the commits, and reports whether this clone has all of them.
func (s *span) readCommits(ctx context.Context) (whole bool, err error) {
	s.fork, err = s.repo.MergeBase(ctx, s.head, s.base)
	if err != nil || s.fork == "" {
		return false, err
	}
	s.commits, err = s.repo.Log(ctx, s.head, s.base)
	if err != nil {
		return false, err
	}
	for _, commit := range s.commits {
		if len(commit.Parents) > 0 {
			continue
		}
		// At the edge of a shallow clone, a commit states parents that the log does not show.
		stated, err := s.repo.Parents(ctx, commit.ID)
		if err != nil || len(stated) > 0 {
			return false, err
		}
	}
	return true, nil
}

// merge merges the head into the base, as the host will.
func (s *span) merge(ctx context.Context) error {
	bases, err := s.repo.AllMergeBases(ctx, s.base, s.head)
	if err != nil {
		return err
	}
	if slices.Equal(bases, []string{s.fork}) {
		s.merged, err = s.merger.Apply(ctx, s.fork, s.head, s.base)
		return err
	}
	// Several merge bases are merged first, from a history of their own.
	if err := s.unshallow(ctx); err != nil {
		return err
	}
	s.merged, err = s.merger.Merge(ctx, s.head, s.base)
	return err
}

// readSettings reads the base's settings, and returns where it found them. If they are broken and
// the range repairs them, the base's last sound ones count, with nothing exempt. The head's never do.
func (s *span) readSettings(ctx context.Context) (from string, broken error) {
	s.settings, broken = settings.At(ctx, s.repo, s.base)
	if broken == nil {
		return s.base, nil
	}
	if !isRefusal(broken) {
		return "", broken
	}
	_, err := settings.At(ctx, s.repo, s.merged.Tree)
	if err == nil {
		err = s.unshallow(ctx)
	}
	if isRefusal(err) {
		return "", broken
	}
	if err != nil {
		return "", err
	}
	edits, err := s.repo.EditsOf(ctx, s.base, settings.FileName)
	if err != nil {
		return "", err
	}
	for _, edit := range edits {
		// The first commit's parent names nothing, which reads as no settings.
		s.settings, err = settings.At(ctx, s.repo, edit+"^")
		if isRefusal(err) {
			continue
		}
		if err != nil {
			return "", err
		}
		s.settings.Gate.Exempt = nil
		return edit + "^", nil
	}
	return "", broken
}

// isRefusal reports whether an error is an answer, such as broken settings or a remote that says no.
// A git that fails in this clone gives none, and the gate then decides nothing.
func isRefusal(err error) bool {
	_, worded := errors.AsType[*lease.Error](err)
	return worded && !git.Aborted(err)
}

func (s *span) unshallow(ctx context.Context) error {
	if !s.repo.Shallow {
		return nil
	}
	return s.deepen(ctx, wholeHistory)
}

// deepen copes with a head that the remote does not have, such as a merge made in this clone.
func (s *span) deepen(ctx context.Context, depth int) error {
	s.progress("fetching the range's history")
	err := s.repo.FetchToDepth(ctx, depth, s.base, s.head)
	if !isRefusal(err) {
		return err
	}
	parents, err := s.repo.Parents(ctx, s.head)
	if err != nil {
		return err
	}
	for _, parent := range parents {
		// The remote may lack a parent too.
		if err := s.repo.FetchToDepth(ctx, depth, parent); git.Aborted(err) {
			return err
		}
	}
	return s.repo.FetchToDepth(ctx, depth, s.base)
}

// obtain resolves a revision, and fetches it if this clone lacks it.
func obtain(ctx context.Context, repo *git.Repo, revision string) (string, error) {
	id, err := repo.Resolve(ctx, revision)
	if err != nil || id != "" {
		return id, err
	}
	id, err = identify(ctx, repo, revision)
	if err != nil {
		return "", err
	}
	if id == "" {
		return "", lease.Errorf(lease.CodeUsage, "%s is neither a commit in this clone nor a branch of its remote",
			revision)
	}
	present, err := repo.HasCommits(ctx, id)
	if err != nil || present {
		return id, err
	}
	return id, repo.FetchToDepth(ctx, 1, id)
}

// identify returns the ID of a revision that this clone cannot resolve, or "".
func identify(ctx context.Context, repo *git.Repo, revision string) (string, error) {
	if lease.IsObjectID(revision) {
		return revision, nil
	}
	// The last commit of a shallow clone still names its parent.
	if child, isParent := strings.CutSuffix(strings.TrimSuffix(revision, "1"), "^"); isParent {
		parents, err := repo.Parents(ctx, child)
		if err != nil {
			return "", err
		}
		if len(parents) > 0 {
			return parents[0], nil
		}
	}
	branch := strings.TrimPrefix(strings.TrimPrefix(revision, "refs/remotes/"), repo.Remote()+"/")
	return repo.RemoteTip(ctx, branch)
}

// itemsOf returns the items that the arguments, the trailers and the recorded commits name.
// An item's age is greater the earlier it appears in the range.
func (s *span) itemsOf(
	traced *verbs.TraceResult, arguments []string,
) (items []*verbs.Traced, unknown []lease.Reason, ages map[string]int) {
	ages = map[string]int{}
	age := 0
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
		for _, id := range checkout.ItemsNamed(commit.Message) {
			named(id, commit.ID)
		}
		for _, id := range traced.ByCommit[commit.ID] {
			add(id)
		}
	}
	return items, unknown, ages
}

// onBranch returns the branch's further items. Those that are merged or abandoned are not this range's.
func onBranch(traced *verbs.TraceResult, known []*verbs.Traced) []*verbs.Traced {
	var more []*verbs.Traced
	for _, id := range traced.OnBranch {
		if item := traced.Items[id]; !item.Item.Status().Terminal() && !slices.Contains(known, item) {
			more = append(more, item)
		}
	}
	return more
}
