package gate

import (
	"cmp"
	"context"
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
}

func (g Gate) resolve(ctx context.Context, r Range) (s *span, err error) {
	if g.Repo == nil {
		return nil, lease.Errorf(lease.CodeUsage, "a range needs a git repository").Hint("run the gate in a checkout")
	}
	if r.Base == "" {
		return nil, lease.Errorf(lease.CodeUsage, "--head needs --base, the branch to merge into").Hint("acop gate --base origin/main")
	}
	head := cmp.Or(r.Head, "HEAD")
	s = &span{repo: g.code()}
	s.branch = cmp.Or(r.Branch, s.repo.Branch(ctx, head))
	if s.base, err = obtain(ctx, s.repo, r.Base); err != nil {
		return nil, err
	}
	if s.head, err = obtain(ctx, s.repo, head); err != nil {
		return nil, err
	}
	for depth := 32; ; depth *= 16 {
		if whole, err := s.walk(ctx); err != nil || whole {
			if err == nil {
				s.settings, err = settings.At(ctx, g.Repo, s.base)
			}
			return s, err
		}
		if !g.Repo.Shallow || depth > 1<<22 {
			return nil, lease.Errorf(lease.CodeGateBlocked, "%s and %s share no history", r.Base, head).Hint("rebase the branch onto its base")
		}
		g.Progress("fetching the range's history")
		if err := s.deepen(ctx, depth); err != nil {
			return nil, err
		}
	}
}

// walk reports whether the range is here whole, down to where it left the base.
func (s *span) walk(ctx context.Context) (whole bool, err error) {
	if s.fork = s.repo.MergeBase(ctx, s.head, s.base); s.fork == "" {
		return false, ctx.Err()
	}
	if s.commits, err = s.repo.Log(ctx, s.head, s.base); err != nil {
		return false, err
	}
	cutOff := func(c code.Commit) bool { return len(c.Parents) == 0 && len(s.repo.Parents(ctx, c.ID)) > 0 }
	return !slices.ContainsFunc(s.commits, cutOff), nil
}

// deepen copes with a head that the remote does not have, such as a merge made in this clone.
func (s *span) deepen(ctx context.Context, depth int) error {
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

func (s *span) lookup(ids []string) engine.TraceRequest {
	req := engine.TraceRequest{IDs: slices.Clone(ids), Branch: s.branch}
	for _, commit := range s.commits {
		req.IDs, req.Commits = append(req.IDs, commit.Items...), append(req.Commits, commit.ID)
	}
	return req
}

// itemsOf returns the items that the arguments, the trailers and the recorded commits name.
func (s *span) itemsOf(traced *engine.TraceResult, arguments []string) (items []*engine.Traced, unknown []lease.Reason) {
	add := func(id string) {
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
	for _, commit := range slices.Backward(s.commits) {
		for _, id := range commit.Items {
			named(id, commit.ID)
		}
		for _, id := range traced.ByCommit[commit.ID] {
			add(id)
		}
	}
	return items, unknown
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
