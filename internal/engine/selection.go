package engine

import (
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/set"
	"acop/lease"
)

// Narrowed returns the filter of a worker who takes only the items with a label, or those of an epic. Either may be
// empty.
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
			!slices.ContainsFunc(req.Labels, func(label string) bool { return !hasLabel(row, label) }) &&
			!slices.ContainsFunc(within, func(ids set.Set[string]) bool { return !ids[row.ID] })
	}, nil
}

func hasLabel(row *board.Row, wanted string) bool {
	return slices.ContainsFunc(row.Labels, func(label string) bool { return board.SameLabel(label, wanted) })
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

// ListRequest filters the board. Its fields combine, and give the protocol's five queries.
type ListRequest struct {
	// Statuses defaults to unfinished work, or with All to everything.
	Statuses []lease.Status `json:"status,omitempty" flag:"status" help:"work in <STATUS>; repeatable"`
	All      bool           `json:"all,omitempty" flag:"all" help:"include finished work"`
	// Mine keeps what the caller holds, has completed, or is the target of.
	Mine bool `json:"mine,omitempty" flag:"mine" help:"what you hold, have completed, or are the target of"`
	// For keeps work that is aimed at this agent or at nobody.
	For string `json:"for,omitempty" flag:"for" help:"work aimed at <AGENT> or at nobody"`
	// Between keeps work in which all of these agents take part.
	Between     []string `json:"between,omitempty" flag:"between" help:"work in which <AGENT> takes part; repeat it for each agent"`
	Repo        string   `json:"repo,omitempty" flag:"repo" help:"work that targets <REPO>"`
	Branch      string   `json:"branch,omitempty" flag:"branch" help:"work that targets <BRANCH>"`
	BlockerCode string   `json:"blocker,omitempty" flag:"blocker,blocker" help:"work that has a blocker with <CODE>"`
	Search      string   `json:"search,omitempty" flag:"search" help:"work with all of these <WORDS> in its ID, title, summary or labels"`
	Labels      []string `json:"label,omitempty" flag:"label" help:"work that has <LABEL>; repeat it for each label that it must have"`
	Parent      string   `json:"parent,omitempty" flag:"parent,nonempty" items:"any" help:"work under the epic <ID>, at any depth"`
	// WithParent keeps that epic too.
	WithParent bool `json:"with_parent,omitempty"`
	Offset     int  `json:"offset,omitempty" flag:"offset" help:"skip the first <N> matches"`
	// Prefix keeps the IDs that start with it.
	Prefix string `json:"prefix,omitempty"`
	// Limit of zero returns everything.
	Limit int `json:"limit,omitempty" limit:"items"`
}

// List returns the items that match, and how many there are without the limit.
func (v *View) List(req ListRequest) (items []*lease.Item, total int, err error) {
	if req.Limit < 0 {
		return nil, 0, lease.Invalid("limit", "must not be negative; 0 gives everything")
	}
	if req.Offset < 0 {
		return nil, 0, lease.Invalid("offset", "must not be negative")
	}
	for _, status := range req.Statuses {
		if err := lease.OneOf("status", status, lease.Statuses()); err != nil {
			return nil, 0, err
		}
	}
	selected, err := v.Selector(req)
	if err != nil {
		return nil, 0, err
	}
	filtered := req.Mine || len(req.Between)+len(req.Labels) > 0 ||
		req.For+req.Repo+req.Branch+req.BlockerCode+req.Prefix+req.Search+req.Parent != ""
	skip := req.Offset
	var ids []string
	full := func() bool { return req.Limit > 0 && len(ids) >= req.Limit }
	for _, status := range lease.Statuses() {
		if !req.wants(status) {
			continue
		}
		err := v.ScanNow(status, func(row *board.Row) bool {
			if selected(row) {
				if skip > 0 {
					skip--
				} else if !full() {
					ids = append(ids, row.ID)
				}
				if filtered {
					total++
				}
			}
			return filtered || !full()
		})
		if err != nil {
			return nil, 0, err
		}
		if !filtered {
			count, err := v.CountNow(status)
			if err != nil {
				return nil, 0, err
			}
			total += count
		}
	}
	items = make([]*lease.Item, len(ids))
	for i, id := range ids {
		if items[i], err = v.Get(id); err != nil {
			return nil, 0, err
		}
	}
	return items, total, nil
}

func (req *ListRequest) wants(status lease.Status) bool {
	if len(req.Statuses) > 0 {
		return slices.Contains(req.Statuses, status)
	}
	return req.All || !status.Finished()
}

func (req *ListRequest) matches(row *board.Row) bool {
	outsider := func(agent string) bool {
		return agent != row.Worker && agent != row.TargetAgent && !slices.Contains(row.Agents, agent)
	}
	return strings.HasPrefix(row.ID, req.Prefix) &&
		(req.For == "" || row.TargetAgent == "" || row.TargetAgent == req.For) &&
		(req.Repo == "" || row.Repo == req.Repo) &&
		(req.Branch == "" || row.Branch == req.Branch) &&
		(req.BlockerCode == "" || slices.Contains(row.BlockerCodes, lease.FullBlockerCode(req.BlockerCode))) &&
		!slices.ContainsFunc(req.Between, outsider)
}
