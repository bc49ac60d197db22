package verbs

import (
	"context"

	"acop/internal/engine"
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
	engine.Reply
	ID      string        `json:"work_item_id"`
	Entries []lease.Entry `json:"entries"`
	Offset  int           `json:"offset"`
	Total   int           `json:"total"`
	// CurrentRound is the item that now stands for this one, if it was superseded.
	CurrentRound string `json:"current_round,omitempty"`
}

var notesCommand = &engine.Command{
	Usage: "notes ID", Group: "Look", Items: engine.AnyItem,
	Short:   "Read an item's blackboard, newest first",
	Example: `  acop notes api --limit 10 --offset 10`,
}

// listNotes returns the blackboards of all of an item's rounds. An entry that a later one replaces reads as superseded.
func listNotes(ctx context.Context, b *engine.Board, req NotesRequest) (*NotesResult, error) {
	if req.Limit < 0 || req.Offset < 0 {
		return nil, lease.Invalid("limit", "neither limit nor offset may be negative")
	}
	return engine.Read(ctx, b, func(v *engine.View) (*NotesResult, error) {
		rounds, err := threadOf(v, req.ID)
		if err != nil {
			return nil, err
		}
		entries, total, err := threadEntries(v, rounds, req.Offset, req.Limit)
		if err != nil {
			return nil, err
		}
		current, err := currentRound(v, req.ID)
		return &NotesResult{
			ID:           req.ID,
			Entries:      engine.OrEmpty(entries),
			Offset:       req.Offset,
			Total:        total,
			CurrentRound: current,
		}, err
	})
}
