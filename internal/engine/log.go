package engine

import (
	"context"
	"slices"
	"time"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/deadline"
	"acop/lease"
)

// LogRequest asks for the history of the board, or of one item.
type LogRequest struct {
	ID string `json:"work_item_id,omitempty" arg:"ID"`
	// Limit of zero returns everything.
	Limit int `json:"limit,omitempty" limit:"events"`
}

// LogResult is history, newest first.
type LogResult struct {
	Reply
	Events []Event `json:"events"`
	// More is true when the limit cut the history short.
	More bool `json:"more"`
}

// Event is one commit of the board.
type Event struct {
	Commit string    `json:"commit"`
	At     time.Time `json:"at_utc"`
	Agent  string    `json:"agent"`
	// Relay is the server that signed for the agent.
	Relay       string   `json:"relay,omitempty"`
	Verb        string   `json:"verb"`
	Subject     string   `json:"subject"`
	WorkItemIDs []string `json:"work_item_ids"`
	OperationID string   `json:"operation_id"`
}

var logCommand = &Command{
	Usage: "log [ID]", Group: "Look", Items: AnyItem,
	Short: "Show who did what, on the board or to one item",
	Example: `  acop log
  acop log api --limit 0`,
}

// history returns what happened, and who did it.
func history(ctx context.Context, b *Board, req LogRequest) (*LogResult, error) {
	if req.Limit < 0 {
		return nil, lease.Invalid("limit", "must not be negative; 0 gives everything")
	}
	var shallow error
	if !b.options.Offline {
		shallow = b.Deepen(ctx)
	}
	return Read(ctx, b, func(v *View) (*LogResult, error) {
		result := &LogResult{Events: []Event{}}
		if shallow != nil {
			result.Warnings = []string{"older history could not be fetched: " + shallow.Error()}
		}
		if req.ID != "" {
			if _, err := v.Get(req.ID); err != nil {
				return nil, err
			}
		}
		for commit, err := range b.store.History(v.Commit()) {
			if err != nil {
				return nil, err
			}
			record := board.ParseRecord(commit)
			concerns, created, err := b.concerns(commit, &record, req.ID)
			if err != nil {
				return nil, err
			}
			if !concerns {
				continue
			}
			if result.More = req.Limit > 0 && len(result.Events) == req.Limit; result.More {
				break
			}
			result.Events = append(result.Events, EventOf(commit))
			if created {
				break
			}
		}
		return result, nil
	})
}

// EventOf describes a commit of the board.
func EventOf(commit *gitstore.Commit) Event {
	record := board.ParseRecord(commit)
	return Event{
		Commit: string(commit.Hash), At: record.At, Agent: record.Agent, Relay: record.Relay, Verb: record.Verb,
		Subject: record.Subject, WorkItemIDs: OrEmpty(record.Items), OperationID: record.Operation,
	}
}

// Deepen fetches all of the board's history.
func (b *Board) Deepen(ctx context.Context) error {
	ctx, cancel := deadline.After(ctx, b.options.Timeout)
	defer cancel()
	return Explain(b.store.Deepen(ctx))
}

// concerns reports whether a commit is part of an item's history, and whether it is the first.
func (b *Board) concerns(commit *gitstore.Commit, record *board.Record, id string) (concerns, created bool, err error) {
	named := slices.Contains(record.Items, id)
	if id == "" || (!named && record.NamesAllItems()) {
		return id == "", false, nil
	}
	var versions [2]gitstore.Hash
	for i, hash := range []gitstore.Hash{commit.Parent, commit.Hash} {
		tree, err := b.store.At(hash)
		if err != nil {
			return false, false, err
		}
		if versions[i], err = board.ItemVersion(tree, id); err != nil {
			return false, false, err
		}
	}
	return named || versions[0] != versions[1], versions[0] == "", nil
}
