package fleet

import (
	"cmp"
	"slices"
	"time"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// The bounds of one timeline. Past either, it covers a shorter period.
const timelineCommits, timelineItems = 10_000, 500

// The outcomes that a timeline has beside those of attempts.
const (
	// Running has not ended.
	Running lease.Outcome = "running"
	// Returned is a review or a landing that sent the work back.
	Returned lease.Outcome = "returned"
)

// Timeline is the attempts that ended in a period, and those under way.
type Timeline struct {
	// From is later than was asked for if Cut is set.
	From time.Time
	Cut  bool
	// Threads are in the order in which they began.
	Threads []Thread
	// Stages has the totals of work, review and landing, in that order.
	Stages []Total
	// Waited is the time between one attempt on an item and the next, over all items.
	Waited time.Duration
}

// Thread is an item with its earlier rounds.
type Thread struct {
	// ID and Title are those of the newest round.
	ID, Title string
	Spans     []Span
	Total
}

// Span is one attempt. A landing has no length, since only its end is recorded.
type Span struct {
	Stage, Agent string
	Outcome      lease.Outcome
	From, To     time.Time
	Cost         lease.Cost
}

// Total adds up some attempts.
type Total struct {
	Stage    string
	Attempts int
	Time     time.Duration
	Cost     lease.Cost
}

func (t *Total) add(span Span) {
	t.Attempts++
	t.Time += span.To.Sub(span.From)
	t.Cost = t.Cost.Plus(span.Cost)
}

// ReadTimeline covers the time from then until now, with the jobs that run.
func ReadTimeline(v *engine.View, from time.Time, jobs []Job) (*Timeline, error) {
	found, err := search{
		from: from, commits: timelineCommits, items: timelineItems,
		verbs: []string{
			"complete", "release", "retry", "pay", "review", "accept", "reject", "track", "land", "consume",
		},
	}.run(v)
	if err != nil {
		return nil, err
	}
	line := &Timeline{From: cmp.Or(found.cutAt, from), Cut: !found.cutAt.IsZero()}
	spans := map[string][]Span{}
	for _, item := range found.items {
		spans[item.ID()] = spansOf(item, line.From, found.landedAt[item.ID()])
	}
	for _, job := range jobs {
		spans[job.ID] = append(spans[job.ID], job.span(v.Now))
	}
	threads := map[string]*Thread{}
	for id, ofRound := range spans {
		newest, item, err := board.Current(v.Peek, id)
		if err != nil {
			return nil, err
		}
		if item != nil && len(ofRound) > 0 {
			threads[newest] = cmp.Or(threads[newest], &Thread{ID: newest, Title: item.WorkItem.Title})
			threads[newest].Spans = append(threads[newest].Spans, ofRound...)
		}
	}
	line.Stages = []Total{{Stage: lease.StageWork}, {Stage: lease.StageReview}, {Stage: lease.StageLand}}
	for _, thread := range threads {
		line.add(*thread)
	}
	slices.SortFunc(line.Threads, func(a, b Thread) int {
		return cmp.Or(a.Spans[0].From.Compare(b.Spans[0].From), cmp.Compare(a.ID, b.ID))
	})
	return line, nil
}

func (line *Timeline) add(thread Thread) {
	slices.SortStableFunc(thread.Spans, func(a, b Span) int {
		return cmp.Or(a.To.Compare(b.To), a.From.Compare(b.From))
	})
	for i, span := range thread.Spans {
		thread.add(span)
		if at := slices.IndexFunc(line.Stages, func(t Total) bool { return t.Stage == span.Stage }); at >= 0 {
			line.Stages[at].add(span)
		}
		if i > 0 {
			line.Waited += max(0, span.From.Sub(thread.Spans[i-1].To))
		}
	}
	line.Threads = append(line.Threads, thread)
}

// spansOf lists the attempts on one round that ended from then on. landedAt may be zero.
func spansOf(item *lease.Item, from, landedAt time.Time) (spans []Span) {
	for i, attempt := range item.Attempts {
		if attempt.EndedAt.Before(from) {
			continue
		}
		span := Span{
			Stage: attempt.Stage, Agent: attempt.Agent, Outcome: attempt.Outcome, Cost: attempt.Cost(),
			From: notAfter(attempt.StartedAt, attempt.EndedAt), To: attempt.EndedAt,
		}
		rejects := attempt.Stage == lease.StageReview && attempt.Outcome == lease.OutcomeDone &&
			item.Status() == lease.Superseded && item.Acceptance == nil && i == len(item.Attempts)-1
		if rejects || attempt.Stage == lease.StageLand {
			span.Outcome = Returned
		}
		spans = append(spans, span)
	}
	if !landedAt.IsZero() {
		spans = append(spans, Span{Stage: lease.StageLand, Outcome: lease.OutcomeDone, From: landedAt, To: landedAt})
	}
	return spans
}

func (j Job) span(now time.Time) Span {
	start := notAfter(cmp.Or(j.StartedAt, j.RenewedAt), now)
	cost := lease.Attempt{Stage: j.Kind, Usage: j.Usage}.Cost()
	return Span{Stage: j.Kind, Agent: j.Holder, Outcome: Running, From: start, To: now, Cost: cost}
}

// notAfter returns the end in place of a start that is missing, or from a clock that is ahead.
func notAfter(start, end time.Time) time.Time {
	if start.IsZero() || start.After(end) {
		return end
	}
	return start
}
