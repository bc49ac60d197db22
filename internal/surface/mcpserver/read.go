package mcpserver

import (
	"cmp"
	"context"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

// An agent's context is small, so lists are shorter here than on the command line.
const defaultRows = 20

type listArgs struct {
	reading
	Status lease.Status `json:"status,omitempty" jsonschema:"such as ready or completed; default: unfinished"`
	Mine   bool         `json:"mine,omitempty"`
	Search string       `json:"search,omitempty"`
	Labels []string     `json:"labels,omitempty"`
	Parent string       `json:"parent,omitempty"`
	Offset int          `json:"offset,omitempty"`
	Limit  int          `json:"limit,omitempty"`
}

type showArgs struct {
	reading
	ID string `json:"work_item_id"`
}

func addReadTools(t toolbox) {
	add(t, "acop_list_work_items", "List work items, best first, with their claims and blockers.",
		func(ctx context.Context, board engine.Service, a listArgs) (engine.Result, error) {
			req := engine.ListRequest{Mine: a.Mine, Limit: cmp.Or(a.Limit, defaultRows), Offset: a.Offset}
			req.Search, req.Labels, req.Parent = a.Search, a.Labels, a.Parent
			if a.Status != "" {
				req.Statuses = []lease.Status{a.Status}
			}
			return verbs.List.Call(ctx, board, req)
		}, verbs.List.Row)
}
