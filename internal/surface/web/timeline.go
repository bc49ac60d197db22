package web

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"acop/internal/engine"
	"acop/internal/fleet"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
)

const (
	timelineRefresh = 15 * time.Second
	defaultPeriod   = "24h"
	threadsDrawn    = 60
	spansDrawn      = 40
	// thinnestBar is a percentage of the width, which keeps a short attempt in sight.
	thinnestBar = 0.6
)

// timelineContent is the picture of a run. Places along it are percentages, so that it fits any screen.
type timelineContent struct {
	*fleet.Timeline
	Since      string
	Periods    []string
	Start, End time.Time
	Ticks      []tick
	Rows       []timelineRow
	// LeftOut counts the items that are in the totals, and not in the picture.
	LeftOut int
}

type tick struct {
	X     float64
	Label string
}

type timelineRow struct {
	fleet.Thread
	Bars []bar
	// From and To are the ends of the line that joins the bars.
	From, To float64
	// CostShare is a percentage of the dearest row's cost.
	CostShare float64
}

type bar struct {
	fleet.Span
	X, Width float64
}

// Words is the bar as text.
func (b bar) Words() string {
	words := fmt.Sprintf("%s %s: %s", b.From.UTC().Format("Jan 2 15:04:05"), stageName(b.Stage), b.Outcome)
	if b.To.After(b.From) {
		words += ", " + ui.Roughly(b.To.Sub(b.From))
	}
	if cost := costWords(b.Cost); cost != "" {
		words += ", " + cost
	}
	if b.Agent != "" {
		words += ", by " + b.Agent
	}
	return words
}

// Cost puts a cost in a page's words.
func (timelineContent) Cost(cost lease.Cost) string { return costWords(cost) }

// Lasted puts a length of time in a page's words.
func (timelineContent) Lasted(length time.Duration) string { return ui.Roughly(length) }

// StageName puts a stage in a page's words.
func (timelineContent) StageName(stage string) string { return stageName(stage) }

func (s *Site) showTimeline(v *visit) error {
	ctx, board := v.r.Context(), s.board.As(v.session.caller)
	content := timelineContent{
		Since: cmp.Or(v.r.URL.Query().Get("since"), defaultPeriod), Periods: []string{"1h", "6h", defaultPeriod, "7d"},
	}
	from, err := text.ParseSince(content.Since, v.now().UTC())
	if err != nil {
		return lease.Invalid("since", "%v", err)
	}
	local, err := s.transcripts(ctx)
	if err != nil {
		return err
	}
	reply, err := engine.Read(ctx, board, func(view *engine.View) (*engine.Reply, error) {
		jobs, _, err := fleet.Jobs(view, local, jobsShown)
		if err != nil {
			return nil, err
		}
		content.Timeline, err = fleet.ReadTimeline(view, from, jobs)
		return &engine.Reply{Warnings: board.HistoryWarnings(view)}, err
	})
	if err != nil {
		return err
	}
	content.draw()
	v.render(page{Template: "timeline", Title: "Timeline", Refresh: timelineRefresh, Reply: *reply, Content: content})
	return nil
}

// draw fits the picture to the attempts, so that a short run fills it whatever the period.
func (c *timelineContent) draw() {
	threads := weightiest(c.Threads)
	if len(threads) == 0 {
		return
	}
	c.LeftOut, c.Start = len(c.Threads)-len(threads), threads[0].Spans[0].From
	var dearest float64
	for _, thread := range threads {
		dearest = max(dearest, thread.Cost.Usage().Amount().USD)
		for _, span := range thread.Spans {
			c.Start = slices.MinFunc([]time.Time{c.Start, span.From}, time.Time.Compare)
			c.End = slices.MaxFunc([]time.Time{c.End, span.To, c.Start.Add(time.Second)}, time.Time.Compare)
		}
	}
	for _, thread := range threads {
		row := timelineRow{Thread: thread}
		row.From, row.To = c.place(thread.Spans[0].From), c.place(thread.Spans[len(thread.Spans)-1].To)
		if dearest > 0 {
			row.CostShare = 100 * thread.Cost.Usage().Amount().USD / dearest
		}
		for _, span := range thread.Spans[max(0, len(thread.Spans)-spansDrawn):] {
			width := max(thinnestBar, c.place(span.To)-c.place(span.From))
			row.Bars = append(row.Bars, bar{Span: span, X: min(c.place(span.From), 100-width), Width: width})
		}
		c.Rows = append(c.Rows, row)
	}
	c.addTicks()
}

// weightiest keeps the threads that took the most money, or else time, in their order.
func weightiest(threads []fleet.Thread) []fleet.Thread {
	if len(threads) <= threadsDrawn {
		return threads
	}
	heavier := func(a, b fleet.Thread) int {
		return cmp.Or(cmp.Compare(b.Cost.Usage().Amount().USD, a.Cost.Usage().Amount().USD),
			cmp.Compare(b.Time, a.Time), cmp.Compare(a.ID, b.ID))
	}
	last := slices.SortedFunc(slices.Values(threads), heavier)[threadsDrawn-1]
	return slices.DeleteFunc(slices.Clone(threads), func(t fleet.Thread) bool { return heavier(t, last) > 0 })
}

func (c *timelineContent) place(at time.Time) float64 {
	return 100 * float64(at.Sub(c.Start)) / float64(c.End.Sub(c.Start))
}

// addTicks marks round times, few enough for a phone, and none so near an edge that its label would be cut.
func (c *timelineContent) addTicks() {
	const mostTicks, margin, day = 5, 8, 24 * time.Hour
	length := c.End.Sub(c.Start)
	steps := []time.Duration{
		time.Second, 2 * time.Second, 5 * time.Second, 15 * time.Second, 30 * time.Second, time.Minute,
		2 * time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 3 * time.Hour,
		6 * time.Hour, 12 * time.Hour, (length/mostTicks + day).Truncate(day),
	}
	step := steps[slices.IndexFunc(steps, func(step time.Duration) bool { return length/mostTicks <= step })]
	layout := "15:04"
	if step < time.Minute {
		layout = time.TimeOnly
	} else if step >= day {
		layout = "Jan 2"
	}
	for at := c.Start.Truncate(step); at.Before(c.End); at = at.Add(step) {
		if x := c.place(at); x >= margin && x <= 100-margin {
			c.Ticks = append(c.Ticks, tick{X: x, Label: at.UTC().Format(layout)})
		}
	}
}
