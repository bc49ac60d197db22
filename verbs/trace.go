package verbs

import (
	"context"
	"fmt"
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// TraceRequest asks which items some code belongs to.
type TraceRequest struct {
	// IDs are looked up as they are, Commits among those recorded at completion,
	// and Branch among the branches that items target or were completed on.
	IDs     []string `json:"work_item_ids,omitempty"`
	Commits []string `json:"commits,omitempty"`
	Branch  string   `json:"branch,omitempty"`
	// Accepted adds all work that is accepted and not yet consumed.
	Accepted bool `json:"accepted,omitempty"`
	// FoundationOf asks for the landed work that an item comes after.
	FoundationOf string `json:"foundation_of,omitempty"`
	// Cached allows an answer from the last state seen. Without it the answer is never stale.
	Cached bool `json:"cached,omitempty"`
}

// TraceResult leads from names, commits and the branch to items. A superseded
// item has handed over, so every value is the ID of one that is not.
type TraceResult struct {
	engine.Reply
	// Board is "open" or "signed".
	Board string `json:"board"`
	// ByID lacks the IDs that the board does not have.
	ByID       map[string]string   `json:"by_id"`
	ByCommit   map[string][]string `json:"by_commit"`
	OnBranch   []string            `json:"on_branch"`
	Items      map[string]*Traced  `json:"items"`
	Foundation board.Foundation    `json:"foundation,omitzero"`
}

// Traced is an item as a merge gate needs it.
type Traced struct {
	Item *lease.Item `json:"item"`
	// Unmet is what the policy gates, and rejections upstream, hold against accepted work.
	Unmet []lease.Reason `json:"unmet,omitempty"`
	// Pause is what keeps accepted work from landing, if anything does. It may be the board's.
	Pause *lease.Paused `json:"pause,omitempty"`
	// Implied is what the item comes after beside its own list: its children, and what its epics come after.
	Implied []string `json:"implied_after,omitempty"`
}

// traceCode finds the items behind some code.
func traceCode(ctx context.Context, b *engine.Board, req TraceRequest) (*TraceResult, error) {
	return engine.ReadCachedIf(ctx, b, req.Cached, func(v *engine.View) (*TraceResult, error) {
		result := &TraceResult{ByID: map[string]string{}, ByCommit: map[string][]string{}, Items: map[string]*Traced{}}
		if result.Board = v.Kind(); v.Members != nil && b.Location().Trust == "" {
			result.Warnings = []string{engine.Unpinned + "; " + engine.PinHint}
		}
		for _, id := range req.IDs {
			current, err := trace(v, result, id)
			if err != nil {
				return nil, err
			}
			if len(current) > 0 {
				result.ByID[id] = current[0]
			}
		}
		for _, commit := range req.Commits {
			ids, err := v.CompletedAt(commit)
			if err == nil && len(ids) > 0 {
				result.ByCommit[commit], err = trace(v, result, ids...)
			}
			if err != nil {
				return nil, err
			}
		}
		if req.Branch != "" {
			ids, err := v.OnBranch(req.Branch)
			if err == nil {
				result.OnBranch, err = trace(v, result, ids...)
			}
			if err != nil {
				return nil, err
			}
		}
		if req.FoundationOf != "" {
			item, err := v.Get(req.FoundationOf)
			if err == nil {
				result.Foundation, err = board.FoundationOf(v.Find, item)
			}
			if err != nil {
				return nil, err
			}
		}
		if req.Accepted {
			accepted, _, err := v.List(engine.ListRequest{Statuses: []lease.Status{lease.Accepted}})
			for _, item := range accepted {
				result.Items[item.ID()] = &Traced{Item: item}
			}
			return result, err
		}
		return result, nil
	})
}

// trace adds the items that now stand for these IDs to the result, and returns their IDs.
func trace(v *engine.View, result *TraceResult, ids ...string) ([]string, error) {
	var current []string
	for _, named := range ids {
		id, item, err := board.Current(v.Find, named)
		if err != nil {
			return nil, err
		}
		if item != nil && !slices.Contains(current, id) {
			current, result.Items[id] = append(current, id), &Traced{Item: item}
			if result.Items[id].Implied, err = board.Implied(v.Find, item); err != nil {
				return nil, err
			}
			if !item.Status().Delivered() {
				continue
			}
			if result.Items[id].Pause, err = v.AnyPause(v.Peek, item); err != nil {
				return nil, err
			}
			if refusal, err := v.Objections(item, lease.Ready, lease.Consumed); err != nil {
				return nil, err
			} else if refusal != nil {
				result.Items[id].Unmet = refusal.Details.Reasons
			}
			rejected, err := rejectedUpstream(v, item)
			if err != nil {
				return nil, err
			}
			result.Items[id].Unmet = append(result.Items[id].Unmet, rejected...)
			lost, err := cancelledUpstream(v, item)
			if err != nil {
				return nil, err
			}
			result.Items[id].Unmet = append(result.Items[id].Unmet, lost...)
		}
	}
	return current, nil
}

// rejectedUpstream finds work that an item comes after, however indirectly, and that was sent back and is not accepted
// again.
func rejectedUpstream(v *engine.View, item *lease.Item) (reasons []lease.Reason, err error) {
	seen := set.Set[string]{}
	for queue := []*lease.Item{item}; len(queue) > 0; queue = queue[1:] {
		if queue[0].Status() == lease.Consumed {
			continue
		}
		implied, err := board.Implied(v.Find, queue[0])
		if err != nil {
			return nil, err
		}
		for _, named := range slices.Concat(queue[0].After, implied) {
			id, upstream, err := board.Current(v.Find, named)
			switch {
			case err != nil:
				return nil, err
			case upstream == nil || !seen.Add(id):
			case upstream.Status().Delivered():
				queue = append(queue, upstream)
			case upstream.Supersedes != "":
				reasons = append(reasons, lease.Reason{
					Code:       "upstream_rejected",
					WorkItemID: item.ID(),
					Hint:       "acop show " + text.ShellWord(id),
					Message: fmt.Sprintf(
						"%s comes after %s, which was sent back, and %s is %s",
						item.ID(),
						upstream.Supersedes,
						id,
						upstream.Status(),
					),
				})
			}
		}
	}
	return reasons, nil
}
