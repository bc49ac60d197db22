package engine

import (
	"context"

	"acop/lease"
)

// NotesRequest pages through an item's blackboard, from the newest entry back.
type NotesRequest struct {
	ID     string `json:"work_item_id" arg:"ID"`
	Offset int    `json:"offset,omitempty" flag:"offset" help:"skip the newest <N> notes"`
	// Limit of zero returns everything.
	Limit int `json:"limit,omitempty" limit:"notes"`
}

// NotesResult is one page of entries, newest first.
type NotesResult struct {
	Reply
	ID      string        `json:"work_item_id"`
	Entries []lease.Entry `json:"entries"`
	Offset  int           `json:"offset"`
	Total   int           `json:"total"`
}

var notesCommand = &Command{
	Usage: "notes ID", Group: "Look", Items: AnyItem,
	Short:   "Read an item's blackboard, newest first",
	Example: `  acop notes api --limit 10 --offset 10`,
}

// listNotes returns an item's blackboard. An entry that a later one replaces reads as superseded.
func listNotes(ctx context.Context, b *Board, req NotesRequest) (*NotesResult, error) {
	if req.Limit < 0 || req.Offset < 0 {
		return nil, lease.Invalid("limit", "neither limit nor offset may be negative")
	}
	return Read(ctx, b, func(v *View) (*NotesResult, error) {
		if _, err := v.Get(req.ID); err != nil {
			return nil, err
		}
		entries, total, err := v.Entries(req.ID, req.Offset, req.Limit)
		return &NotesResult{ID: req.ID, Entries: OrEmpty(entries), Offset: req.Offset, Total: total}, err
	})
}
