package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"acop/internal/board"
	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/host"
	"acop/internal/service"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// Watcher delivers through a host's pull requests, for whoever holds the board's lease for that.
//
// A look reads the board, then the host, then the branches, so that each is at least as new as the one before.
// [next] turns that into one step for each request (pullnext.go), and pullsteps.go takes it. A request's branch moves
// only in one push with its record on the board, so any other commit there is a person's.
type Watcher struct {
	Lander
	Request
	Host host.Host
	// Worker completes the rounds that people push, and Planner makes items of feedback on an integration branch.
	Worker, Planner *engine.Board
	// Label and Parent narrow the items that the watcher enlists. It serves all that anybody has enlisted.
	Label, Parent string
	// HostReviews opens requests at completion.
	HostReviews bool
	// Mark names the lease, and NewClaimMark each claim. TTLSeconds is the length of both.
	Mark         string
	NewClaimMark func() (mark string, unmark func())
	TTLSeconds   int64
	// OnEvent is told of each step and each new wait.
	OnEvent func(id, message string)

	// idle is a digest of all that the last look saw, if it found nothing to do, and waiting what it left.
	idle    string
	waiting []Setback
	// passed is as in a pass. merged holds the heads that the host has agreed to merge, and told each item's last wait.
	passed  map[string][]string
	merged  set.Set[string]
	told    map[string]string
	writers map[string]access
	// gateFailures holds the failed checks that only ran acop's gate.
	gateFailures set.Set[string]
	// cancelled holds the cancelled items whose requests have been seen to.
	cancelled set.Set[string]
	// integration is the number of the request for Into, once it is known.
	integration int
}

// access is whether somebody may write, and when the host said so.
type access struct {
	writes bool
	at     time.Time
}

// look is the state of one [Watcher.Look].
type look struct {
	*pass
	w        *Watcher
	branches *checkout.Branches
	work     *acceptedWork
	// standings are in the order of landing, and byID has the same.
	standings []*pull
	byID      map[string]*pull
	// acted says that a step was taken, and unsure that one is worth trying again though nothing changes.
	acted, unsure bool
	// hasMerged says that the branches are no longer as this look read them.
	hasMerged bool
}

// pull is one item's standing, with what its steps need.
type pull struct {
	standing
	unit *unit
	// onto is the base, and change the unit on its tip.
	onto   *target
	change *step
	// left is what it came to wait for, and ended says that this look has no more to do with it.
	left  *decision
	ended bool
}

// Look takes every step that can be taken now, and reports whether it took any. The result is never nil.
func (w *Watcher) Look(ctx context.Context, underWay bool) (result *Result, acted bool, err error) {
	l := w.newLook()
	defer l.Progress("")
	defer l.merger.Close()
	if w.Into != "" {
		err = l.attendBranch(ctx, underWay)
	} else {
		err = l.attendItems(ctx)
	}
	if len(l.result.Landed) > 0 {
		l.result.warn(checkout.Clone{Board: l.board, Repo: l.repo}.Tidy(ctx)...)
	}
	if err != nil || l.acted || l.unsure {
		w.idle = ""
	}
	w.waiting = l.result.Waiting
	l.result.failed = err != nil
	return l.result, l.acted, err
}

func (w *Watcher) newLook() *look {
	if w.passed == nil {
		w.passed, w.told, w.writers = map[string][]string{}, map[string]string{}, map[string]access{}
		w.merged, w.gateFailures, w.cancelled = set.Set[string]{}, set.Set[string]{}, set.Set[string]{}
	}
	lander := w.Lander
	lander.Board = engine.Direct(w.Board).Provided(func(v *engine.View) error { return verbs.CheckWatcher(v, w.Mark) })
	l := &look{pass: lander.newPass(w.Request), w: w, byID: map[string]*pull{}}
	l.passed, l.refusals = w.passed, map[string]*refusals{}
	return l
}

