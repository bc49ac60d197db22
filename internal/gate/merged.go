package gate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/settings"
	"acop/internal/work/code"
	"acop/internal/work/worktree"
	"acop/lease"
)

// ConsumeResult lists the merged items that were marked consumed.
type ConsumeResult struct {
	engine.Reply
	Head     string   `json:"head"`
	Consumed []string `json:"consumed"`
	// Skipped lists merged items that the board would not let be consumed.
	Skipped []lease.Reason `json:"skipped"`
}

// ConsumeMerged marks as consumed every accepted item whose change is in the head,
// which defaults to the main branch. The base, by default the head's parent, is
// where the merge began; it helps to know a change that was rebased or squashed.
func (g Gate) ConsumeMerged(ctx context.Context, r Range) (*ConsumeResult, error) {
	defer g.Progress("")
	board, err := g.Open(ctx, "")
	if err != nil {
		return nil, err
	}
	if r.Head == "" && g.Repo != nil {
		if r.Head, err = g.mainBranch(ctx); err != nil {
			return nil, err
		}
	}
	s, err := g.mergedSpan(ctx, r)
	if err != nil {
		return nil, err
	}
	defer s.merger.Close()
	s.board, s.merged.Tree = board, s.head
	if _, err := s.readSettings(ctx); err != nil {
		return nil, err
	}
	traced, err := engine.Trace.Call(ctx, board, engine.TraceRequest{Accepted: true})
	if err != nil {
		return nil, err
	}
	inHead, err := s.repo.Files(ctx, s.head)
	if err != nil {
		return nil, err
	}
	result := &ConsumeResult{Reply: traced.Reply, Head: s.head, Consumed: []string{}, Skipped: []lease.Reason{}}
	for _, id := range slices.Sorted(maps.Keys(traced.Items)) {
		if merged, err := s.contains(ctx, traced.Items[id], inHead); err != nil {
			return nil, err
		} else if !merged {
			continue
		}
		_, err := engine.Consume.Call(ctx, board, engine.ConsumeRequest{ID: id, Reason: "merged in " + s.head[:12], LandedIn: s.head})
		switch {
		case err == nil:
			result.Consumed = append(result.Consumed, id)
		case service.IsNotActionable(err):
			refusal := lease.AsError(err)
			result.Skipped = append(result.Skipped, lease.Reason{
				Code: string(refusal.Code), WorkItemID: id, Message: refusal.Message, Hint: refusal.Details.Hint,
			})
		default:
			return nil, err
		}
	}
	result.Warnings = append(result.Warnings, worktree.Trees{Board: board, Repo: g.code()}.Tidy(ctx, result.Consumed...)...)
	return result, nil
}

func (g Gate) mergedSpan(ctx context.Context, r Range) (*span, error) {
	if g.Repo != nil && r.Base == "" {
		head, err := obtain(ctx, g.Repo, r.Head)
		if err != nil {
			return nil, err
		}
		parents, err := g.Repo.Parents(ctx, head)
		if err != nil {
			return nil, err
		}
		r.Base = append(parents, head)[0]
	}
	return g.resolve(ctx, r)
}

// mainBranch asks the remote, so that a checked-out feature branch is never taken for merged.
func (g Gate) mainBranch(ctx context.Context) (string, error) {
	file, err := settings.Load(ctx, g.Repo)
	if err != nil {
		return "", err
	}
	if tip, err := g.code().RemoteTip(ctx, cmp.Or(file.Gate.Base, "HEAD")); tip != "" || err != nil {
		return tip, err
	}
	remote, local, err := g.code().MainBranches(ctx, file.Gate.Base, "")
	if known := slices.Concat(remote, local); len(known) > 0 || err != nil {
		return append(known, "")[0], err
	}
	return "", lease.Errorf(lease.CodeUsage, "cannot tell which branch is the main one").Hint("acop consume --merged --head BRANCH")
}

// contains reports whether the item's change is in the head: as its own commit,
// with the same files, or merged into files that have moved on.
func (s *span) contains(ctx context.Context, t *engine.Traced, inHead map[string]lease.FileVersion) (bool, error) {
	if t.Item.Completion == nil || len(t.Item.Completion.Change.Paths()) == 0 {
		return false, nil
	}
	if seen := (code.Repo{Repo: s.repo}).Sight(ctx, t.Item.Completion.Change, s.head, inHead); seen.Present || len(seen.Untouched) > 0 {
		return seen.Present, nil
	}
	changes, _, err := s.load(ctx, []*lease.Item{t.Item})
	if err != nil || len(changes) == 0 {
		return false, err
	}
	for _, step := range s.steps() {
		part := *s
		part.base, part.fork = step[0], step[0]
		found, err := part.compare(ctx, changes, step[1])
		if err != nil || !slices.ContainsFunc(found.unexplained, func(d difference) bool { return d.itemID != "" }) {
			return err == nil, err
		}
	}
	return false, nil
}
