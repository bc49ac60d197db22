package verbs

import (
	"context"
	"time"

	"acop/gitstore"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// LogRequest asks for the history of the board, or of one item.
type LogRequest struct {
	ID string `json:"work_item_id,omitempty" arg:"ID"`
	// Limit of zero returns everything.
	Limit int `json:"limit,omitempty" limit:"events"`
	// Since keeps the events from then on, and adds a summary of that period.
	Since string `json:"since,omitempty" flag:"since,nonempty" help:"only what happened since <WHEN>, with a summary: 12h, 2d, 18:00 or a date"`
}

// LogResult is history, newest first.
type LogResult struct {
	engine.Reply
	Events []Event `json:"events"`
	// More is true when the limit cut the history short.
	More  bool    `json:"more"`
	Since *Period `json:"since,omitempty"`
	// CurrentRound is the item that now stands for this one, if it was superseded.
	CurrentRound string `json:"current_round,omitempty"`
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

var logCommand = &engine.Command{
	Usage: "log [ID]", Group: "Look", Items: engine.AnyItem,
	Short: "Show who did what, on the board or to one item",
	Example: `  acop log
  acop log --since yesterday
  acop log api --limit 0`,
}

// history returns what happened, and who did it.
func history(ctx context.Context, b *engine.Board, req LogRequest) (*LogResult, error) {
	if req.Limit < 0 {
		return nil, lease.Invalid("limit", "must not be negative; 0 gives everything")
	}
	historyWarnings := fetchHistory(ctx, b)
	return engine.Read(ctx, b, func(v *engine.View) (*LogResult, error) {
		result := &LogResult{Events: []Event{}}
		result.Warnings = historyWarnings(v)
		var ids []string
		var first string
		if req.ID != "" {
			rounds, err := threadOf(v, req.ID)
			if err != nil {
				return nil, err
			}
			if result.CurrentRound, err = currentRound(v, req.ID); err != nil {
				return nil, err
			}
			ids, first = rounds.ids(), rounds[len(rounds)-1].ID()
		}
		commits := b.Store().History(v.Commit())
		if req.ID != "" {
			commits = v.History().About(v.Context, ids...)
		}
		if req.Since != "" {
			from, err := periodStart(req.Since, v.Now)
			if err != nil {
				return nil, err
			}
			if result.Since, err = period(v, from, ids, req.Limit, &result.Reply); err != nil {
				return nil, err
			}
			if req.ID == "" {
				commits = v.History().Since(v.Context, from)
			}
		}
		for commit, err := range commits {
			if err != nil {
				return nil, err
			}
			if result.Since != nil && board.ParseRecord(commit).At.Before(result.Since.From) {
				continue
			}
			if result.More = req.Limit > 0 && len(result.Events) == req.Limit; result.More {
				break
			}
			result.Events = append(result.Events, EventOf(commit))
			if created, err := creates(b, commit, first); created || err != nil {
				return result, err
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
		Subject: record.Subject, WorkItemIDs: engine.OrEmpty(record.Items), OperationID: record.Operation,
	}
}

// creates reports whether a commit about an item is its first. Older ones are about another item that had the ID.
func creates(b *engine.Board, commit *gitstore.Commit, id string) (bool, error) {
	if id == "" {
		return false, nil
	}
	before, err := b.Store().At(commit.Parent)
	if err != nil {
		return false, err
	}
	version, err := board.ItemVersion(before, id)
	return version == "", err
}
