package verbs

import (
	"context"
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
)

// ExportRequest chooses the items to export; none means the whole board.
type ExportRequest struct {
	IDs []string `json:"work_item_ids,omitempty" arg:"ID"`
}

// ExportResult holds one core document for each item, oldest first.
type ExportResult struct {
	engine.Reply
	Documents []lease.Document `json:"documents"`
}

var exportCommand = &engine.Command{
	Usage: "export [ID]...", Group: "Plan", Items: engine.AnyItem,
	Short: "Print items as ACOP documents that import reads back",
	Example: `  acop export > board.jsonl
  acop export api docs --format json`,
}

// exportItems returns items as documents that are valid against acop.schema.json.
func exportItems(ctx context.Context, b *engine.Board, req ExportRequest) (*ExportResult, error) {
	return engine.Read(ctx, b, func(v *engine.View) (*ExportResult, error) {
		items := make([]*lease.Item, len(req.IDs))
		var err error
		for i, id := range req.IDs {
			if items[i], err = v.Get(id); err != nil {
				return nil, err
			}
		}
		slices.SortFunc(items, board.CompareAge)
		if len(items) == 0 {
			if items, err = EveryItem(v); err != nil {
				return nil, err
			}
		}
		result := &ExportResult{Documents: make([]lease.Document, len(items))}
		exported := set.By(items, (*lease.Item).ID)
		for i, item := range items {
			if err := fillDocument(v, &result.Documents[i], item); err != nil {
				return nil, err
			}
			if err := carryFacts(v, &result.Documents[i], item, exported); err != nil {
				return nil, err
			}
		}
		return result, nil
	})
}

// EveryItem returns the whole board as it stands, oldest first.
func EveryItem(v *engine.View) (items []*lease.Item, err error) {
	err = v.EachItem(func(item *lease.Item) {
		if items = append(items, item); item.ClaimID == "" && item.Lane == "" {
			v.Stage(item)
		}
	})
	for i := 0; err == nil && i < len(items); i++ {
		items[i], err = v.Get(items[i].ID())
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(items, board.CompareAge)
	return items, nil
}

// carryFacts adds the item's place in the plan. It names only exported items, since another board may lack the rest.
func carryFacts(v *engine.View, doc *lease.Document, item *lease.Item, exported set.Set[string]) error {
	facts := lease.Carried{Labels: item.Labels, Paused: item.IsPaused()}
	if exported[item.FoundIn] {
		facts.FoundIn = item.FoundIn
	}
	if item.Status() == lease.Superseded {
		// Its place has passed to its successor.
		return doc.Carry(facts)
	}
	epic, err := board.EpicOf(v.Find, item)
	if err != nil {
		return err
	}
	if epic != nil && exported[epic.ID()] {
		facts.Parent = epic.ID()
	}
	if !slices.ContainsFunc(item.After, func(id string) bool { return !exported[id] }) {
		facts.After = item.After
	}
	facts.Task = item.Task
	return doc.Carry(facts)
}

func fillDocument(v *engine.View, doc *lease.Document, item *lease.Item) error {
	*doc = lease.Document{
		ProtocolVersion: lease.Version, WorkItem: item.WorkItem, Blockers: item.Blockers,
		Operations: item.Operations, Artifacts: item.Artifacts, Requirements: item.Requirements,
	}
	grant, err := v.GrantOf(item)
	if err != nil {
		return err
	}
	if grant != nil {
		doc.Intent, doc.Claim, doc.Heartbeat = &grant.Intent, &grant.Claim, grant.Heartbeat
	}
	doc.Entries, _, err = v.Entries(item.ID(), 0, 0)
	slices.Reverse(doc.Entries)
	return err
}
