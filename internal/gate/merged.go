package gate

import (
	"context"
	"maps"
	"slices"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/service"
	"acop/lease"
	"acop/verbs"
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
	traced, err := verbs.Trace.Call(ctx, board, verbs.TraceRequest{Accepted: true})
	if err != nil {
		return nil, err
	}
	result := &ConsumeResult{Reply: traced.Reply, Head: s.head, Consumed: []string{}, Skipped: []lease.Reason{}}
	for _, id := range slices.Sorted(maps.Keys(traced.Items)) {
		merged, err := s.contains(ctx, traced.Items[id].Item)
		if err != nil {
			return nil, err
		}
		if !merged {
			continue
		}
		_, err = verbs.Consume.Call(
			ctx,
			board,
			verbs.ConsumeRequest{ID: id, Reason: "merged in " + s.head[:12], LandedIn: s.head},
		)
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
	result.Warnings = append(result.Warnings, checkout.Clone{Board: board, Repo: g.Repo}.Tidy(ctx)...)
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
	branches, err := checkout.ReadBranches(ctx, g.Repo, g.Repo.Remote())
	if err == nil && branches.Tips[branches.Main] == "" {
		branches, err = checkout.KnownBranches(ctx, g.Repo)
	}
	if err != nil {
		return "", err
	}
	if tip := branches.Tips[branches.Main]; tip != "" {
		return tip, nil
	}
	return "", lease.Errorf(lease.CodeUsage, "cannot tell which branch is the main one").
		Hint("acop consume --merged --head BRANCH")
}

// contains reports whether the item's change is in the head.
func (s *span) contains(ctx context.Context, item *lease.Item) (bool, error) {
	if item.Completion == nil || len(item.Completion.Change.Paths()) == 0 {
		return false, nil
	}
	change := item.Completion.Change
	found, err := checkout.Find(ctx, s.repo, s.merger, change, s.head)
	if err == nil && found.State == checkout.Unknown {
		// The commit may settle what its stored list cannot.
		if _, err := s.fetch(ctx, item); err != nil {
			return false, err
		}
		found, err = checkout.Find(ctx, s.repo, s.merger, change, s.head)
	}
	if err != nil || found.State == checkout.Present || found.State == checkout.Reverted {
		return found.State == checkout.Present, err
	}
	// The gate lets exempt files differ from what was accepted, so the others decide.
	isExempt := func(file lease.FileChange) bool { return exempts(s.settings, file.Path) }
	guarded := slices.DeleteFunc(slices.Clone(change.Files), isExempt)
	if change.Omitted > 0 || len(guarded) == 0 || len(guarded) == len(change.Files) {
		return false, nil
	}
	found, err = checkout.Find(ctx, s.repo, s.merger, &lease.Change{Base: change.Base, Files: guarded}, s.head)
	return found.State == checkout.Present, err
}
