package mcpserver

import (
	"cmp"
	"context"

	"acop/internal/engine"
	"acop/lease"
)

// An agent's context is small, so lists are shorter here than on the command line.
const defaultRows = 20

type listArgs struct {
	reading
	Status lease.Status `json:"status,omitempty" jsonschema:"such as ready, blocked or completed; default: all unfinished work"`
	Mine   bool         `json:"mine,omitempty"`
	Limit  int          `json:"limit,omitempty"`
}

type showArgs struct {
	reading
	ID string `json:"work_item_id"`
}

type notesArgs struct {
	showArgs
	Offset int `json:"offset,omitempty"`
	Limit  int `json:"limit,omitempty"`
}

func addReadTools(t toolbox) {
	add(t, "acop_list_work_items", "List work items, best first, with their claims and blockers.",
		func(ctx context.Context, board engine.Service, a listArgs) (engine.Result, error) {
			req := engine.ListRequest{Mine: a.Mine, Limit: cmp.Or(a.Limit, defaultRows)}
			if a.Status != "" {
				req.Statuses = []lease.Status{a.Status}
			}
			return engine.List.Call(ctx, board, req)
		})
	add(t, "acop_get_work_item", "One work item with its requirements, blockers, claim and newest notes.",
		func(ctx context.Context, board engine.Service, a showArgs) (engine.Result, error) {
			return engine.Show.Call(ctx, board, engine.ItemRequest{ID: a.ID})
		})
	add(t, "acop_read_blackboard", "Page through a work item's notes, newest first.",
		func(ctx context.Context, board engine.Service, a notesArgs) (engine.Result, error) {
			return engine.Notes.Call(ctx, board, engine.NotesRequest{ID: a.ID, Offset: a.Offset, Limit: cmp.Or(a.Limit, defaultRows)})
		})
}
