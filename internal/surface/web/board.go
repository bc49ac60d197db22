package web

import (
	"time"

	"acop/internal/engine"
	"acop/internal/extension/flow"
	"acop/lease"
)

const (
	boardRefresh   = 3 * time.Second
	cardsPerColumn = 25
)

type boardContent struct {
	Owner   string
	Columns []column
	// Elsewhere counts the statuses that have no column.
	Elsewhere    []tally
	Dependencies dependencies
	Flows        []flowPicture
}

type column struct {
	Name string
	// Status gives the colour.
	Status lease.Status
	Cards  []engine.Card
	Total  int
}

// LeftOut counts the column's items that have no card.
func (c column) LeftOut() int { return c.Total - len(c.Cards) }

type tally struct {
	Status lease.Status
	Count  int
}

func (s *Site) showBoard(v *visit) error {
	var (
		ctx, board = v.r.Context(), s.board.As(v.session.caller)
		status     *engine.StatusResult
		accepted   *engine.ListResult
		graph      *engine.GraphResult
		flows      *flow.FlowsResult
	)
	err := together(ctx,
		func() (err error) {
			status, err = engine.Status.Call(ctx, board, engine.StatusRequest{Limit: cardsPerColumn})
			return err
		},
		func() (err error) {
			accepted, err = engine.List.Call(ctx, board, engine.ListRequest{Statuses: []lease.Status{lease.Accepted, lease.Consumed}, Limit: cardsPerColumn})
			return err
		},
		func() (err error) {
			graph, err = engine.Graph.Call(ctx, board, engine.GraphRequest{Limit: graphItemsRead})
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
	content := boardContent{Owner: status.Owner, Columns: columns(status, accepted), Dependencies: drawDependencies(graph, v.root(), "")}
	content.Flows = drawFlows(flows)
	for _, other := range []lease.Status{lease.Released, lease.Cancelled, lease.Superseded} {
		if count := status.Counts[other]; count > 0 {
			content.Elsewhere = append(content.Elsewhere, tally{other, count})
		}
	}
	v.render(page{
		Template: "board", Title: "Board", Refresh: boardRefresh, Reply: combined(status.Reply, accepted.Reply, graph.Reply), Content: content,
	})
	return nil
}

func columns(status *engine.StatusResult, accepted *engine.ListResult) []column {
	done := make([]engine.Card, len(accepted.WorkItems))
	for i := range done {
		done[i].WorkItem = accepted.WorkItems[i]
	}
	counts := status.Counts
	return []column{
		{"Blocked", lease.Blocked, status.Blocked, counts[lease.Blocked]},
		{"Needs attention", lease.RequiresAttention, status.Attention, counts[lease.RequiresAttention]},
		{"Ready", lease.Ready, status.Ready, counts[lease.Ready]},
		{"Held", lease.InProgress, status.Held, counts[lease.Claimed] + counts[lease.InProgress]},
		{"Awaiting review", lease.Completed, status.Review, counts[lease.Completed]},
		{"Accepted", lease.Accepted, done, accepted.Total},
	}
}
