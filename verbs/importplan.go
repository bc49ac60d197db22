package verbs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/internal/plan"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// ImportFile imports what was read from a plan. The board cannot see files, so where it has to know whether another
// plan has moved, this looks and asks again.
func ImportFile(ctx context.Context, service engine.Service, req ImportRequest) (*ImportResult, error) {
	for {
		result, err := Import.Call(ctx, service, req)
		others := plan.Asks(err)
		if len(others) == 0 || req.Plan == nil {
			return result, err
		}
		if _, looked := req.Plan.Exists[others[0]]; looked {
			return nil, err
		}
		for _, other := range others {
			req.Plan.Look(other, req.Drafts)
		}
	}
}

// follower keeps the board true to a plan: each item remembers its task, and is held while that is not in the file.
type follower struct {
	tx *engine.Tx
	ImportRequest
	*plan.Matching
	// left has the live rounds of the work that the file no longer has.
	left set.Set[string]
}

// match returns the drafts under the IDs of their items.
func (f *follower) match() ([]lease.Draft, error) {
	if f.Plan == nil {
		if len(f.Same)+len(f.New) > 0 {
			return nil, lease.Errorf(lease.CodeUsage, "--same and --new are for plans; documents go by their IDs")
		}
		return unpacked(f.Drafts)
	}
	var board plan.Board
	choices := plan.Choices{Same: f.Same, New: f.New}
	err := f.tx.EachRelated(f.Plan.OwnPlans(), f.Plan.Related(f.Drafts, choices), board.Add)
	if err != nil {
		return nil, err
	}
	if f.Matching, err = f.Plan.Match(f.Drafts, &board, choices); err != nil {
		return nil, err
	}
	f.left = set.By(f.Left, func(k *plan.Known) string { return k.Live })
	drafts := f.Rename(f.Drafts)
	for i, p := range f.Tasks {
		drafts[i].Task = nil
		if p.Item != nil {
			if err := f.fit(&drafts[i], p); err != nil {
				return nil, err
			}
		}
	}
	return drafts, nil
}

// unpacked reads what an export carries, for documents that a program sends as they are.
func unpacked(drafts []lease.Draft) ([]lease.Draft, error) {
	if !slices.ContainsFunc(drafts, func(d lease.Draft) bool { return len(d.Artifacts) > 0 }) {
		return drafts, nil
	}
	drafts = slices.Clone(drafts)
	for i := range drafts {
		if err := drafts[i].Unpack(); err != nil {
			return nil, locate(&drafts[i], err)
		}
	}
	return drafts, nil
}

// fit leaves out of a draft what the file has not changed, so that edits on the board last, and ends a hold.
func (f *follower) fit(d *lease.Draft, p *plan.Pairing) error {
	item, err := f.tx.Get(p.Item.Live)
	if err != nil {
		return err
	}
	if was := p.Item.Task; p.Item.Remembered {
		if was.Title == p.Task.Title {
			d.WorkItem.Title = ""
		}
		if was.Summary == p.Task.Summary {
			d.WorkItem.Summary = ""
		}
	}
	if was := p.Item.Task; was.Left || p.Item.Remembered && !p.Borrowed && was.Plan != p.Task.Plan {
		if err := f.needPerson("bring " + item.ID() + " into this plan"); err != nil {
			return err
		}
	}
	if item.Status().Terminal() {
		return nil
	}
	if item.HeldByPlan() {
		item.ReturnToPlan()
		f.tx.Save(item)
	}
	isLeft := func(id string) bool { return f.left[id] }
	switch {
	case !slices.ContainsFunc(item.After, isLeft):
	case item.Status().Waiting() && d.After == nil:
		d.After = slices.DeleteFunc(slices.Clone(item.After), isLeft)
	case !item.Status().Waiting() && d.After != nil:
		// Its change is built on that work, and must not take it to the branch.
		d.After = slices.Concat(d.After, slices.DeleteFunc(slices.Clone(item.After), func(id string) bool {
			return !f.left[id]
		}))
	}
	return nil
}

