package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"acop/internal/deliver"
	"acop/internal/engine"
	"acop/internal/host"
	"acop/internal/run/survey"
	"acop/internal/service"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

// The pace of looks at the host. Each that finds nothing to do makes the next pause half as long again.
const (
	shortestLook, longestLook = 200 * time.Millisecond, 30 * time.Second
	// othersLook is how long a run waits for another's watcher to see that the work below an item has been merged.
	othersLook = 10 * time.Second
)

// Pulls is the stage that delivers through the host. One run of the whole fleet holds the lease for that, from its
// first look to its end. The others enlist their items, and follow the board.
type Pulls struct {
	// Land has the lander, the request and the result. It runs as a stage only for an integration branch.
	Land    *Land
	Watcher deliver.Watcher

	keeper *keeper
	marks  *record

	mu sync.Mutex
	// held is the lease, if this run has it, and drop stops its renewal.
	held *heldLease
	drop func()
	// version is of the last board on offer, and seen of the one at the start of the last look.
	version, seen string
	underWay      bool
	// looks counts them. The next is due at due, and never before notBefore.
	looks          int
	pause          time.Duration
	due, notBefore time.Time
	// waiting is what the last look left, and unsettled says that it may have left a step.
	waiting   []deliver.Setback
	unsettled bool
	// outage says that the run has told of the host's.
	outage bool
}

// Name is part of [Stage].
func (p *Pulls) Name() string { return landing }

// Jobs is part of [Stage].
func (p *Pulls) Jobs() int { return 1 }

// ID is part of [Task].
func (p *Pulls) ID() string { return "" }

// prepare follows that of Land.
func (p *Pulls) prepare(keeper *keeper, marks *record) {
	p.keeper, p.marks = keeper, marks
	p.Land.Lander.ForHost = true
	w := &p.Watcher
	w.Lander, w.Request, w.NewClaimMark = p.Land.Lander, p.Land.Request, marks.newMark
	w.Mark, _ = marks.newMark()
	w.OnEvent = func(id, message string) { p.Land.View.Event(ui.ToneFaint, id, message) }
}

// stages returns the stages that deliver.
func (p *Pulls) stages() []Stage {
	if p.Watcher.Into != "" {
		return []Stage{p.Land, p}
	}
	return []Stage{p}
}

// Offers is part of [Stage]. It offers a look when the work has moved on, or the pause is over.
func (p *Pulls) Offers(board *survey.Snapshot) Offers {
	p.mu.Lock()
	defer p.mu.Unlock()
	var version strings.Builder
	fmt.Fprintln(&version, board.Counts.Landed, board.Paused, board.Pauses)
	p.underWay = false
	for _, left := range board.Left {
		p.underWay = p.underWay || !left.NeedsPerson
		if !left.Status.Waiting() {
			fmt.Fprintln(&version, left.ID, left.Status)
		}
	}
	fmt.Fprintln(&version, p.underWay)
	p.version = version.String()
	offers := Offers{Version: fmt.Sprint(p.looks), Patience: p.patience(board)}
	now := time.Now()
	if !now.Before(p.notBefore) && (p.version != p.seen || !now.Before(p.due)) {
		offers.IDs = []string{"requests"}
	}
	return offers
}

// patience has no end while the host may bring an item further. What waits for other work leaves that to its stage.
func (p *Pulls) patience(board *survey.Snapshot) (patience time.Duration) {
	if p.unsettled || p.version != p.seen {
		return Indefinitely
	}
	if p.Watcher.Into != "" {
		if !p.underWay && slices.ContainsFunc(p.waiting, func(s deliver.Setback) bool { return !s.Stuck }) {
			return Indefinitely
		}
		return 0
	}
	for _, left := range board.Left {
		due := left.Status == lease.Accepted || (left.Status == lease.Completed && p.Watcher.HostReviews)
		switch {
		case !due || left.NeedsPerson:
		case !left.Queued:
			return Indefinitely
		case p.held == nil:
			patience = othersLook
		}
	}
	return patience
}

// Take is part of [Stage]. The lease outlasts the task.
func (p *Pulls) Take(context.Context, Offers) (Task, error) { return p, nil }

