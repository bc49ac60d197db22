// Package issues keeps a board level with the host's open issues that have one label.
//
// It acts on the state of both, so any number of runs may do it at once, and a new one carries on for a dead one.
package issues

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/host"
	"acop/internal/plan"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// closedNote is the ID of the note that tells a reopened issue from one that is still to be closed.
const closedNote = "issue-closed"

// Tracker is one label on one host. It is not safe for concurrent use.
type Tracker struct {
	Host  host.Host
	Board *engine.Board
	Label string
	// IsOnMain reports whether a landed item is on the main branch, and not only on another.
	IsOnMain func(ctx context.Context, id string) bool
}

// Outcome is what one look found and did.
type Outcome struct {
	// Listed counts the open issues with the label, and Known the items that earlier looks made for it.
	Listed, Known int
	// Created and Changed count items.
	Created, Changed int
	// Open has the IDs of the items for the open issues.
	Open []string
	// LeftOut says why each of some open issues is not built, by the ID that its item has or would have.
	LeftOut map[string]string
}

// tracked is the current round of an issue's item.
type tracked struct {
	*lease.Item
	// closed says that acop has seen to the issue since the item landed.
	closed bool
}

// label is the label as a board can store it.
func (t *Tracker) label() string { return text.Shorten(text.Line(t.Label), lease.MaxIDBytes/4) }

