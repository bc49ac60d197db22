package verbs

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// ItemResult is an item after a write.
type ItemResult struct {
	engine.Reply
	WorkItem lease.WorkItem  `json:"work_item"`
	Blockers []lease.Blocker `json:"blockers"`
	// Created is true when the item is new; Changed when anything was written.
	Created bool `json:"created"`
	Changed bool `json:"changed"`
	// Others are the further items of a write that named several.
	Others []lease.WorkItem `json:"other_work_items,omitempty"`
}

func itemResult(v *engine.View, item *lease.Item, changed bool) *ItemResult {
	return &ItemResult{WorkItem: item.WorkItem, Blockers: v.Explained(item, item.Blockers), Changed: changed}
}

var createCommand = &engine.Command{
	Usage: "create (TITLE | -f FILE)", Group: "Plan",
	Short: "Add a work item",
	Help:  "Add a work item. With the ID of an existing one, update it: omitted fields, its status and its claim stay.",
	Example: `  acop create "Fix the login redirect" --path web/login --require tests
  acop create "Document the API" --id docs --after api --priority low
  acop create "Handle a 429" --parent billing --label backend --found-in api
  acop create "Billing" --id billing --epic
  acop create -f item.json`,
}

// create adds a work item, or updates the one that has the draft's ID. A draft
// without an ID gets a generated one.
func create(ctx context.Context, b *engine.Board, draft lease.Draft) (*ItemResult, error) {
	return engine.Write(ctx, b, "create", draft, func(tx *engine.Tx) (*ItemResult, error) {
		drafts := []lease.Draft{draft}
		if draft.WorkItem.ID == "" {
			id, err := newItemID(tx)
			if err != nil {
				return nil, err
			}
			drafts[0].WorkItem.ID = id
		}
		outcome, err := upsert(tx, drafts, false)
		if err != nil {
			return nil, err
		}
		item := tx.Loaded(drafts[0].WorkItem.ID)
		if draft.Epic && len(item.Children) == 0 && !item.AwaitsFirstChild() {
			return nil, item.Refuse("made an epic").Hint("give the epic another ID")
		}
		tx.Describe(item, "")
		result := itemResult(tx.View, item, outcome.Unchanged == 0)
		result.Created, result.Warnings = outcome.Created == 1, outcome.Warnings
		if draft.Paused && !item.IsPaused() {
			result.Warnings = append(result.Warnings,
				item.ID()+" exists, and is not paused by a repeat: acop pause "+text.ShellWord(item.ID()))
		}
		if draft.Intent != nil || draft.Claim != nil {
			result.Warnings = append(
				result.Warnings,
				"the document's claim is not taken over: only a claim request grants a lease",
			)
		}
		return result, nil
	})
}

func newItemID(tx *engine.Tx) (string, error) {
	for {
		id := tx.NewID("w-", 6)
		if taken, err := tx.Find(id); taken == nil {
			return id, err
		}
	}
}

// upsert applies drafts that may depend on each other in any order.
func upsert(tx *engine.Tx, drafts []lease.Draft, importing bool) (*ImportResult, error) {
	stored, err := stage(tx, drafts, importing)
	if err != nil {
		return nil, err
	}
	result := &ImportResult{IDs: make([]string, len(drafts))}
	var relinked []*lease.Item
	for i := range drafts {
		draft, before := &drafts[i], stored[i]
		item := tx.Loaded(draft.WorkItem.ID)
		result.IDs[i] = item.ID()
		changed, err := saveDraft(tx, draft, before, item, importing, result)
		if err != nil {
			return nil, locate(draft, err)
		}
		switch {
		case before == nil:
			result.Created++
		case changed:
			result.Updated++
		default:
			result.Unchanged++
		}
		if before == nil || before.Lane != item.Lane || before.Parent != item.Parent ||
			!slices.Equal(before.After, item.After) {
			relinked = append(relinked, item)
		}
	}
	for i := range drafts {
		item := tx.Loaded(drafts[i].WorkItem.ID)
		warnings, err := tx.Reparent(stored[i], item)
		if importing && lease.HasCode(err, lease.CodeNotActionable) {
			// One item that is under way must not cost the planner the rest of the file.
			item.Parent, warnings, err = "", []string{
				lease.AsError(err).Message + "; " + item.ID() + " is left without a parent",
			}, nil
		}
		if err == nil && !importing {
			err = tx.CheckOrigin(stored[i], item)
		}
		if err != nil {
			return nil, locate(&drafts[i], err)
		}
		if len(result.Warnings) < 20 {
			result.Warnings = append(result.Warnings, warnings...)
		}
	}
	var delivered []string
	for _, item := range relinked {
		if item.Status().Delivered() {
			delivered = append(delivered, item.ID())
		}
	}
	if _, err := tx.RelinkDependents(delivered...); err != nil {
		return nil, err
	}
	if _, err := tx.FollowLanes(); err != nil {
		return nil, err
	}
	if err := tx.CheckAcyclic(relinked...); err != nil {
		culprit := max(0, slices.Index(result.IDs, lease.AsError(err).Details.WorkItemID))
		return nil, locate(&drafts[culprit], err)
	}
	// The children of one epic all give the same warning.
	warned := set.Set[string]{}
	result.Warnings = slices.DeleteFunc(result.Warnings, func(warning string) bool { return !warned.Add(warning) })
	_, err = tx.UpdateEpics()
	return result, err
}

