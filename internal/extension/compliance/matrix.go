package compliance

import (
	"context"
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

// MatrixRequest chooses the items of a report; none means all but the cancelled and the superseded.
type MatrixRequest struct {
	IDs []string `json:"work_item_ids,omitempty" arg:"ID"`
}

// MatrixResult is a document of acop-compliance.schema.json. Its work_item_id is "*" unless it is about one item.
type MatrixResult struct {
	engine.Reply
	ComplianceContent
}

var matrixCommand = &engine.Command{
	Usage: "compliance report [ID]...", Items: engine.AnyItem, Aliases: []string{"matrix"},
	Short:   "Print the matrix with its chain of evidence and commits",
	Example: "  acop compliance report\n  acop compliance report api --format csv > audit.csv",
}

// deriveMatrix derives the compliance matrix, with its chain of evidence and commits.
func deriveMatrix(ctx context.Context, b *engine.Board, req MatrixRequest) (*MatrixResult, error) {
	if !b.Options().Offline {
		// An owner that is out of reach makes the answer stale, which says enough.
		if err := b.Deepen(ctx); err != nil && !engine.OutOfReach(err) {
			return nil, err
		}
	}
	return engine.Read(ctx, b, func(v *engine.View) (*MatrixResult, error) {
		catalog, err := CatalogOf(v.Stored())
		if err != nil {
			return nil, err
		}
		ids, subject := slices.Compact(slices.Sorted(slices.Values(req.IDs))), Everything
		if len(ids) == 1 {
			subject = ids[0]
		} else if len(ids) == 0 && len(catalog.Requirements)+len(catalog.Gates) > 0 {
			ids, err = countingWork(v)
			if err != nil {
				return nil, err
			}
		}
		cases := make([]*Case, len(ids))
		for i, id := range ids {
			item, err := v.Get(id)
			if err != nil {
				return nil, err
			}
			cases[i], err = CaseOf(v.Stored(), item, v.Now)
			if err != nil {
				return nil, err
			}
		}
		report := func(recorder Recorder) Content {
			r := NewReport(catalog, subject, recorder)
			for _, c := range cases {
				r.Add(c)
			}
			return r.Content
		}
		// A first pass learns which commits the report cites, so that history is asked once.
		var cited []board.Mark
		report(func(operation, verb, itemID string) string {
			cited = append(cited, marks(operation, verb, itemID)...)
			return ""
		})
		commits, err := v.History().First(v.Context, cited)
		if err != nil {
			return nil, err
		}
		result := &MatrixResult{ComplianceContent: report(func(operation, verb, itemID string) string {
			for _, mark := range marks(operation, verb, itemID) {
				if commit, found := commits[mark]; found {
					return string(commit)
				}
			}
			return ""
		})}
		if b.Options().Offline {
			result.Warnings = b.HistoryWarnings(v)
		}
		return result, nil
	})
}

// countingWork reads the files and not the index, so that a damaged item stops the report.
func countingWork(v *engine.View) ([]string, error) {
	items, err := verbs.EveryItem(v)
	var ids []string
	for _, item := range items {
		if item.Status() != lease.Cancelled && item.Status() != lease.Superseded {
			ids = append(ids, item.ID())
		}
	}
	return ids, err
}

// marks names the commits that can have recorded what a [Recorder] is asked about.
func marks(operation, verb, itemID string) []board.Mark {
	if operation == "" {
		return []board.Mark{{Verb: verb, Item: itemID}}
	}
	return []board.Mark{
		{Verb: "evidence", Operation: operation}, {Verb: "exception", Operation: operation},
		{Verb: "compliance-load", Operation: operation},
	}
}
