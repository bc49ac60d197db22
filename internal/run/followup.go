package run

import (
	"context"
	"fmt"

	"acop/internal/agent"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

const longestFollowUpTitle = 200

// fileFollowUps makes items of the work that an agent found, which wait for a person. What cannot be filed becomes a
// warning, since the item's own work is none the worse for it.
func (t *workTask) fileFollowUps(ctx context.Context, found []agent.FollowUp) {
	if len(found) == 0 {
		return
	}
	unfiled := func(found []agent.FollowUp, why string) {
		var titles []string
		for _, one := range found {
			titles = append(titles, one.Title)
		}
		t.warnings = append(t.warnings,
			fmt.Sprintf("follow-up work found in %s was not filed (%s): %s", t.ID(), why, listed(titles)))
	}
	// An ID comes of the first round and the title, so any later run finds what was filed, even once it is cancelled.
	first := t.ID()
	if earlier := t.item.Earlier; len(earlier) > 0 {
		first = earlier[len(earlier)-1].ID
	}
	prefix := "f-" + text.Digest(first, digestLength) + "-"
	before, err := verbs.ListSeen(ctx, t.stage.Board, engine.ListRequest{Prefix: prefix, All: true})
	if err != nil {
		unfiled(found, err.Error())
		return
	}
	filed := set.Set[string]{}
	for _, item := range before.WorkItems {
		filed.Add(item.ID)
	}
	for i, one := range found {
		id := prefix + text.Digest(text.PlainTitle(one.Title), digestLength)
		if filed[id] {
			continue
		}
		if len(filed) >= agent.MostFollowUps {
			unfiled(found[i:], fmt.Sprintf("an item may have %d", agent.MostFollowUps))
			return
		}
		if _, err := verbs.Create.Call(ctx, t.stage.Board, t.followUpDraft(id, one)); err != nil {
			unfiled(found[i:], err.Error())
			return
		}
		filed.Add(id)
		t.stage.View.Event(ui.TonePlain, t.ID(),
			"found "+id+", which waits for a person: "+text.Shorten(one.Title, longestFollowUpTitle))
	}
}

// followUpDraft has no parent, since an epic would wait for it.
func (t *workTask) followUpDraft(id string, found agent.FollowUp) lease.Draft {
	draft := lease.Draft{FoundIn: t.ID()}
	draft.WorkItem = lease.WorkItem{
		ID: id, Status: lease.Blocked, Branch: t.item.WorkItem.Branch, Repo: t.item.WorkItem.Repo,
		Title: text.Shorten(found.Title, longestFollowUpTitle), Summary: text.Shorten(found.Summary, longestSummary),
	}
	draft.Blockers = []lease.Blocker{{
		Code: verbs.BlockerFollowUp, Severity: "medium", ExternalDecision: true,
		Summary: "proposed by the agent that worked on " + t.ID() + "; unblock it to have it done, or cancel it",
	}}
	return draft
}

// digestLength is that of each half of a follow-up's ID.
const digestLength = 7