// isIdle reports whether the last look saw just the same, and had nothing to do.
func (l *look) isIdle(seen ...any) (bool, error) {
	encoded, err := text.JSON(seen)
	if err != nil {
		return false, err
	}
	digest := text.Digest(string(encoded), 32)
	same := digest == l.w.idle
	l.w.idle = digest
	if same {
		l.result.Waiting = l.w.waiting
	}
	return same, nil
}

func (l *look) attendItems(ctx context.Context) error {
	if err := l.failCancelled(ctx); err != nil {
		return err
	}
	if err := l.readItems(ctx); err != nil || len(l.standings) == 0 {
		return err
	}
	requests, err := l.readRequests(ctx)
	if err != nil {
		return err
	}
	if l.branches, err = l.readBranches(ctx); err != nil {
		return err
	}
	l.result.Branch = l.usualBranch(l.branches)
	l.result.Head = l.branches.Tips[l.result.Branch]
	seen := []any{requests, l.branches.Tips, l.work.all}
	for _, p := range l.standings {
		seen = append(seen, p.item.Status(), p.record, p.paused)
	}
	if idle, err := l.isIdle(seen...); idle || err != nil {
		return err
	}
	if err := l.readUnits(ctx); err != nil {
		return err
	}
	for _, p := range l.standings {
		if err := l.attend(ctx, p); err != nil {
			return err
		}
	}
	return l.recordWaits(ctx)
}

// unfinished are the statuses in which an item may have a request.
var unfinished = []lease.Status{
	lease.Ready,
	lease.Blocked,
	lease.RequiresAttention,
	lease.Claimed,
	lease.InProgress,
	lease.Completed,
	lease.Accepted,
}

// Enlist gives a record to the items of this run that are due on the host. It needs no lease, so the one watcher also
// serves runs that were given other work. It returns where the run's items stand.
func (w *Watcher) Enlist(ctx context.Context) (waiting []Setback, err error) {
	var req verbs.TrackRequest
	b := engine.Direct(w.Board)
	_, err = engine.ReadCached(ctx, b, func(v *engine.View) (*engine.Reply, error) {
		req, waiting = verbs.TrackRequest{}, []Setback{}
		items, err := w.due(v)
		for _, item := range items {
			record := cmp.Or(item.PullRequest, &lease.PullRequest{})
			waiting = append(waiting, Setback{ID: item.ID(), Reason: record.Describe(), Stuck: item.Hold != nil})
			if item.PullRequest == nil {
				record.HostReviews = w.HostReviews
				req.Items = append(req.Items, verbs.Tracked{ID: item.ID(), Is: record})
			}
		}
		return &engine.Reply{}, err
	})
	if err == nil && len(req.Items) > 0 {
		_, err = verbs.Track.Call(ctx, b, req)
	}
	if service.IsNotActionable(err) {
		return waiting, nil // The board has moved on, which brings the next look.
	}
	return waiting, err
}

// CheckNamed refuses an item that a person has named, and that is not far enough for the host.
func (w *Watcher) CheckNamed(v *engine.View, id string) error {
	if _, err := v.Get(id); err != nil {
		return err
	}
	_, item, err := board.Current(v.Find, id)
	if item == nil || err != nil {
		return err
	}
	if item.Status().Delivered() || item.PullRequest != nil || (item.Status() == lease.Completed && w.HostReviews) {
		return nil
	}
	return item.Refuse("landed")
}

// due lists the run's items that are far enough for the host.
func (w *Watcher) due(v *engine.View) ([]*lease.Item, error) {
	filter := engine.Narrowed(w.Label, w.Parent)
	filter.Statuses = []lease.Status{lease.Accepted}
	if w.HostReviews {
		filter.Statuses = append(filter.Statuses, lease.Completed)
	}
	items, _, err := v.List(filter)
	if err != nil {
		return nil, err
	}
	named := set.Set[string]{}
	for _, id := range w.IDs {
		current, _, err := board.Current(v.Find, id)
		if err != nil {
			return nil, err
		}
		named.Add(current)
	}
	return slices.DeleteFunc(items, func(item *lease.Item) bool {
		return item.Imported || (len(named) > 0 && !named[item.ID()])
	}), nil
}