// Look closes the issues whose work has landed, imports the open ones, and holds the work of those that have gone.
func (t *Tracker) Look(ctx context.Context) (*Outcome, error) {
	// The board comes first. Otherwise an issue that another run has just imported would seem to have gone.
	items, err := t.closeLanded(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := t.Host.Issues(ctx, t.Label)
	if err != nil {
		return nil, fmt.Errorf("reading the issues with the label %q: %w", t.Label, err)
	}
	slices.SortFunc(listed, func(a, b host.Issue) int { return cmp.Compare(a.Number, b.Number) })
	outcome := &Outcome{Listed: len(listed), LeftOut: map[string]string{}}
	tasks, err := t.choose(ctx, listed, items, outcome)
	if err != nil {
		return nil, err
	}
	if err := t.store(ctx, tasks, items, outcome); err != nil {
		return nil, err
	}
	wanted := set.By(tasks, func(task plan.Issue) int { return task.Number })
	for _, number := range slices.Sorted(maps.Keys(items)) {
		if slices.Contains(items[number].Labels, t.label()) {
			outcome.Known++
		}
		if err := t.follow(ctx, items[number].Item, wanted[number], outcome); err != nil {
			return nil, err
		}
	}
	return outcome, nil
}

// CloseLanded closes the issues whose work is on the main branch.
func (t *Tracker) CloseLanded(ctx context.Context) error {
	_, err := t.closeLanded(ctx)
	return err
}

// closeLanded returns the items as they were before it.
func (t *Tracker) closeLanded(ctx context.Context) (map[int]tracked, error) {
	items, err := t.read(ctx)
	if err != nil {
		return nil, err
	}
	for number, item := range items {
		if _, ours := host.IssueOf(&item.WorkItem); !ours || item.Status() != lease.Consumed || item.closed ||
			!slices.Contains(item.Labels, t.label()) || !t.IsOnMain(ctx, item.ID()) {
			continue
		}
		if err := t.Host.CloseIssue(ctx, number); err != nil {
			return nil, fmt.Errorf("%s has landed, but its issue is not closed: %w", item.ID(), err)
		}
		note := lease.Entry{ID: closedNote, WorkItemID: item.ID(), Summary: "Its issue was closed."}
		if _, err := verbs.Post.Call(ctx, t.Board, note); err != nil {
			// Another run may have said so first, under its own name.
			if now, failure := t.read(ctx); failure != nil || !now[number].closed {
				return nil, err
			}
		}
	}
	return items, nil
}

// read returns the items that have an issue's ID, by its number.
func (t *Tracker) read(ctx context.Context) (items map[int]tracked, err error) {
	_, err = engine.ReadFresh(ctx, t.Board, func(v *engine.View) (*engine.Reply, error) {
		items = map[int]tracked{}
		all, _, err := v.List(engine.ListRequest{Prefix: plan.IssuePrefix, Statuses: lease.Statuses()})
		if err != nil {
			return nil, err
		}
		for _, first := range all {
			number, ok := plan.IssueNumber(first.ID())
			if !ok {
				continue
			}
			_, current, err := board.Current(v.Find, first.ID())
			if err != nil {
				return nil, err
			}
			current = cmp.Or(current, first)
			note, err := v.Entry(current.ID(), closedNote)
			if err != nil {
				return nil, err
			}
			items[number] = tracked{Item: current, closed: note != nil}
		}
		return &engine.Reply{}, nil
	})
	return items, err
}

// choose returns the issues that are to be built, with the words that may reach an agent.
func (t *Tracker) choose(
	ctx context.Context, listed []host.Issue, items map[int]tracked, outcome *Outcome,
) (tasks []plan.Issue, err error) {
	people := writers{host: t.Host, known: map[string]bool{}}
	for _, issue := range listed {
		id, item := plan.IssueID(issue.Number), items[issue.Number]
		switch {
		case item.Item == nil:
		case item.WorkItem.SourceHandoffID != host.IssueSource(issue.Number):
			outcome.LeftOut[id] = "the board has other work under its ID"
			continue
		case item.closed:
			outcome.LeftOut[id] = "it is open again after its work landed; open a new issue for further work"
			continue
		case item.Status() == lease.Consumed:
			outcome.Open = append(outcome.Open, id)
			continue
		case item.Status().Terminal():
			outcome.LeftOut[id] = "its item is " + string(item.Status()) + "; close it, or open a new issue"
			continue
		}
		task, whyNot, err := people.vouched(ctx, issue, item.Item)
		if err != nil {
			return nil, fmt.Errorf("finding out who has write access: %w", err)
		}
		if whyNot != "" {
			outcome.LeftOut[id] = whyNot
			continue
		}
		tasks, outcome.Open = append(tasks, task), append(outcome.Open, id)
	}
	return tasks, nil
}

func (t *Tracker) store(ctx context.Context, tasks []plan.Issue, items map[int]tracked, outcome *Outcome) error {
	drafts, err := plan.FromIssues(tasks)
	if err != nil || len(drafts) == 0 {
		return err
	}
	for i, task := range tasks {
		d := &drafts[i]
		d.WorkItem.SourceHandoffID, d.Labels = host.IssueSource(task.Number), []string{t.label()}
		item := items[task.Number].Item
		if item == nil {
			continue
		}
		// What people have added on the board stays. A label that the issue has lost does not.
		kept := slices.DeleteFunc(slices.Clone(item.Labels), func(label string) bool {
			return label != t.label() && slices.ContainsFunc(item.Blockers, func(b lease.Blocker) bool {
				return b.Summary == whyWithdrawn(label)
			})
		})
		d.Labels = append(kept, d.Labels...)
		d.WorkItem.Priority = ""
		if item.FencingToken > 0 || item.Supersedes != "" {
			d.After = nil // Its work is built on what it had.
		} else {
			d.After = slices.Concat(item.After, newUpstream(item, d.After, items))
		}
	}
	imported, err := verbs.Import.Call(ctx, t.Board, verbs.ImportRequest{Drafts: drafts})
	if err != nil {
		return err
	}
	outcome.Created, outcome.Changed = imported.Created, imported.Updated
	return nil
}

// newUpstream returns those of some issues' items that an item does not come after yet.
func newUpstream(item *lease.Item, ids []string, items map[int]tracked) []string {
	return slices.DeleteFunc(ids, func(id string) bool {
		number, _ := plan.IssueNumber(id)
		current := items[number].Item
		return slices.Contains(item.After, id) || current != nil && slices.Contains(item.After, current.ID())
	})
}

func whyWithdrawn(label string) string {
	return fmt.Sprintf("its issue is closed, or has lost the label %q", label)
}

// follow holds waiting work whose issue has gone, and frees it when the issue is back.
func (t *Tracker) follow(ctx context.Context, item *lease.Item, wanted bool, outcome *Outcome) (err error) {
	_, ours := host.IssueOf(&item.WorkItem)
	held := slices.ContainsFunc(item.Blockers, verbs.IsWithdrawn)
	subject := verbs.ItemRequest{ID: item.ID()}
	switch {
	case !ours || !item.Status().Waiting():
		return nil
	case wanted && held:
		_, err = verbs.Unblock.Call(
			ctx,
			t.Board,
			verbs.UnblockRequest{ItemRequest: subject, Code: verbs.BlockerWithdrawn},
		)
	case !wanted && !held && slices.Contains(item.Labels, t.label()):
		subject.Reason = whyWithdrawn(t.label())
		_, err = verbs.Block.Call(ctx, t.Board, verbs.BlockRequest{ItemRequest: subject, Code: verbs.BlockerWithdrawn})
	default:
		return nil
	}
	outcome.Changed++
	if err == nil {
		return nil
	}
	// Another run may have done the same, or moved the item on.
	now, failure := verbs.Show.Call(ctx, t.Board, verbs.ItemRequest{ID: item.ID()})
	if failure == nil &&
		(!now.WorkItem.Status.Waiting() || slices.ContainsFunc(now.Blockers, verbs.IsWithdrawn) != held) {
		return nil
	}
	return err
}