// stage makes every draft's item visible, and returns what each replaced.
func stage(tx *engine.Tx, drafts []lease.Draft, importing bool) ([]*lease.Item, error) {
	stored := make([]*lease.Item, len(drafts))
	first := make(map[string]*lease.Draft, len(drafts))
	for i := range drafts {
		draft := &drafts[i]
		id := draft.WorkItem.ID
		if earlier := first[id]; earlier != nil {
			return nil, locate(
				draft,
				lease.Invalid("work_item.work_item_id", "%s is already defined at line %d", id, earlier.Line),
			)
		}
		first[id] = draft
		err := engine.FirstFault(
			lease.CheckVersion(cmp.Or(draft.ProtocolVersion, lease.Version)),
			lease.CheckVersion(cmp.Or(draft.WorkItem.ProtocolVersion, lease.Version)),
			lease.CheckLength("blackboard_entries", draft.Entries),
		)
		if err == nil {
			stored[i], err = tx.Find(id)
		}
		if err != nil {
			return nil, locate(draft, err)
		}
		var item *lease.Item
		if stored[i] != nil {
			item, err = stored[i].Revise(draft)
		} else if item, err = lease.NewItem(draft, tx.Agent, tx.Now, importing); err == nil {
			item.Position, err = i, tx.ApplyDefaults(item, draft)
		}
		if err == nil && stored[i] == nil && draft.Paused {
			err = needOrders(tx)
		}
		if err != nil {
			return nil, locate(draft, err)
		}
		tx.Stage(item)
	}
	return stored, nil
}

// saveDraft links a staged item and saves it, with the draft's notes, unless nothing changed.
func saveDraft(
	tx *engine.Tx,
	draft *lease.Draft,
	before, item *lease.Item,
	importing bool,
	result *ImportResult,
) (bool, error) {
	unknown, err := tx.Link(item)
	if err != nil {
		return false, err
	}
	for _, id := range unknown {
		if !item.Status().Finished() && len(result.Warnings) < 20 {
			result.Warnings = append(
				result.Warnings,
				fmt.Sprintf("%s waits for %s, which is not on the board", item.ID(), id),
			)
		}
	}
	if before != nil && before.Status().Terminal() {
		// A retired item is never relinked, so only the draft's other fields count as a change.
		item.After, item.Blockers = before.After, before.Blockers
	}
	changed := !reflect.DeepEqual(before, item)
	if changed && before != nil {
		if err := before.CheckRevision(item); err != nil {
			return false, err
		}
	}
	for i, entry := range draft.Entries {
		if entry.WorkItemID != item.ID() {
			return false, lease.Invalid(fmt.Sprintf("blackboard_entries[%d].work_item_id", i), "must be %s", item.ID())
		}
		mayCopy := entry.Author == tx.Agent || tx.Authorize("importing others' notes") == nil
		if importing && !mayCopy {
			return false, lease.Errorf(
				lease.CodeForbidden,
				"blackboard_entries[%d] is by %s, and only a lead brings in others' notes",
				i,
				entry.Author,
			)
		}
		if err := quote(tx, &entry, mayCopy, result); err != nil {
			return false, err
		}
		added, err := appendEntry(tx, &entry, true)
		if err != nil {
			return false, err
		}
		changed = changed || added
	}
	if changed {
		tx.Save(item)
	}
	return changed, nil
}

// quote makes a document's entry the caller's own, with the author that it named in its details, unless the caller may
// copy it.
// An entry that is already stored in either form takes that form, so that anybody can repeat the document.
func quote(tx *engine.Tx, entry *lease.Entry, mayCopy bool, result *ImportResult) error {
	if err := entry.Validate(); err != nil {
		return err
	}
	stored, err := tx.Entry(entry.WorkItemID, entry.ID)
	if err != nil {
		return err
	}
	details := strings.TrimSpace("The document names " + entry.Author + " as the author.\n\n" + entry.Details)
	switch {
	case stored != nil && stored.Details == details:
		entry.Author, entry.Details = stored.Author, details
	case stored == nil && !mayCopy:
		if len(result.Warnings) < 20 {
			result.Warnings = append(
				result.Warnings,
				fmt.Sprintf(
					"the note %s is stored as %s's: only a lead can post it as %s",
					entry.ID,
					tx.Agent,
					entry.Author,
				),
			)
		}
		entry.Author, entry.Details = tx.Agent, details
	}
	return nil
}

// locate adds to an error the place where its draft was read.
func locate(draft *lease.Draft, err error) error {
	located := lease.AsError(engine.Explain(err))
	if draft.File == "" || located.Details.File != "" {
		return located
	}
	located.Details.File, located.Details.Line = draft.File, draft.Line
	located.Message = fmt.Sprintf("%s:%d: %s", draft.File, draft.Line, located.Message)
	return located
}
