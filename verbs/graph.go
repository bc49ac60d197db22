package verbs

import (
	"context"
	"slices"

	"acop/internal/engine"
	"acop/lease"
)

// GraphRequest chooses the items of the dependency graph.
type GraphRequest struct {
	// ID keeps one item and everything upstream and downstream of it.
	ID string `json:"work_item_id,omitempty" arg:"ID"`
	// All includes finished work that nothing unfinished waits for.
	All bool `json:"all,omitempty" flag:"all" help:"include finished work"`
	// Limit of zero returns everything. The upstream items of those within it come on top.
	Limit int `json:"limit,omitempty" limit:"items"`
}

// GraphResult is the dependency graph. Every upstream item named by a node is a node too.
type GraphResult struct {
	engine.Reply
	Nodes []Node `json:"nodes"`
	// More is true when the limit left items out.
	More bool `json:"more"`
}

// Node is an item in the graph. Its status is empty if the board does not have it.
type Node struct {
	ID     string       `json:"work_item_id"`
	Title  string       `json:"title"`
	Status lease.Status `json:"status"`
	After  []string     `json:"after"`
}

var graphCommand = &engine.Command{
	Usage: "graph [ID]", Group: "Look", Items: engine.AnyItem,
	Short: "Draw which items wait for which",
	Help: `Draw the dependencies of unfinished work, or everything upstream and downstream of one item.
Mermaid and DOT have no limit unless --limit is given.`,
	Example: `  acop graph api
  acop graph --all --format dot | dot -Tsvg > plan.svg`,
}

// dependencyGraph returns which items wait for which.
func dependencyGraph(ctx context.Context, b *engine.Board, req GraphRequest) (*GraphResult, error) {
	return engine.Read(ctx, b, func(v *engine.View) (*GraphResult, error) {
		items, total, err := graphItems(v, req)
		if err != nil {
			return nil, err
		}
		result := &GraphResult{Nodes: []Node{}, More: total > len(items)}
		shown := map[string]bool{}
		for _, item := range items {
			shown[item.ID()] = true
			result.Nodes = append(
				result.Nodes,
				Node{item.ID(), item.WorkItem.Title, item.Status(), engine.OrEmpty(item.After)},
			)
		}
		for _, item := range items {
			for _, id := range item.After {
				if shown[id] {
					continue
				}
				shown[id] = true
				node := Node{ID: id, After: []string{}}
				upstream, err := v.Find(id)
				if err != nil {
					return nil, err
				}
				if upstream != nil {
					node.Title, node.Status = upstream.WorkItem.Title, upstream.Status()
				}
				result.Nodes = append(result.Nodes, node)
			}
		}
		return result, nil
	})
}

func graphItems(v *engine.View, req GraphRequest) ([]*lease.Item, int, error) {
	if req.ID == "" {
		return v.List(engine.ListRequest{All: req.All, Limit: req.Limit})
	}
	root, err := v.Get(req.ID)
	if err != nil {
		return nil, 0, err
	}
	upstream, err := reach(v, root, func(item *lease.Item) ([]string, error) { return item.After, nil })
	if err != nil {
		return nil, 0, err
	}
	downstream, err := reach(v, root, func(item *lease.Item) ([]string, error) { return v.Dependents(item.ID()) })
	if err != nil {
		return nil, 0, err
	}
	items := slices.Concat(upstream, downstream[1:])
	if req.Limit > 0 && len(items) > req.Limit {
		return items[:req.Limit], len(items), nil
	}
	return items, len(items), nil
}

// reach returns root and every item that the neighbours lead to, nearest first.
func reach(v *engine.View, root *lease.Item, neighbours func(*lease.Item) ([]string, error)) ([]*lease.Item, error) {
	items, seen := []*lease.Item{root}, map[string]bool{root.ID(): true}
	for i := 0; i < len(items); i++ {
		ids, err := neighbours(items[i])
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			item, err := v.Find(id)
			if err != nil {
				return nil, err
			}
			if item != nil && !seen[id] {
				seen[id], items = true, append(items, item)
			}
		}
	}
	return items, nil
}
