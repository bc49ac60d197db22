package verbs

import (
	"context"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// DefaultLimit is where lists stop unless asked for more.
const DefaultLimit = 50

// ListResult is one page of items: by status, then priority, actionability and age.
type ListResult struct {
	engine.Reply
	WorkItems []lease.WorkItem `json:"work_items"`
	Total     int              `json:"total"`
	// Claims and Blockers belong to the listed items; Blockers is keyed by item ID.
	Claims   []lease.Claim              `json:"claims"`
	Blockers map[string][]lease.Blocker `json:"blockers"`
	// Places is keyed by item ID too, and has the items with a parent, children, a label or an origin.
	Places map[string]*engine.Place `json:"places,omitempty"`
	// Pauses is keyed by item ID too, and has the items that are paused, or under a paused epic.
	Pauses map[string]*lease.Paused `json:"pauses,omitempty"`
	Offset int                      `json:"offset,omitempty"`
}

var listCommand = &engine.Command{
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
func listItems(ctx context.Context, b *engine.Board, req engine.ListRequest) (*ListResult, error) {
	return engine.Read(ctx, b, listing(req))
}

// ListSeen is to list what [ShowSeen] is to show.
func ListSeen(ctx context.Context, service engine.Service, req engine.ListRequest) (*ListResult, error) {
	if b := engine.Direct(service); b != nil {
		return engine.ReadCachedIf(ctx, b, true, listing(req))
	}
	return List.Call(ctx, service, req)
}

func listing(req engine.ListRequest) func(*engine.View) (*ListResult, error) {
	return func(v *engine.View) (*ListResult, error) {
		items, total, err := v.List(req)
		if err != nil {
			return nil, err
		}
		result := &ListResult{
			WorkItems: []lease.WorkItem{},
			Total:     total,
			Claims:    []lease.Claim{},
			Blockers:  map[string][]lease.Blocker{},
			Places:    map[string]*engine.Place{},
			Pauses:    map[string]*lease.Paused{},
			Offset:    req.Offset,
		}
		for _, item := range items {
			result.WorkItems = append(result.WorkItems, item.WorkItem)
			if blocking := item.Blocking(); len(blocking) > 0 {
				result.Blockers[item.ID()] = v.Explained(item, blocking)
			}
			if place, err := v.PlaceOf(item); err != nil {
				return nil, err
			} else if place != nil {
				result.Places[item.ID()] = place
			}
			if paused, err := board.PauseOf(v.Peek, item); err != nil {
				return nil, err
			} else if paused != nil {
				result.Pauses[item.ID()] = paused
			}
			grant, err := v.GrantOf(item)
			if err != nil {
				return nil, err
			}
			if grant != nil {
				result.Claims = append(result.Claims, grant.Claim)
			}
		}
		return result, warnOfDamage(v, &result.Reply)
	}
}

func warnOfDamage(v *engine.View, reply *engine.Reply) error {
	damaged, err := v.Damaged()
	for _, damage := range damaged {
		reply.Warnings = append(reply.Warnings, damage.Message)
	}
	return err
}