// readItems reads the enlisted items, and finished epics, which no narrowed run would enlist.
func (l *look) readItems(ctx context.Context) error {
	_, err := engine.ReadCached(ctx, l.board, func(v *engine.View) (*engine.Reply, error) {
		l.standings = nil
		items, _, err := v.List(engine.ListRequest{Statuses: unfinished})
		if err != nil {
			return nil, err
		}
		items = slices.DeleteFunc(items, func(item *lease.Item) bool {
			return item.PullRequest == nil && (item.Status() != lease.Accepted || !item.FinishedAsEpic())
		})
		if err := verbs.NewQueue(v).InLandingOrder(items); err != nil {
			return nil, err
		}
		for _, item := range items {
			p := &pull{standing: standing{item: item, record: *cmp.Or(item.PullRequest, &lease.PullRequest{})}}
			paused, err := v.AnyPause(v.Peek, item)
			if err != nil {
				return nil, err
			}
			if paused != nil {
				p.paused = paused.Remedy()
			}
			l.standings, l.byID[item.ID()] = append(l.standings, p), p
		}
		return &engine.Reply{}, v.Authorize(verbs.Land.Name)
	})
	if err != nil {
		return err
	}
	var ids []string
	l.work = &acceptedWork{all: map[string]*verbs.Traced{}}
	for _, p := range l.standings {
		if p.item.Status().CanHold() {
			ids, l.work.asked = append(ids, p.item.ID()), append(l.work.asked, p.item)
		}
	}
	traced, err := verbs.Trace.Call(ctx, l.board, verbs.TraceRequest{IDs: ids, Cached: true})
	if err != nil {
		return err
	}
	for _, item := range l.work.asked {
		l.work.all[item.ID()] = cmp.Or(traced.Items[item.ID()], &verbs.Traced{Item: item})
	}
	return nil
}

func (l *look) readRequests(ctx context.Context) ([]host.Request, error) {
	byNumber := map[int]*pull{}
	var numbers []int
	for _, p := range l.standings {
		if number := p.record.Number; number != 0 {
			numbers, byNumber[number] = append(numbers, number), p
		}
	}
	if len(numbers) == 0 {
		return nil, nil
	}
	requests, err := l.w.Host.Requests(ctx, numbers)
	slices.SortFunc(requests, func(a, b host.Request) int { return a.Number - b.Number })
	for _, request := range requests {
		if p := byNumber[request.Number]; p != nil {
			p.request = &request
		}
	}
	return requests, err
}

// readUnits asks of each completed round what a direct landing asks: where it goes, what it needs, and what holds it.
func (l *look) readUnits(ctx context.Context) error {
	byTarget, err := l.sortByTarget(ctx, l.branches, l.work)
	if err != nil {
		return err
	}
	for _, held := range l.result.Waiting {
		l.byID[held.ID].waits, l.byID[held.ID].stuck = "this to end: "+held.Reason, held.Stuck
	}
	l.result.Waiting = []Setback{}
	for _, p := range l.standings {
		p.tip, p.target = l.branches.Tips[p.record.Branch], l.branches.Target(&p.item.WorkItem, "")
	}
	for name, items := range byTarget {
		t, err := l.openTarget(ctx, l.branches, name)
		if err != nil {
			return err
		}
		units, err := l.loadUnits(ctx, t, items)
		if err != nil {
			return err
		}
		if err := l.relate(ctx, t, units, l.work); err != nil {
			return err
		}
		if err := l.holdForReverts(ctx, t, units); err != nil {
			return err
		}
		holdPaused(units, l.work)
		for _, u := range units {
			p := l.byID[u.id]
			p.unit, p.onto, p.target, p.hasCode = u, t, name, u.change != nil
			p.landed = p.hasCode && !u.hasCodeToLand() && len(u.needs) == 0 && (u.waits == "" || p.is(host.Merged))
			if u.waits != "" {
				p.waits, p.stuck = "this to end: "+u.waits, u.stuck
			}
		}
	}
	return nil
}

