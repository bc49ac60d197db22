package ship

import (
	"context"
	"errors"

	"acop/internal/agent"
	"acop/internal/checkout"
	"acop/internal/deliver"
	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/internal/work/fleet"
	"acop/internal/work/review"
	"acop/lease"
)

// An item is set aside after this many failed runs.
const maxAttempts = 3

// crew does the turns. It is safe for concurrent use.
type crew struct {
	fleet    *fleet.Fleet
	reviewer *review.Reviewer
	lander   deliver.Lander
	// changed is signalled when a turn that is not over yet has changed the board.
	changed chan struct{}
}

// markKey is the context key of the mark for a turn's lease.
type markKey struct{}

func markIn(ctx context.Context) string {
	mark, _ := ctx.Value(markKey{}).(string)
	return mark
}

func (r *run) wake() {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

// waking is a board on which a verb wakes the loop, so that the next stage does not wait for a turn to tidy up.
func waking[Q any, R engine.Result](r *run, board engine.Service, verb engine.Verb[Q, R], prepare func(context.Context, *Q)) engine.Service {
	return engine.Override(board, verb, func(ctx context.Context, req Q) (R, error) {
		defer r.wake()
		if prepare != nil {
			prepare(ctx, &req)
		}
		return verb.Call(ctx, board, req)
	})
}

func (r *run) makeCrew(ctx context.Context) error {
	repo, patience := r.Worker.Repo(), service.Patience{Now: r.Worker.Options().Now, Sleep: service.Sleep}
	file, err := settings.Load(ctx, repo)
	if err != nil {
		return err
	}
	r.changed = make(chan struct{}, 1)
	worker := waking(r, r.Worker, engine.Claim, func(ctx context.Context, req *engine.ClaimRequest) { req.IntentID = markIn(ctx) })
	r.fleet = &fleet.Fleet{
		Board: waking(r, worker, engine.Complete, nil), Repo: repo, Dir: repo.Root, Patience: patience,
		Claim: engine.ClaimRequest{Next: true, TTLSeconds: r.TTLSeconds, Label: r.Label, Parent: r.Parent}, Into: r.Into, Evidence: r.Evidence,
		Worktree: true, Push: true, Loop: true, Jobs: r.Jobs, MaxAttempts: maxAttempts, Brief: r.Brief,
		Line: func(id, line string) { r.view.output(working, id, line) }, Progress: func(string) {},
	}
	reviewer := waking(r, r.Reviewer, engine.Review, func(ctx context.Context, req *engine.ReviewRequest) {
		req.IntentID, req.Label, req.Parent = markIn(ctx), r.Label, r.Parent
	})
	r.reviewer = &review.Reviewer{
		Board: waking(r, waking(r, reviewer, engine.Accept, nil), engine.Reject, nil), Repo: repo,
		Setup: file.Fleet.Setup, TimeLimit: file.Fleet.Limit(), TTLSeconds: r.TTLSeconds, Patience: patience,
		Line: func(id, line string) { r.view.output(reviewing, id, line) },
	}
	if r.fleet.Command, r.fleet.Preset, err = agent.Command(r.Work); err != nil {
		return err
	}
	if r.reviewer.Command, r.reviewer.Preset, err = agent.Command(r.Review); err != nil {
		return err
	}
	r.lander = deliver.Lander{
		Board: r.Reviewer, Informed: true,
		Progress: func(line string) {
			if line != "" {
				r.view.output(landing, "land", "acop: "+line)
			}
		},
		OnLanded: func(id string) {
			r.view.event(ui.ToneGood, id, "landed")
			r.wake()
		},
		OnReturned: func(back deliver.Setback) {
			r.view.event(ui.ToneWarning, back.ID, "returned, as "+back.Successor+": "+back.Reason)
			r.wake()
		},
	}
	if r.lander.Unpushed, err = checkout.UnpushedSettings(ctx, repo); err != nil {
		return err
	}
	return r.fleet.Prepare(ctx)
}

// take does one turn, beside the loop.
func (r *run) take(ctx context.Context, t turn) outcome {
	ctx = context.WithValue(ctx, markKey{}, r.record.mark(t.number))
	var o outcome
	switch t.stage {
	case working:
		o = r.work(ctx)
	case reviewing:
		o = r.review(ctx)
	case landing:
		o = r.land(ctx, t.board.accepted)
	default:
		o = r.recover(ctx, t.board.abandoned)
	}
	o.turn = t
	return o
}

func (r *run) warn(id string, warnings []string) {
	for _, warning := range warnings {
		r.view.event(ui.ToneWarning, id, warning)
	}
}

func (r *run) work(ctx context.Context) outcome {
	job, err := r.fleet.Take(ctx)
	if _, stalled := errors.AsType[*fleet.Stalled](err); stalled {
		return outcome{idle: true, refusal: err.Error(), stalled: true}
	} else if lease.HasCode(err, lease.CodeNoWork) {
		return outcome{idle: true, refusal: err.Error()}
	} else if err != nil {
		return outcome{err: err}
	}
	defer r.view.begin(working, job.ID())()
	ended := job.Run(ctx)
	switch r.warn(job.ID(), ended.Warnings); {
	case ended.Failure == nil:
		r.view.event(ui.TonePlain, job.ID(), "completed")
	case ended.SetAside:
		r.view.event(ui.ToneBad, job.ID(), "set aside: "+ended.Failure.Error())
	default:
		r.view.event(ui.ToneWarning, job.ID(), ended.Failure.Error())
	}
	return outcome{err: ended.Fatal}
}

func (r *run) review(ctx context.Context) outcome {
	if err := r.reviewer.Stalled(); err != nil {
		return outcome{idle: true, refusal: err.Error(), stalled: true}
	}
	job, err := r.reviewer.Take(ctx, "")
	if lease.HasCode(err, lease.CodeNoWork) {
		return outcome{idle: true}
	} else if err != nil {
		return outcome{err: err}
	}
	defer r.view.begin(reviewing, job.ID())()
	ended := job.Run(ctx)
	switch r.warn(job.ID(), ended.Warnings); ended.Verdict {
	case review.Accept:
		r.view.event(ui.TonePlain, job.ID(), "accepted")
	case review.Reject:
		r.view.event(ui.ToneWarning, job.ID(), "rejected, and goes on as "+ended.Successor+": "+ended.Reason)
	default:
		r.view.event(ui.ToneWarning, job.ID(), "no verdict: "+ended.Reason)
	}
	return outcome{}
}

// land makes one pass. A red or protected branch stops the landing, and lets the work and the reviews go on.
func (r *run) land(ctx context.Context, accepted []string) outcome {
	defer r.view.begin(landing, "land")()
	req := deliver.Request{Into: r.Into}
	if r.narrowed() {
		req.Only = accepted
	}
	result, err := r.lander.Pass(ctx, req)
	r.warn("land", result.Warnings)
	o := outcome{landed: result.Landed, notes: result.Notes, unlandable: map[string]deliver.Setback{}}
	o.idle = len(result.Landed)+len(result.Returned) == 0
	if service.IsUnanswered(err) || ctx.Err() != nil {
		o.err = err
	} else if err != nil {
		o.refusal, o.stalled = err.Error(), true
		for _, id := range accepted {
			o.unlandable[id] = deliver.Setback{ID: id, Reason: text.Shorten(err.Error(), longestReason), Stuck: true}
		}
	}
	for _, waiting := range result.Waiting {
		o.unlandable[waiting.ID] = waiting
	}
	return o
}

// recover gives back leases that nobody uses. The work stays in its worktree, where the next turn finds it.
func (r *run) recover(ctx context.Context, abandoned []held) outcome {
	failures := make(chan error)
	for _, h := range abandoned {
		go func() { failures <- r.release(ctx, h) }()
	}
	var o outcome
	for range abandoned {
		if err := <-failures; service.IsUnanswered(err) {
			o.err = err
		} else if err != nil {
			o.idle = true // It has ended, or is held under another name and will lapse.
		}
	}
	return o
}

func (r *run) release(ctx context.Context, h held) (err error) {
	if h.stage == working {
		req := engine.ReleaseRequest{ClaimRef: engine.ClaimRef{Ref: h.leaseID}, Reason: "the run that held it has ended"}
		_, err = engine.Release.Call(ctx, r.Worker, req)
	} else {
		_, err = engine.Review.Call(ctx, r.Reviewer, engine.ReviewRequest{ID: h.itemID, ReviewID: h.leaseID, Release: true})
	}
	if err == nil {
		r.view.event(ui.ToneFaint, h.itemID, "taken back from a run that has ended")
	}
	return err
}
