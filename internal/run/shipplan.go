package run

import (
	"context"
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// judgedByPlan reports whether the run's exit status is about the open tasks of its file, and no other work.
func (r *shipRun) judgedByPlan() bool {
	return (r.Plan != nil || r.CarriesOn) && !r.narrowed() && r.Issues == ""
}

// unshipped counts the open tasks of the plan that are not on the branch. It lists as waiting those that no stage
// would ever take.
func (r *shipRun) unshipped(ctx context.Context) (count int, err error) {
	waiting := set.By(r.result.Waiting, func(w Wait) string { return w.ID })
	tree, _, err := r.Worker.Store().LastSeen()
	if err != nil {
		return 0, engine.Explain(err)
	}
	open := slices.DeleteFunc(slices.Clone(r.Drafts), func(d lease.Draft) bool { return d.WorkItem.Status.Finished() })
	_, err = engine.AnswerAt(ctx, r.Worker, tree, func(v *engine.View) (*engine.Reply, error) {
		for _, draft := range open {
			id, item, err := board.Current(v.Find, draft.WorkItem.ID)
			if err != nil {
				return nil, err
			}
			if !waiting[id] && item != nil && item.Status() == lease.Consumed {
				continue
			}
			count++
			if waiting.Add(id) {
				r.result.Waiting = append(r.result.Waiting, Wait{id, whyUnshipped(item)})
				r.view.note(id, "waits: "+whyUnshipped(item))
			}
		}
		return &engine.Reply{}, nil
	})
	return count, err
}

func whyUnshipped(item *lease.Item) string {
	switch {
	case item == nil:
		return "is open in the plan, and not on the board"
	case item.Imported && item.Status() == lease.Accepted:
		return "is open in the plan, but was imported as done; mark it as done there, or have it built: acop reject " +
			text.ShellWord(item.ID()) + " --reason TEXT"
	case item.Status().Terminal():
		return "is open in the plan, but " + string(item.Status()) +
			" on the board; take it out of the plan, or import it with --new TASK"
	}
	return "is open in the plan, and " + string(item.Status()) + " on the board"
}