// mostSteps bounds the steps on one request in one look, should the host not show what it was told.
const mostSteps = 8

// attend takes a request as far as it goes, after those that it is built on. What fails for it alone holds only it.
func (l *look) attend(ctx context.Context, p *pull) error {
	if p.ended {
		return nil
	}
	p.ended = true
	if p.unit != nil {
		for _, id := range p.unit.needs {
			if below := l.byID[id]; below != nil {
				if err := l.attend(ctx, below); err != nil {
					return err
				}
			}
		}
	}
	err := l.advance(ctx, p)
	switch {
	case err == nil:
	case errors.Is(err, errOvertaken):
		l.unsure = true
	case ctx.Err() != nil || endsLook(err):
		return err
	default:
		l.unsure = true
		p.left = &decision{waitsFor: "a person: " + text.Block(err.Error()), stuck: true}
	}
	return nil
}

// endsLook reports whether a failure would be the same for every request.
func endsLook(err error) bool {
	_, unavailable := errors.AsType[*host.UnavailableError](err)
	_, forbidden := errors.AsType[*host.ForbiddenError](err)
	return unavailable || forbidden || service.IsUnanswered(err) || service.IsLeaseGone(err) || git.Aborted(err)
}

func (l *look) advance(ctx context.Context, p *pull) error {
	if err := l.readBase(ctx, p); err != nil {
		return err
	}
	for range mostSteps {
		if err := l.readVotes(ctx, p); err != nil {
			return err
		}
		d := next(&p.standing)
		if d.action == doWait {
			p.left = &d
			return l.closeGate(ctx, p, d)
		}
		if goesOn, err := l.take(ctx, p, d.action); !goesOn || err != nil {
			return err
		}
	}
	return nil
}

// holdRequest is the code of a watcher's holds.
const holdRequest = "pull_request"

// recordWaits puts on the board what each request waits for, so that every run and page can say. It writes only a
// change.
func (l *look) recordWaits(ctx context.Context) error {
	var records verbs.TrackRequest
	var holds verbs.HoldRequest
	for _, p := range l.standings {
		if p.left == nil {
			continue
		}
		id, record := p.item.ID(), p.record
		record.WaitsFor, record.Queued = text.Shorten(text.Line(p.left.waitsFor), 400), p.left.queued
		if p.is(host.Open) {
			record.ClosedIn = ""
		}
		if p.item.Status().CanHold() {
			l.result.Waiting = append(l.result.Waiting, Setback{ID: id, Reason: record.Describe(), Stuck: p.left.stuck})
		}
		if p.isDue() {
			l.tell(id, record.Describe())
		}
		if record.WaitsFor != p.record.WaitsFor || record.Queued != p.record.Queued ||
			record.ClosedIn != p.record.ClosedIn {
			records.Items = append(records.Items, verbs.Tracked{ID: id, Was: p.item.PullRequest, Is: &record})
		}
		hold := verbs.ItemHold{ID: id}
		if p.left.stuck {
			hold.Code, hold.Reason = holdRequest, record.Describe()
		}
		// A hold from a review is not the watcher's to end.
		ours := p.item.Hold == nil || p.item.Hold.Code == holdRequest || p.item.Status() == lease.Accepted
		if ours && p.item.Status().CanHold() && hold.Changes(p.item.Hold) {
			holds.Items = append(holds.Items, hold)
		}
	}
	if len(records.Items) > 0 {
		if _, err := verbs.Track.Call(ctx, l.board, records); service.IsNotActionable(err) {
			l.unsure = true
		} else if err != nil {
			return err
		}
	}
	if len(holds.Items) == 0 {
		return nil
	}
	_, err := verbs.Hold.Call(ctx, l.board, holds)
	return err
}

// tell reports a wait once.
func (l *look) tell(id, wait string) {
	if l.w.told[id] != wait {
		l.w.told[id] = wait
		l.w.OnEvent(id, wait)
	}
}

func (l *look) did(id, format string, args ...any) {
	l.acted = true
	l.w.OnEvent(id, fmt.Sprintf(format, args...))
}
