package verbs

import (
	"cmp"
	"maps"
	"slices"

	"acop/internal/board"
	"acop/lease"
)

// CostShare is what went to one item with its earlier rounds, to one stage, or to one model.
type CostShare struct {
	ID    string `json:"work_item_id,omitempty"`
	Stage string `json:"stage,omitempty"`
	// Model is empty in the share of the runs that named none.
	Model string `json:"model,omitempty"`
	lease.Cost
}

// costTally adds up runs by the name of each share.
type costTally struct{ items, stages, models map[string]lease.Cost }

func newCostTally() costTally {
	return costTally{map[string]lease.Cost{}, map[string]lease.Cost{}, map[string]lease.Cost{}}
}

// addRun counts the run that a commit has recorded on an item, if any. A commit records one at most.
func (t *tally) addRun(was, is *lease.Item) error {
	if len(is.Attempts) == 0 || is.Cost().Runs == was.Cost().Runs {
		return nil
	}
	attempt := is.Attempts[len(is.Attempts)-1]
	cost, costs := attempt.Cost(), t.costs
	t.Usage = t.Usage.Plus(cost)
	costs.stages[attempt.Stage] = costs.stages[attempt.Stage].Plus(cost)
	if len(attempt.Usage) == 0 {
		costs.models[""] = costs.models[""].Plus(cost)
	}
	for _, usage := range attempt.Usage {
		costs.models[usage.Model] = costs.models[usage.Model].Plus(lease.CostOfRun(usage))
	}
	id, _, err := board.Current(t.v.Item, is.ID())
	costs.items[id] = costs.items[id].Plus(cost)
	return err
}

// dearestFirst lists shares, each of which named makes from its name.
func dearestFirst(costs map[string]lease.Cost, named func(string) CostShare) []CostShare {
	shares := []CostShare{}
	for _, name := range slices.Sorted(maps.Keys(costs)) {
		share := named(name)
		share.Cost = costs[name]
		shares = append(shares, share)
	}
	slices.SortStableFunc(shares, func(a, b CostShare) int {
		x, y := a.Usage().Amount(), b.Usage().Amount()
		return cmp.Or(cmp.Compare(y.USD, x.USD), cmp.Compare(y.Tokens, x.Tokens))
	})
	return shares
}

func (t *tally) finishCosts(limit int) {
	byItem := dearestFirst(t.costs.items, func(id string) CostShare { return CostShare{ID: id} })
	t.UsageByItem, t.Omitted["usage_by_item"] = firstOf(byItem, limit)
	t.UsageByStage = dearestFirst(t.costs.stages, func(stage string) CostShare { return CostShare{Stage: stage} })
	t.UsageByModel = dearestFirst(t.costs.models, func(model string) CostShare { return CostShare{Model: model} })
}
