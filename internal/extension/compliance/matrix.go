package compliance

import (
	"cmp"
	"context"
	"slices"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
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
			if ids, err = countingWork(v); err != nil {
				return nil, err
			}
		}
		recorder, err := recorder(b, v)
		if err != nil {
			return nil, err
		}
		report := NewReport(catalog, subject, recorder)
		for _, id := range ids {
			item, err := v.Get(id)
			if err != nil {
				return nil, err
			}
			c, err := CaseOf(v.Stored(), item, v.Now)
			if err != nil {
				return nil, err
			}
			report.Add(c)
		}
		return &MatrixResult{ComplianceContent: report.Content}, nil
	})
}

// countingWork reads the files and not the index, so that a damaged item stops the report.
func countingWork(v *engine.View) ([]string, error) {
	items, err := v.EveryItem()
	var ids []string
	for _, item := range items {
		if item.Status() != lease.Cancelled && item.Status() != lease.Superseded {
			ids = append(ids, item.ID())
		}
	}
	return ids, err
}

// recorder finds in history the commits that can have recorded evidence.
func recorder(b *engine.Board, v *engine.View) (Recorder, error) {
	commits := map[string]string{}
	for commit, err := range b.Store().History(v.Commit()) {
		if err != nil {
			return nil, err
		}
		switch record := board.ParseRecord(commit); record.Verb {
		case "complete", "accept":
			commits[record.Verb+" "+record.MainItem()] = string(commit.Hash)
		case "evidence", "exception", "compliance-load":
			commits[record.Operation] = string(commit.Hash)
		}
	}
	return func(operation, verb, itemID string) string { return commits[cmp.Or(operation, verb+" "+itemID)] }, nil
}
