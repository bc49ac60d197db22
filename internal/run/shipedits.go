package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"acop/internal/plan"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

// checkEdits fails a run whose plan has gained open tasks since it was imported. Exit 0 is about the file as it is now.
func (r *shipRun) checkEdits(ctx context.Context) error {
	if r.Reread == nil || !r.judgedByPlan() || ctx.Err() != nil {
		return nil
	}
	const hint = "run the same command again, which imports the plan as it is now"
	file, err := r.Reread(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return lease.Errorf(lease.CodeNotActionable, "the plan changed during the run, and cannot be read: %v", err).
			Hint("mend it, and " + hint)
	}
	imported := map[taskWords]int{}
	for i := range r.Drafts {
		if !r.Drafts[i].WorkItem.Status.Finished() {
			imported[wordsOf(&r.Drafts[i])]++
		}
	}
	var unbuilt []string
	drafts := file.Drafts
	for i := range drafts {
		words := wordsOf(&drafts[i])
		switch {
		case drafts[i].WorkItem.Status.Finished():
		case imported[words] > 0:
			imported[words]--
		default:
			unbuilt = append(unbuilt, fmt.Sprintf("%q", text.Shorten(words.title, 100)))
		}
	}
	if len(unbuilt) == 0 || r.shippedMeanwhile(ctx, file) {
		return nil
	}
	return lease.Errorf(lease.CodeNotActionable, "the plan gained or changed %s during the run, such as %s",
		ui.Counted(len(unbuilt), "open task"), unbuilt[0]).Hint(hint)
}

// shippedMeanwhile reports whether somebody has imported the edited file, and its open tasks have landed.
// A refusal counts as no, and the next run states it.
func (r *shipRun) shippedMeanwhile(ctx context.Context, file plan.File) bool {
	req := verbs.ImportRequest{Drafts: file.Drafts, Plan: file.Source, DryRun: true}
	tried, err := verbs.ImportFile(ctx, r.planner, req)
	if err != nil || tried.Created+tried.Updated > 0 {
		return false
	}
	r.Drafts = file.Drafts
	for i, id := range tried.IDs {
		r.Drafts[i].WorkItem.ID = id
	}
	owed, err := r.unshipped(ctx)
	return err == nil && owed == 0
}

// taskWords is what a task asks for, without its number or place.
type taskWords struct{ title, text string }

func wordsOf(d *lease.Draft) taskWords {
	if d.Task != nil {
		return taskWords{d.WorkItem.Title, d.Task.Text}
	}
	return taskWords{d.WorkItem.Title, d.WorkItem.Summary}
}