// holdLeft holds the work that has left the file. It comes before the drafts, whose epics must not wait for that work.
func (f *follower) holdLeft() (held []string, err error) {
	if f.Plan == nil {
		return nil, nil
	}
	for _, known := range f.Left {
		item, err := f.tx.Get(known.Live)
		if err != nil {
			return nil, err
		}
		// A person's pause holds it already, and one who has lifted the hold wants the work done.
		if known.Task.Left || item.IsPaused() {
			continue
		}
		if err := f.needPerson("take " + item.ID() + " out of its plan"); err != nil {
			return nil, err
		}
		task := known.Task
		task.Plan, task.Left = f.Plan.Name, true
		if err := f.remember(item, task); err != nil {
			return nil, err
		}
		if item.Status().Terminal() || item.Imported || item.FinishedAsEpic() {
			continue
		}
		if err := f.hold(item); err != nil {
			return nil, err
		}
		held = append(held, item.ID())
	}
	return held, nil
}

// needPerson refuses a step that an agent's own copy of the plan, which may be old or edited, cannot decide.
func (f *follower) needPerson(step string) error {
	if f.Plan == nil || !f.Plan.Unofficial {
		return nil
	}
	return lease.Errorf(lease.CodeForbidden,
		"acop started this process, or made its directory, so its import may not %s", step).
		Hint("add work with acop create, and leave the plan to a person in their own checkout")
}

func (f *follower) hold(item *lease.Item) error {
	if err := f.tx.NeedFeature("that " + item.ID() + " has left its plan"); err != nil {
		return err
	}
	f.tx.Save(item)
	if err := f.leaveEpic(item); err != nil {
		return err
	}
	if !item.Status().Waiting() {
		item.Pause = &lease.Pause{Agent: f.tx.Agent, At: f.tx.Now, LeftPlan: f.Plan.Name}
		return nil
	}
	return item.Block(lease.Blocker{
		Code: lease.BlockerLeftPlan, Severity: "low", Summary: "its task is no longer in its plan",
	})
}

func (f *follower) leaveEpic(item *lease.Item) error {
	if item.Parent == "" {
		return nil
	}
	before := item.Clone()
	item.Parent = ""
	f.tx.Save(item)
	_, err := f.tx.Reparent(before, item)
	return err
}

// finish has the items remember their tasks, and adds to the result what the drafts alone do not tell.
func (f *follower) finish(result *ImportResult) error {
	if f.Plan == nil {
		return nil
	}
	var renamed []string
	for i, p := range f.Tasks {
		item, err := f.tx.Get(result.IDs[i])
		if err != nil {
			return err
		}
		if given := f.Drafts[i].WorkItem.ID; p.Item == nil && p.ID != given {
			renamed = append(renamed, given+" is "+p.ID)
		}
		if f.left[item.Parent] && f.Drafts[i].Parent == "" && !item.Status().Terminal() {
			if err := f.leaveEpic(item); err != nil {
				return err
			}
		}
		if p.Item != nil && p.Task.Title == "" {
			p.Task.Title = p.Item.Task.Title
		}
		if !p.Borrowed {
			if err := f.remember(item, p.Task); err != nil {
				return err
			}
		}
	}
	if len(renamed) > 0 {
		result.Warnings = append(result.Warnings, "other items have the IDs of new tasks, so "+someOf(renamed))
	}
	if len(result.Held) > 0 {
		held := "held"
		if f.DryRun {
			held = "would be held"
		}
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"%s until the file has them again: %s; to end one: acop cancel ID", held, someOf(result.Held)))
	}
	return nil
}

func someOf(list []string) string { return text.Shorten(strings.Join(list, ", "), 300) }

// remember stores an item's task. It keeps from shutting out earlier releases where nothing depends on it.
func (f *follower) remember(item *lease.Item, task lease.Task) error {
	if item.Task != nil && *item.Task == task {
		return nil
	}
	if !f.tx.ListsAttempts() && (f.tx.Members != nil || item.Status().Terminal() && !f.tx.IsSaved(item.ID())) {
		if len(f.Same)+len(f.New) == 0 && item.Task == nil {
			return nil
		}
		if err := f.tx.NeedFeature("the task of " + item.ID()); err != nil {
			return err
		}
	}
	item.Task = &task
	f.tx.Save(item)
	return nil
}
