package flow

import (
	"time"

	"acop/internal/board"
	"acop/internal/extension/compliance"
	"acop/lease"
)

const dir = "flows"

func flowPath(id string) string { return dir + "/" + board.FileName(id) + ".json" }

// decodeFlow parses the file at path as a flow.
func decodeFlow(v *board.View, path string, data []byte) (*Flow, error) {
	f := &Flow{}
	if err := v.Decode(path, data, f); err != nil {
		return nil, err
	}
	if flowPath(f.ID()) != path {
		return nil, board.Damaged(path, board.ErrMisplaced)
	}
	return f, nil
}

// storedFlows returns every flow as it is stored.
func storedFlows(v *board.View) ([]*Flow, error) {
	files, err := v.List(dir)
	flows := make([]*Flow, len(files))
	for i, file := range files {
		data, err := v.Read(dir + "/" + file.Name)
		if err == nil {
			flows[i], err = decodeFlow(v, dir+"/"+file.Name, data)
		}
		if err != nil {
			return nil, err
		}
	}
	return flows, err
}

// putFlow stores a flow.
func putFlow(v *board.View, f *Flow) error { return v.Store(flowPath(f.ID()), f) }

// worldOf is the board as a flow sees it, with its items as find gives them.
func worldOf(v *board.View, find func(id string) (*lease.Item, error), now time.Time) World {
	lacking := func(requirements []string) ([]string, error) {
		catalog, err := compliance.CatalogOf(v)
		if err != nil {
			return nil, err
		}
		if len(requirements)+len(catalog.Requirements) == 0 {
			return []string{"any"}, nil
		}
		return catalog.Lacking(requirements), nil
	}
	return World{
		Item: find, Lacking: lacking, Wrote: v.Wrote,
		Unmet: func(item *lease.Item, requirements []string) ([]string, time.Time, error) {
			c, err := compliance.CaseOf(v, item, now)
			if err != nil {
				return nil, time.Time{}, err
			}
			// The outcomes that a board of format 1 holds were computed by the lenient rules.
			c.Lenient = !c.Ordered
			unmet, until := c.Unmet(requirements)
			return unmet, until, nil
		},
	}
}
