package engine

import (
	"cmp"
	"context"
	"slices"

	"acop/internal/board"
	"acop/internal/extension/compliance"
	"acop/lease"
)

// MatrixRequest chooses the items of a report; none means all but the cancelled and the superseded.
type MatrixRequest struct {
	IDs []string `json:"work_item_ids,omitempty"`
}

// MatrixResult is a document of acop-compliance.schema.json. Its work_item_id is "*" unless it is about one item.
type MatrixResult struct {
	Reply
	ComplianceContent
}

// deriveMatrix derives the compliance matrix, with its chain of evidence and commits.
func deriveMatrix(ctx context.Context, b *Board, req MatrixRequest) (*MatrixResult, error) {
	if !b.options.Offline {
		// An owner that is out of reach makes the answer stale, which says enough.
		if err := b.Deepen(ctx); err != nil && !OutOfReach(err) {
			return nil, err
		}
	}
	return Read(ctx, b, func(v *View) (*MatrixResult, error) {
		catalog, err := v.Catalog()
		if err != nil {
			return nil, err
		}
		ids, subject := slices.Compact(slices.Sorted(slices.Values(req.IDs))), compliance.Everything
		if len(ids) == 1 {
			subject = ids[0]
		} else if len(ids) == 0 && len(catalog.Requirements)+len(catalog.Gates) > 0 {
			if ids, err = v.countingWork(); err != nil {
				return nil, err
			}
		}
		recorder, err := b.recorder(v)
		if err != nil {
			return nil, err
		}
		report := compliance.NewReport(catalog, subject, recorder)
		for _, id := range ids {
			item, err := v.Get(id)
			if err != nil {
				return nil, err
			}
			c, err := v.Case(item, v.Now)
			if err != nil {
				return nil, err
			}
			report.Add(c)
		}
		return &MatrixResult{ComplianceContent: report.Content}, nil
	})
}

// countingWork reads the files and not the index, so that a damaged item stops the report.
func (v *View) countingWork() ([]string, error) {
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
func (b *Board) recorder(v *View) (compliance.Recorder, error) {
	commits := map[string]string{}
	for commit, err := range b.store.History(v.Commit()) {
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

// policyFailures returns all that any policy gate holds against accepted work.
func (v *View) policyFailures(item *lease.Item) ([]lease.Reason, error) {
	catalog, err := v.Catalog()
	if err != nil || len(catalog.Gates) == 0 || !item.Status().Delivered() {
		return nil, err
	}
	c, err := v.Case(item, v.Now)
	if err != nil {
		return nil, err
	}
	return c.Failures(lease.Ready, lease.Consumed), nil
}

// mayClaim reports whether the policy gates would let the caller claim an item.
func (v *View) mayClaim(id string) (bool, error) {
	catalog, err := v.Catalog()
	if err != nil || !catalog.Guards(lease.Ready, lease.Claimed) {
		return err == nil, err
	}
	item, err := v.Get(id)
	if err != nil {
		return false, err
	}
	c, err := v.Case(item, v.Now)
	if err != nil {
		return false, err
	}
	c.Worker = v.Agent
	return len(c.Failures(lease.Ready, lease.Claimed)) == 0, nil
}
