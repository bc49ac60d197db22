package web

import (
	"time"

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
	Questions, SetAside, CannotLand, Reviews []verbs.Need
	Approvals                                []approval
	Tallies                                  []tally
	Flows                                    []flowSummary
	// Requests counts, for a lead, the agents that wait for access.
	Requests int
}

type tally struct {
	Status lease.Status
	Count  int
}

// Quiet reports whether nothing waits for a person.
func (c boardContent) Quiet() bool {
	return len(c.NeedsPerson)+len(c.Approvals)+len(c.Returned)+c.Requests == 0
}

// HeldCount includes the items that have no row.
func (c boardContent) HeldCount() int { return c.Counts[lease.Claimed] + c.Counts[lease.InProgress] }

// AcceptedCount includes the items that have no row.
func (c boardContent) AcceptedCount() int { return c.Counts[lease.Accepted] }

// InReview lists the completed work whose review somebody holds.
func (c boardContent) InReview() (cards []verbs.Card) {
	for _, card := range c.Review {
		if card.Review.Live(c.Now) {
			cards = append(cards, card)
		}
	}
	return cards
}

// Next is the head of the ready work.
func (c boardContent) Next() []verbs.Card { return c.Ready[:min(len(c.Ready), readyShown)] }

// Elapsed counts in minutes at the finest, so that a refresh seldom has anything to replace.
func (c boardContent) Elapsed(since time.Time) string {
	switch elapsed := c.Now.Sub(since).Truncate(time.Minute); {
	case elapsed <= 0:
		return "under a minute"
	case elapsed == time.Minute:
		return "1m"
	default:
		return ui.Roughly(elapsed)
	}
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
	for _, need := range content.NeedsPerson {
		switch need.Kind {
		case verbs.NeedAnswer:
			content.Questions = append(content.Questions, need)
		case verbs.NeedLanding:
			content.CannotLand = append(content.CannotLand, need)
		case verbs.NeedReview:
			content.Reviews = append(content.Reviews, need)
		default:
			content.SetAside = append(content.SetAside, need)
		}
	}
	for _, status := range lease.Statuses() {
		if count := content.Counts[status]; count > 0 {
			content.Tallies = append(content.Tallies, tally{status, count})
		}
	}
	content.Flows, content.Approvals = summariseFlows(flows), awaitedApprovals(flows)
	if v.session.has(lease.RoleLead) {
		content.Requests = s.queue.Waiting()
	}
	reply := combined(content.Reply, flows.Reply, content.reply)
	v.render(page{Template: "board", Title: "Today", Refresh: boardRefresh, Reply: reply, Content: content})
	return nil
}
