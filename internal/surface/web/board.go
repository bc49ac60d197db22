package web

import (
	"slices"
	"time"

	"acop/internal/engine"
	"acop/internal/extension/flow"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

const (
	boardRefresh   = 3 * time.Second
	rowsPerSection = 20
	readyShown     = 5
)

// boardContent is the first page: what needs a person, then what the agents are doing and have done.
type boardContent struct {
	*verbs.StatusResult
	outcomes
	Questions, SetAside, CannotLand, Paused, Reviews []verbs.Need
	Jobs                                             []jobRow
	JobCount                                         int
	Approvals                                        []approval
	Tallies                                          []tally
	Flows                                            []flowSummary
	// Requests counts, for a lead, the agents that wait for access.
	Requests int
}

type tally struct {
	Status lease.Status
	Count  int
}

// Quiet reports whether nothing waits for a person.
func (c boardContent) Quiet() bool {
	return c.Pause == nil && len(c.NeedsPerson)+len(c.Approvals)+len(c.Returned)+c.Requests == 0
}

// AcceptedCount includes the items that have no row.
func (c boardContent) AcceptedCount() int { return c.Counts[lease.Accepted] }

// Next is the head of the ready work, less what is paused or is listed as returned.
func (c boardContent) Next() []verbs.Card {
	next := slices.DeleteFunc(slices.Clone(c.Ready), func(card verbs.Card) bool {
		return card.Pause != nil ||
			slices.ContainsFunc(c.Returned, func(back verbs.Outcome) bool { return back.Successor == card.WorkItem.ID })
	})
	return next[:min(len(next), readyShown)]
}

// stillWaiting leaves out the returned work whose next round has a row of its own, as a job or as a need.
func (c boardContent) stillWaiting(returned []verbs.Outcome) []verbs.Outcome {
	return slices.DeleteFunc(slices.Clone(returned), func(back verbs.Outcome) bool {
		return slices.ContainsFunc(c.Jobs, func(job jobRow) bool { return job.ID == back.Successor }) ||
			slices.ContainsFunc(c.NeedsPerson, func(need verbs.Need) bool { return need.ID == back.Successor })
	})
}

// Elapsed says how long ago something was.
func (c boardContent) Elapsed(since time.Time) string { return roughMinutes(c.Now.Sub(since)) }

// roughMinutes counts in minutes at the finest, so that a refresh seldom has anything to replace.
func roughMinutes(length time.Duration) string {
	switch length = length.Truncate(time.Minute); {
	case length <= 0:
		return "under a minute"
	case length == time.Minute:
		return "1m"
	default:
		return ui.Roughly(length)
	}
}

func tallies(counts map[lease.Status]int) (all []tally) {
	for _, status := range lease.Statuses() {
		if count := counts[status]; count > 0 {
			all = append(all, tally{status, count})
		}
	}
	return all
}

func (s *Site) showBoard(v *visit) error {
	var (
		ctx, board = v.r.Context(), s.board.As(v.session.caller)
		content    boardContent
		flows      *flow.FlowsResult
	)
	err := together(ctx,
		func() (err error) {
			content.StatusResult, err = verbs.Status.Call(ctx, board, verbs.StatusRequest{Limit: rowsPerSection})
			return err
		},
		func() (err error) {
			flows, err = flow.Flows.Call(ctx, board, flow.FlowsRequest{})
			return err
		},
	)
	if err != nil {
		return err
	}
	content.outcomes, err = s.recent.read(ctx, board, content.StatusResult)
	if err != nil {
		return err
	}
	local, err := s.transcripts(ctx)
	if err != nil {
		return err
	}
	err = s.lastSeen(v, func(view *engine.View) (err error) {
		content.Jobs, content.JobCount, err = readJobs(view, local, rowsPerSection)
		return err
	})
	if err != nil {
		return err
	}
	content.Returned = content.stillWaiting(content.Returned)
	for _, need := range content.NeedsPerson {
		switch need.Kind {
		case verbs.NeedAnswer:
			content.Questions = append(content.Questions, need)
		case verbs.NeedLanding:
			content.CannotLand = append(content.CannotLand, need)
		case verbs.NeedResume:
			content.Paused = append(content.Paused, need)
		case verbs.NeedReview:
			content.Reviews = append(content.Reviews, need)
		default:
			content.SetAside = append(content.SetAside, need)
		}
	}
	content.Tallies = tallies(content.Counts)
	content.Flows, content.Approvals = summariseFlows(flows), awaitedApprovals(flows)
	if v.session.has(lease.RoleLead) {
		content.Requests = s.queue.Waiting()
	}
	reply := combined(content.Reply, flows.Reply, content.reply)
	v.render(page{Template: "board", Title: "Today", Refresh: boardRefresh, Reply: reply, Content: content})
	return nil
}
