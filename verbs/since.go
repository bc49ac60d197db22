package verbs

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// Period says what came of the work between two times. Outcomes are newest first, and times longest first.
type Period struct {
	From   time.Time `json:"from_utc"`
	To     time.Time `json:"to_utc"`
	Landed []Outcome `json:"landed"`
	// Accepted leaves out what has since landed or been returned.
	Accepted []Outcome `json:"accepted"`
	Returned []Outcome `json:"returned"`
	SetAside []Outcome `json:"set_aside"`
	Lapsed   []Outcome `json:"lapsed"`
	// GivenBack lists the claims that were released or revoked before the work was done.
	GivenBack []Outcome   `json:"given_back"`
	Total     TimeSpent   `json:"time_total"`
	ByItem    []TimeSpent `json:"time_by_item"`
	ByAgent   []TimeSpent `json:"time_by_agent"`
	// Usage is that of the runs that ended in the period. Its shares are dearest first.
	Usage        lease.Cost  `json:"usage"`
	UsageByItem  []CostShare `json:"usage_by_item"`
	UsageByStage []CostShare `json:"usage_by_stage"`
	UsageByModel []CostShare `json:"usage_by_model"`
	// Omitted counts what the limit cut from each list, by the list's JSON key.
	Omitted map[string]int `json:"omitted"`
}

// Outcome is one thing that happened to an item.
type Outcome struct {
	ID    string    `json:"work_item_id"`
	Title string    `json:"title"`
	At    time.Time `json:"at_utc"`
	// Agent did it, or held the lease.
	Agent string `json:"agent"`
	// Worker had completed the work, if anybody had.
	Worker    string `json:"worker_agent_uid,omitempty"`
	Reason    string `json:"reason,omitempty"`
	Successor string `json:"superseded_by,omitempty"`
	LandedIn  string `json:"landed_in,omitempty"`
}

// TimeSpent is the part of a period that went to one item, that one agent used, or the sum of all.
type TimeSpent struct {
	ID    string `json:"work_item_id,omitempty"`
	Agent string `json:"agent,omitempty"`
	// Working is the time under Claims, and Lapsed the part of it under those that lapsed.
	Claims  int   `json:"claims"`
	Working int64 `json:"working_seconds"`
	Lapsed  int64 `json:"lapsed_seconds"`
	// Reviewing is the time under leases on reviews.
	Reviewing int64 `json:"reviewing_seconds"`
	// The waits are nobody's time, and so are zero for an agent.
	AwaitingReview  int64 `json:"awaiting_review_seconds"`
	AwaitingLanding int64 `json:"awaiting_landing_seconds"`
}

func (t *TimeSpent) sum() int64 {
	return t.Working + t.Reviewing + t.AwaitingReview + t.AwaitingLanding
}

func (t *TimeSpent) add(more TimeSpent) {
	t.Claims += more.Claims
	t.Working += more.Working
	t.Lapsed += more.Lapsed
	t.Reviewing += more.Reviewing
	t.AwaitingReview += more.AwaitingReview
	t.AwaitingLanding += more.AwaitingLanding
}

// periodStart reads a request's since. A time without a zone is UTC, wherever the board is served.
func periodStart(since string, now time.Time) (time.Time, error) {
	from, err := text.ParseSince(since, now.UTC())
	if err != nil {
		return from, lease.Invalid("since", "%v", err)
	}
	return from.UTC(), nil
}

// fetchHistory deepens the clone, and returns what gives the warnings about any history that is still missing.
func fetchHistory(ctx context.Context, b *engine.Board) func(*engine.View) []string {
	if b.Options().Offline {
		return b.HistoryWarnings
	}
	var warnings []string
	if err := b.Deepen(ctx); err != nil {
		warnings = []string{"older history could not be fetched: " + err.Error()}
	}
	return func(*engine.View) []string { return warnings }
}

// period sums up the time from then until now, for the given items or, without any, for the board.
func period(v *engine.View, from time.Time, ids []string, limit int, reply *engine.Reply) (*Period, error) {
	t := &tally{
		v: v, Period: Period{From: from, To: v.Now, Omitted: map[string]int{}}, claims: set.Set[string]{},
		changed: map[string]time.Time{}, items: map[string]*TimeSpent{}, agents: map[string]*TimeSpent{},
		costs: newCostTally(),
	}
	if len(ids) > 0 {
		t.only = set.Of(ids)
	}
	if err := t.readHistory(); err != nil {
		return nil, err
	}
	if err := t.readPresent(); err != nil {
		return nil, err
	}
	if t.damage != nil {
		reply.Warnings = append(reply.Warnings, "the summary leaves out records that cannot be read: "+t.damage.Error())
	}
	return t.finish(limit), nil
}

func (t *tally) finish(limit int) *Period {
	p := &t.Period
	gone := set.Set[string]{}
	for _, outcome := range slices.Concat(p.Landed, p.Returned) {
		gone.Add(outcome.ID)
	}
	p.Accepted = slices.DeleteFunc(p.Accepted, func(o Outcome) bool { return gone[o.ID] })
	for key, list := range map[string]*[]Outcome{
		"landed": &p.Landed, "accepted": &p.Accepted, "returned": &p.Returned,
		"set_aside": &p.SetAside, "lapsed": &p.Lapsed, "given_back": &p.GivenBack,
	} {
		slices.Reverse(*list)
		slices.SortStableFunc(*list, func(a, b Outcome) int { return b.At.Compare(a.At) })
		*list, p.Omitted[key] = firstOf(*list, limit)
	}
	p.ByItem, p.Omitted["time_by_item"] = firstOf(longestFirst(t.items), limit)
	p.ByAgent, p.Omitted["time_by_agent"] = firstOf(longestFirst(t.agents), limit)
	t.finishCosts(limit)
	return p
}

func longestFirst(spent map[string]*TimeSpent) []TimeSpent {
	var list []TimeSpent
	for _, key := range slices.Sorted(maps.Keys(spent)) {
		list = append(list, *spent[key])
	}
	slices.SortStableFunc(list, func(a, b TimeSpent) int { return cmp.Compare(b.sum(), a.sum()) })
	return list
}

// firstOf cuts a list to a limit, unless that is zero.
func firstOf[T any](list []T, limit int) (kept []T, omitted int) {
	if limit > 0 && len(list) > limit {
		return list[:limit], len(list) - limit
	}
	return engine.OrEmpty(list), 0
}
