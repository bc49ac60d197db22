package engine

import (
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/set"
	"acop/lease"
)

// Narrowed returns the filter of a worker who takes only the items with a label, or those of an epic. Either may be empty.
func Narrowed(label, parent string) ListRequest {
	req := ListRequest{Parent: parent, WithParent: true}
	if label != "" {
		req.Labels = []string{label}
	}
	return req
}

// Selector returns the test for a request's filters, other than its statuses.
func (v *View) Selector(req ListRequest) (func(*board.Row) bool, error) {
	var within []set.Set[string]
	if strings.TrimSpace(req.Search) != "" {
		found, err := v.Search(req.Search)
		if err != nil {
			return nil, err
		}
		within = append(within, found)
	}
	if req.Parent != "" {
		found, err := v.under(req.Parent, req.WithParent)
		if err != nil {
			return nil, err
		}
		within = append(within, found)
	}
	for _, label := range req.Labels {
		if err := lease.CheckLabel("label", label); err != nil {
			return nil, err
		}
	}
	return func(row *board.Row) bool {
		return req.matches(row) && (!req.Mine || row.Worker == v.Agent || row.TargetAgent == v.Agent) &&
			!slices.ContainsFunc(req.Labels, func(label string) bool { return !slices.Contains(row.Labels, label) }) &&
			!slices.ContainsFunc(within, func(ids set.Set[string]) bool { return !ids[row.ID] })
	}, nil
}

func (v *View) under(parent string, withParent bool) (set.Set[string], error) {
	if _, err := v.Get(parent); err != nil {
		return nil, err
	}
	id, _, err := board.Current(v.Find, parent)
	if err != nil {
		return nil, err
	}
	found, err := v.Descendants(id)
	if withParent && len(found) > 0 {
		found.Add(id)
	}
	return found, err
}
