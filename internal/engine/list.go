package engine

import (
	"context"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/lease"
)

// DefaultLimit is where lists stop unless asked for more.
const DefaultLimit = 50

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

// ListResult is one page of items: by status, then priority, actionability and age.
type ListResult struct {
	Reply
	WorkItems []lease.WorkItem `json:"work_items"`
	Total     int              `json:"total"`
	// Claims and Blockers belong to the listed items; Blockers is keyed by item ID.
	Claims   []lease.Claim              `json:"claims"`
	Blockers map[string][]lease.Blocker `json:"blockers"`
	// Places is keyed by item ID too, and has the items with a parent, children, a label or an origin.
	Places map[string]*Place `json:"places,omitempty"`
	Offset int               `json:"offset,omitempty"`
}

var listCommand = &Command{
	Usage: "list", Group: "Look",
	Short: "List unfinished work, or what matches the filters",
	Example: `  acop list --ready --for ann
  acop list --ready --branch main
  acop list --between ann --between bob
  acop list --status blocked --repo billing
  acop list --blocker review_required
  acop list --search "login redirect" --label web --parent auth`,
}

// listItems returns the items that match.
func listItems(ctx context.Context, b *Board, req ListRequest) (*ListResult, error) {
	return Read(ctx, b, listing(req))
}

// ListSeen is to list what [ShowSeen] is to show.
func ListSeen(ctx context.Context, service Service, req ListRequest) (*ListResult, error) {
	if b := Direct(service); b != nil {
		return readCached(ctx, b, true, listing(req))
	}
	return List.Call(ctx, service, req)
}

func listing(req ListRequest) func(*View) (*ListResult, error) {
	return func(v *View) (*ListResult, error) {
		items, total, err := v.list(req)
		if err != nil {
			return nil, err
		}
		result := &ListResult{
			WorkItems: []lease.WorkItem{}, Total: total, Claims: []lease.Claim{}, Blockers: map[string][]lease.Blocker{},
			Places: map[string]*Place{}, Offset: req.Offset,
		}
		for _, item := range items {
			result.WorkItems = append(result.WorkItems, item.WorkItem)
			if blocking := item.Blocking(); len(blocking) > 0 {
				result.Blockers[item.ID()] = v.explained(item, blocking)
			}
			if place, err := v.placeOf(item); err != nil {
				return nil, err
			} else if place != nil {
				result.Places[item.ID()] = place
			}
			grant, err := v.GrantOf(item)
			if err != nil {
				return nil, err
			}
			if grant != nil {
				result.Claims = append(result.Claims, grant.Claim)
			}
		}
		return result, v.warnOfDamage(&result.Reply)
	}
}

// List returns the items that match, and how many there are without the limit.
func (v *View) List(req ListRequest) (items []*lease.Item, total int, err error) { return v.list(req) }

// Explained returns an item's blockers, each with the reason why it will not resolve by itself, if there is one.
func (v *View) Explained(item *lease.Item, blockers []lease.Blocker) []lease.Blocker {
	return v.explained(item, blockers)
}

func (v *View) list(req ListRequest) (items []*lease.Item, total int, err error) {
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
		err := v.scan(status, func(row *board.Row) bool {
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
			count, err := v.count(status)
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

func (v *View) warnOfDamage(reply *Reply) error {
	damaged, err := v.Damaged()
	for _, damage := range damaged {
		reply.Warnings = append(reply.Warnings, damage.Message)
	}
	return err
}