// Run is part of [Task]: one look.
func (p *Pulls) Run(ctx context.Context) error {
	p.mu.Lock()
	moved := p.seen != p.version
	p.seen = p.version
	p.mu.Unlock()

	acted, err := p.look(ctx)
	unavailable, isOutage := errors.AsType[*host.UnavailableError](err)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.looks++
	p.unsettled = acted || err != nil
	p.pause = min(max(p.pause*3/2, shortestLook), longestLook)
	if (acted || moved) && err == nil {
		p.pause = shortestLook
	}
	p.due = time.Now().Add(p.pause)
	if isOutage && !p.outage {
		p.Land.View.Event(ui.ToneWarning, "", "trying again: "+err.Error())
	}
	p.outage = isOutage
	switch {
	case isOutage:
		p.notBefore = p.due
		if unavailable.Until.After(p.due) {
			p.notBefore = unavailable.Until
		}
	case ctx.Err() != nil || service.IsLeaseGone(err):
	case err != nil:
		return explainHost(err)
	case acted:
		p.due = time.Now()
		return nil
	case len(p.Watcher.IDs) > 0 && len(p.waiting) == 0 && (p.Watcher.Into == "" || !p.underWay):
		return ErrFinished
	}
	return ErrNothingDone
}

// explainHost gives a host's failure its code.
func explainHost(err error) error {
	if _, forbidden := errors.AsType[*host.ForbiddenError](err); forbidden {
		return lease.Errorf(lease.CodeForbidden, "%v", err).Hint("set ACOP_HOST_TOKEN to such a token")
	}
	if _, unavailable := errors.AsType[*host.UnavailableError](err); unavailable {
		return lease.Errorf(lease.CodeUnavailable, "%v", err).Hint("the same command carries on from here")
	}
	return err
}

// look acts on the host if this run has the lease or can get it, and otherwise only reads where its work stands.
func (p *Pulls) look(ctx context.Context) (acted bool, err error) {
	w := &p.Watcher
	var ours []deliver.Setback
	if w.Into == "" {
		if ours, err = w.Enlist(ctx); err != nil {
			return false, err
		}
	}
	held, err := p.hold(ctx)
	if err != nil {
		return false, err
	}
	if held == nil {
		if w.Into != "" {
			ours, err = w.Unmerged(ctx)
		}
		p.note(deliver.NewResult(), ours)
		return false, err
	}
	ctx, stop := held.within(ctx)
	defer stop()
	p.mu.Lock()
	underWay := p.underWay
	p.mu.Unlock()
	result, acted, err := w.Look(ctx, underWay)
	if cause := context.Cause(held.ctx); service.IsLeaseGone(cause) {
		err = cause
	}
	if service.IsLeaseGone(err) {
		p.letGo()
	}
	if w.Into != "" {
		ours = result.Waiting
	}
	for i, item := range ours {
		if at := slices.IndexFunc(result.Waiting, func(s deliver.Setback) bool { return s.ID == item.ID }); at >= 0 {
			ours[i] = result.Waiting[at]
		}
	}
	p.note(result, ours)
	return acted, err
}

// note adds a look to the run's result.
func (p *Pulls) note(result *deliver.Result, waiting []deliver.Setback) {
	p.mu.Lock()
	p.waiting = waiting
	p.mu.Unlock()
	l := p.Land
	l.mu.Lock()
	defer l.mu.Unlock()
	result.Waiting = append([]deliver.Setback{}, waiting...)
	if p.Watcher.Into != "" {
		items := slices.DeleteFunc(slices.Clone(l.result.Waiting), func(s deliver.Setback) bool {
			return s.ID == p.Watcher.Into
		})
		result.Waiting = slices.Concat(items, waiting)
	}
	if result.Branch == "" {
		result.Branch, result.Head = l.result.Branch, l.result.Head
	}
	l.add(result)
}

