package verbs

import (
	"cmp"
	"context"
	"strings"

	"acop/internal/engine"
	"acop/lease"
)

// PostResult is the stored entry.
type PostResult struct {
	engine.Reply
	Entry lease.Entry `json:"entry"`
}

var postCommand = &engine.Command{
	Usage: "post ID SUMMARY", Group: "Work", Items: engine.AnyItem,
	Short: "Add a note to an item's blackboard",
	Help:  "Add a note to an item's blackboard. Notes never change; a correction is a new note with --supersedes.",
	Example: `  acop post api "The cache is not thread-safe" --kind risk
  acop post api "Only its eviction is unsafe" --supersedes n-4k2m9x7q1b`,
}

// post appends an entry to an item's blackboard. The caller is its author; a
// missing ID, time, kind or status is filled in.
func post(ctx context.Context, b *engine.Board, entry lease.Entry) (*PostResult, error) {
	if strings.TrimSpace(entry.Summary+entry.Details) == "" && len(entry.ArtifactIDs) == 0 {
		return nil, lease.Invalid("summary", "a note needs a summary, details or an artifact")
	}
	if strings.HasPrefix(entry.ID, lease.TellPrefix) {
		return nil, lease.Invalid("entry_id", "IDs that start with %s are for tell", lease.TellPrefix).
			Hint("choose another ID, or leave it out")
	}
	return engine.Write(ctx, b, "post", entry, func(tx *engine.Tx) (*PostResult, error) {
		item, err := tx.Get(entry.WorkItemID)
		if err != nil {
			return nil, err
		}
		posted := entry
		added, err := postEntry(tx, &posted)
		if added {
			tx.Save(item)
			tx.Describe(item, posted.Summary)
		}
		return &PostResult{Entry: posted}, err
	})
}

func postEntry(tx *engine.Tx, entry *lease.Entry) (bool, error) {
	if entry.ID == "" {
		entry.ID = tx.NewID("n-", 10)
	}
	entry.Author = tx.Agent
	entry.Kind = cmp.Or(entry.Kind, lease.EntryKinds()[0])
	entry.Status = cmp.Or(entry.Status, lease.EntryActive)
	entry.CreatedAt = cmp.Or(entry.CreatedAt.UTC(), tx.Now)
	return appendEntry(tx, entry, false)
}

// appendEntry stores the entry, unless the item has it already; then entry
// becomes the stored one. A document's entries may supersede ones that it lacks.
func appendEntry(tx *engine.Tx, entry *lease.Entry, fromDocument bool) (bool, error) {
	entry.CreatedAt = entry.CreatedAt.UTC()
	if err := engine.FirstFault(
		entry.Validate(),
		lease.CheckLength("supersedes_entry_ids", entry.Supersedes),
		lease.CheckLength(
			"artifact_ids",
			entry.ArtifactIDs,
		),
		lease.CheckLength("operation_ids", entry.OperationIDs),
	); err != nil {
		return false, err
	}
	stored, err := tx.Entry(entry.WorkItemID, entry.ID)
	if err != nil {
		return false, err
	}
	if stored != nil {
		if stored.Author != entry.Author || stored.Kind != entry.Kind || stored.Summary != entry.Summary ||
			stored.Details != entry.Details {
			return false, lease.Invalid("entry_id", "%s is already on the blackboard, and entries never change", entry.ID).
				Hint("post a new entry that supersedes it")
		}
		*entry = *stored
		return false, nil
	}
	for _, id := range entry.Supersedes {
		earlier, err := tx.Entry(entry.WorkItemID, id)
		if err != nil {
			return false, err
		}
		if earlier == nil && !fromDocument {
			return false, lease.Invalid("supersedes_entry_ids", "%s has no entry %s", entry.WorkItemID, id).
				Hint("acop notes lists the entries")
		}
	}
	return true, tx.Append(entry)
}
