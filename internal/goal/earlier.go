package goal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/plan"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

const longestNews = 1000

// Recall sets Earlier from the drafts of a plan, and from what has become of their items.
func (r *Request) Recall(ctx context.Context, board engine.Service, drafts []lease.Draft) error {
	for _, draft := range drafts {
		task := Task{Draft: draft}
		if id := draft.WorkItem.ID; r.OnBoard(id) {
			item, err := verbs.ShowSeen(ctx, board, id)
			if err == nil && item.CurrentRound != "" {
				item, err = verbs.ShowSeen(ctx, board, item.CurrentRound)
			}
			if err != nil {
				return err
			}
			task.Status, task.News = item.WorkItem.Status, newsOf(item)
		}
		r.Earlier = append(r.Earlier, task)
	}
	return nil
}

func newsOf(item *verbs.ShowResult) (news []string) {
	add := func(what, words string) {
		if words != "" {
			news = append(news, what+": "+text.Shorten(text.Line(words), longestNews))
		}
	}
	add("reason", item.Reason)
	for _, round := range item.Earlier {
		add("an earlier round was sent back", round.Reason)
	}
	for _, blocker := range item.Blockers {
		if !blocker.IsDependency() {
			add("blocked", cmp.Or(blocker.Summary, blocker.Code))
		}
	}
	if item.Hold != nil {
		add("held", item.Hold.Reason)
	}
	if last := len(item.Attempts) - 1; last >= 0 && item.Attempts[last].Outcome == lease.OutcomeFailed {
		add("its last run failed", item.Attempts[last].Cause)
	}
	if item.Completion != nil {
		add("its worker's summary", item.Completion.Summary)
	}
	for _, told := range slices.Concat(item.Told, item.Answers) {
		add("a person said", strings.TrimSpace(told.Summary+" "+told.Details))
	}
	return news
}

// News lists the earlier plan's items for an agent.
func (r *Request) News() string {
	var list strings.Builder
	for _, task := range r.Earlier {
		state := string(task.Status)
		switch {
		case task.Status == lease.Consumed:
			state = "finished on the board: consumed, which means landed"
		case task.Status.Finished():
			state = "finished on the board: " + state
		case task.Done():
			state = "done according to the document; leave it out"
		case task.Status == "":
			state = "not on the board yet"
		}
		fmt.Fprintf(&list, "%s: %s (%s)\n", text.Line(task.WorkItem.ID), text.Line(task.WorkItem.Title), state)
		for _, news := range task.News {
			fmt.Fprintf(&list, "  %s\n", news)
		}
	}
	return list.String()
}

// Outline is the text of a plan that has no single file.
func Outline(drafts []lease.Draft) string {
	var outline strings.Builder
	for _, d := range drafts {
		fmt.Fprintf(&outline, "# %s: %s\n\n%s\n\n", d.WorkItem.ID, d.WorkItem.Title, d.WorkItem.Summary)
	}
	return outline.String()
}

// Match returns the drafts of a plan under the IDs of their items, as an import would match them.
func Match(ctx context.Context, board engine.Service, file plan.File) ([]lease.Draft, error) {
	req := verbs.ImportRequest{Drafts: file.Drafts, Plan: file.Source, DryRun: true}
	tried, err := verbs.ImportFile(ctx, board, req)
	if err != nil {
		return nil, err
	}
	var matching plan.Matching
	for _, id := range tried.IDs {
		// A plan names work by its first round.
		item, err := verbs.ShowSeen(ctx, board, id)
		switch {
		case lease.HasCode(err, lease.CodeNotFound):
			id = firstRound(file.Drafts[len(matching.Tasks)], id)
		case err != nil:
			return nil, err
		case len(item.Earlier) > 0:
			id = item.Earlier[len(item.Earlier)-1].ID
		}
		matching.Tasks = append(matching.Tasks, &plan.Pairing{ID: id})
	}
	return matching.Rename(file.Drafts), nil
}

// firstRound is for an ID that the board lacks. If the draft is done, that may be a round that an import would add.
func firstRound(draft lease.Draft, id string) string {
	if draft.WorkItem.Status.Finished() {
		return draft.WorkItem.ID
	}
	return id
}

// Remembered returns the items that were imported from a plan, for one that import now refuses.
func Remembered(ctx context.Context, b *engine.Board, name string) (drafts []lease.Draft, err error) {
	_, err = engine.Read(ctx, b, func(v *engine.View) (*engine.Reply, error) {
		var items []*lease.Item
		err := v.EachRelated([]string{name}, nil, func(item *lease.Item) { items = append(items, item) })
		slices.SortFunc(items, board.CompareAge)
		drafts = nil
		for _, item := range items {
			if item.Task == nil || item.Task.Plan != name || item.Supersedes != "" {
				continue
			}
			draft := lease.Draft{Parent: item.Parent, Labels: item.Labels, Lane: item.Lane}
			draft.WorkItem, draft.Requirements = item.WorkItem, item.Requirements
			draft.WorkItem.Status = ""
			drafts = append(drafts, draft)
		}
		return &engine.Reply{}, err
	})
	return drafts, err
}

// Begun returns the work that the board has for a goal, as drafts that change nothing. found is true even if all of
// that work was cancelled.
func (g Goal) Begun(ctx context.Context, board engine.Service) (drafts []lease.Draft, found bool, err error) {
	listed, err := verbs.List.Call(ctx, board, engine.ListRequest{All: true, Labels: []string{g.Label()}})
	if err != nil {
		return nil, false, err
	}
	if listed.Stale {
		return nil, false, lease.Errorf(lease.CodeUnavailable, "cannot tell whether the board has a plan for this goal").
			Hint("acop doctor")
	}
	for _, item := range listed.WorkItems {
		pause := listed.Pauses[item.ID]
		left := slices.ContainsFunc(listed.Blockers[item.ID], lease.Blocker.OfPlan) || (pause != nil && pause.OfPlan())
		if !left && item.Status != lease.Superseded && item.Status != lease.Cancelled {
			var draft lease.Draft
			draft.WorkItem.ID = item.ID
			drafts = append(drafts, draft)
		}
	}
	return drafts, listed.Total > 0, nil
}
