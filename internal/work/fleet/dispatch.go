package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/set"
	"acop/lease"
)

const (
	shortestIdle = 200 * time.Millisecond
	longestIdle  = 5 * time.Second
	// toleratedOutages is how many claims in a row may find the owner out of reach.
	toleratedOutages = 20
)

// dispatcher claims for every free job, so that an idle fleet polls only once.
type dispatcher struct {
	*Fleet
	result   *Result
	running  map[*Job]bool
	finished chan *Job
	// failure is the first failed run.
	failure error
	// saidWaiting keeps one wait to one line.
	saidWaiting bool
}

func (f *Fleet) dispatch(ctx context.Context, result *Result) error {
	d := &dispatcher{Fleet: f, result: result, running: map[*Job]bool{}, finished: make(chan *Job)}
	err := d.claimAll(ctx)
	for len(d.running) > 0 {
		d.show("")
		d.collect(<-d.finished)
	}
	switch {
	case ctx.Err() != nil:
		return lease.Errorf(lease.CodeCommandFailed, "interrupted, after completing %d items", len(result.Completed)).Hint("acop status")
	case f.Loop || err != nil:
		return err
	}
	return d.failure
}

func (d *dispatcher) claimAll(ctx context.Context) error {
	started, outages := 0, 0
	for idle := shortestIdle; ctx.Err() == nil && (d.Loop || started < d.Jobs); {
		if d.show(""); len(d.running) == d.Jobs {
			d.collect(<-d.finished)
			continue
		}
		j, err := d.Take(ctx)
		if err == nil {
			started, outages, idle, d.running[j] = started+1, 0, shortestIdle, true
			d.Line(j.ID(), "acop: claimed")
			go func() {
				j.Run(ctx)
				d.finished <- j
			}()
			continue
		}
		_, stalled := errors.AsType[*Stalled](err)
		switch {
		case stalled && len(d.running) > 0:
			d.show("paused")
		case !d.Loop && started > 0 && lease.HasCode(err, lease.CodeNoWork):
			return nil
		case d.Loop && lease.HasCode(err, lease.CodeNoWork):
			if more, err := d.moreIsComing(ctx); !more {
				return err
			}
			outages = 0
			if d.show("waiting for work that is held or in review"); len(d.running) == 0 && !d.saidWaiting {
				d.Line("acop", "waiting for work that is held or in review")
				d.saidWaiting = true
			}
		case d.Loop && service.IsUnanswered(err) && outages < toleratedOutages:
			outages++
			d.show("the owner is out of reach")
		default:
			return err
		}
		select {
		case j := <-d.finished:
			d.collect(j)
		case <-time.After(idle):
			idle = min(2*idle, longestIdle)
		case <-ctx.Done():
		}
	}
	return nil
}

func (d *dispatcher) collect(j *Job) {
	delete(d.running, j)
	d.saidWaiting = false
	d.result.add(j)
	if d.failure == nil {
		d.failure = j.failure
	}
	switch {
	case j.failure == nil:
		d.Line(j.ID(), "acop: completed")
	case j.setAside:
		d.Line(j.ID(), "acop: set aside: "+j.failure.Error())
	default:
		d.Line(j.ID(), "acop: "+j.failure.Error())
	}
}

func (d *dispatcher) show(state string) {
	var ids []string
	for j := range maps.Keys(d.running) {
		ids = append(ids, j.ID())
	}
	slices.Sort(ids)
	d.Progress(fmt.Sprintf("%d completed, %d failed, %d of %d running: %s",
		len(d.result.Completed), d.result.FailedRuns, len(ids), d.Jobs, cmp.Or(strings.Join(ids, " "), state)))
}

// moreIsComing reports whether work for this fleet may turn up with no more than
// reviews and lapsing leases. One list is one snapshot, so no acceptance slips between two looks.
func (d *dispatcher) moreIsComing(ctx context.Context) (bool, error) {
	if len(d.running) > 0 {
		return true, nil
	}
	holdings, err := engine.Holdings.Call(ctx, d.Board, engine.HoldingsRequest{})
	var board *engine.ListResult
	if err == nil {
		board, err = engine.List.Call(ctx, d.Board, engine.ListRequest{})
	}
	selected := board
	if err == nil && d.Claim.Label+d.Claim.Parent != "" {
		selected, err = engine.List.Call(ctx, d.Board, engine.Narrowed(d.Claim.Label, d.Claim.Parent))
	}
	if err != nil {
		return service.IsOutage(err), err
	}
	parentOf := func(id string) string { return cmp.Or(board.Places[id], &engine.Place{}).Parent }
	narrowed := set.By(selected.WorkItems, func(item lease.WorkItem) string { return item.ID })
	underWay := map[string]bool{}
	for _, item := range board.WorkItems {
		if item.Status.Held() || item.Status == lease.Completed {
			for id := item.ID; id != "" && !underWay[id]; id = parentOf(id) {
				underWay[id] = true
			}
		}
	}
	// stuck reports whether something holds the item, or an epic above it, that the work under way will not resolve.
	var stuck func(id string, above bool) bool
	stuck = func(id string, above bool) bool {
		return slices.ContainsFunc(board.Blockers[id], func(b lease.Blocker) bool {
			switch b.Code {
			case lease.BlockerChildren:
				return !above
			case lease.BlockerEpic:
				return !slices.ContainsFunc(board.Blockers[parentOf(id)], isNotChildren) || stuck(parentOf(id), true)
			}
			return !underWay[b.DependsOn] && (!b.OfFlow() || len(underWay) == 0)
		})
	}
	return board.Stale || slices.ContainsFunc(board.WorkItems, func(item lease.WorkItem) bool {
		ours := narrowed[item.ID] && cmp.Or(item.TargetAgent, holdings.Agent) == holdings.Agent &&
			cmp.Or(d.Claim.Branch, item.Branch) == item.Branch && cmp.Or(d.Claim.Repo, item.Repo) == item.Repo
		opening := item.Status == lease.Blocked && !stuck(item.ID, false)
		return ours && (item.Status == lease.Ready || item.Status.Held() || opening)
	}), nil
}

func isNotChildren(b lease.Blocker) bool { return b.Code != lease.BlockerChildren }