// hold returns the lease, or nil while another run has it.
func (p *Pulls) hold(ctx context.Context) (*heldLease, error) {
	w := &p.Watcher
	p.mu.Lock()
	held := p.held
	p.mu.Unlock()
	if held != nil {
		if left, _ := held.timeLeft(); left > 0 && held.ctx.Err() == nil {
			return held, nil
		}
		p.letGo()
	}
	req := verbs.WatchRequest{Mark: w.Mark, TTLSeconds: w.TTLSeconds}
	free := false
	_, err := engine.ReadCached(ctx, engine.Direct(w.Board), func(v *engine.View) (*engine.Reply, error) {
		other, err := v.Watcher()
		if p.marks.died(other.Mark) {
			req.Replaces = other.Mark
		}
		free = !other.Live(v.Now) || other.Mark == w.Mark || req.Replaces != ""
		return &engine.Reply{}, err
	})
	if !free || err != nil {
		return nil, err
	}
	began := time.Now()
	taken, err := verbs.Watch.Call(ctx, w.Board, req)
	if lease.HasCode(err, lease.CodeClaimConflict) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	req.Renew = true
	ttl := time.Duration(taken.TTLSeconds) * time.Second
	held = &heldLease{itemID: "the pull requests"}
	held.renew = func(ctx context.Context) (time.Duration, time.Duration, error) {
		began := time.Now()
		_, err := verbs.Watch.Call(ctx, w.Board, req)
		return ttl - time.Since(began), ttl, err
	}
	drop := p.keeper.keep(ctx, held, ttl-time.Since(began), ttl, time.Since(began))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held, p.drop = held, drop
	return held, nil
}

// letGo stops renewing the lease, and reports whether this run had it.
func (p *Pulls) letGo() bool {
	p.mu.Lock()
	drop := p.drop
	p.held, p.drop = nil, nil
	p.mu.Unlock()
	if drop != nil {
		drop()
	}
	return drop != nil
}

// release gives the lease back, so that the next run need not wait for it to lapse.
func (p *Pulls) release(ctx context.Context) {
	if !p.letGo() {
		return
	}
	req := verbs.WatchRequest{Mark: p.Watcher.Mark, Release: true}
	if _, err := verbs.Watch.Call(context.WithoutCancel(ctx), p.Watcher.Board, req); err != nil {
		p.Land.View.Warning("land", "the lease for the pull requests is left to lapse: "+err.Error())
	}
}

// Deliver is acop land --pr. It takes the steps that can be taken now or, with loop, goes on as [Land.Loop] does.
// The board must be reached through git.
func (p *Pulls) Deliver(ctx context.Context, loop bool) (*deliver.Result, error) {
	l := p.Land
	l.prepare()
	b := engine.Direct(l.Lander.Board)
	if err := p.nameRoles(ctx, b); err != nil {
		return l.result, err
	}
	marks, err := openRecord(filepath.Join(b.Store().Dir(), "ship"))
	if err != nil {
		return l.result, fmt.Errorf("starting the run's log: %w", err)
	}
	defer marks.close()
	p.prepare(&keeper{}, marks)
	defer p.release(ctx)
	if !loop {
		return l.result, p.once(ctx, b)
	}
	l.Lander.Informed = true
	runner := Runner{Source: boardSource{board: b}, Stages: p.stages(), Forever: true, View: l.View}
	return l.result, runner.Run(ctx)
}

// nameRoles keeps the lander from being the worker of a round that it may have to accept.
func (p *Pulls) nameRoles(ctx context.Context, b *engine.Board) error {
	w := &p.Watcher
	_, err := engine.ReadFresh(ctx, b, func(v *engine.View) (*engine.Reply, error) {
		w.Worker, w.Planner = b, b
		if v.Members == nil {
			w.Worker = b.As(engine.Caller{Agent: lease.WorkerFor(v.Agent)})
		}
		policy, err := v.Policy()
		if err != nil {
			return nil, err
		}
		w.TTLSeconds = min(policy.DefaultTTLSeconds, int64(longestDefaultTTL.Seconds()))
		for _, id := range p.Land.Request.IDs {
			if err := w.CheckNamed(v, id); err != nil {
				return nil, err
			}
		}
		return &engine.Reply{}, nil
	})
	return err
}

func (p *Pulls) once(ctx context.Context, b *engine.Board) error {
	if p.Watcher.Into != "" {
		err := landTask{p.Land, p.Land.Request}.Run(ctx)
		if err != nil && !errors.Is(err, ErrNothingDone) && !errors.Is(err, ErrFinished) {
			return err
		}
	}
	for {
		board, err := boardSource{board: b}.Survey(ctx, false, false)
		if err != nil {
			return err
		}
		p.Offers(board)
		if acted, err := p.look(ctx); !acted || err != nil {
			return explainHost(err)
		}
	}
}
