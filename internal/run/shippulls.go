package run

import (
	"context"

	"acop/internal/deliver"
	"acop/internal/ui"
)

// hostReviews reports whether an approval on the host is an item's acceptance.
func (s *Ship) hostReviews() bool { return s.PR && s.Review == "" && s.Into == "" }

// throughHost returns the stages of a run that delivers through pull requests.
func (r *shipRun) throughHost(reviews Stage, marks *record) []Stage {
	r.pulls = &Pulls{Land: r.land, Watcher: deliver.Watcher{
		Host: r.Host, Worker: r.Worker, Planner: r.planner, Label: r.Label, Parent: r.Parent,
		HostReviews: r.hostReviews(), TTLSeconds: r.TTLSeconds,
	}}
	r.pulls.prepare(&r.work.keeper, marks)
	stages := []Stage{r.work}
	if !r.hostReviews() {
		stages = append(stages, reviews)
	}
	return append(stages, r.pulls.stages()...)
}

// startPulls says what somebody who works alone has to know, before they wait for an approval that cannot come.
func (r *shipRun) startPulls() {
	if r.pulls != nil {
		r.view.Event(ui.ToneFaint, "", "each pull request needs an approval by somebody with write access; "+
			"nobody can approve their own, so if you work alone, merge by hand")
	}
}

// endPulls gives the lease back, and lists an integration branch that is not merged.
func (r *shipRun) endPulls(ctx context.Context) {
	if r.pulls == nil {
		return
	}
	r.pulls.release(ctx)
	if r.Into == "" {
		return
	}
	waiting := r.pulls.waiting
	if len(waiting) == 0 && (r.pulls.unsettled || r.pulls.seen != r.pulls.version) {
		waiting = []deliver.Setback{{ID: r.Into, Reason: "is not known to be merged"}}
	}
	for _, branch := range waiting {
		r.result.Waiting = append(r.result.Waiting, Wait{branch.ID, branch.Reason})
		r.view.note(branch.ID, "waits: "+branch.Reason)
	}
}
