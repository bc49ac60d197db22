package flow

import (
	"acop/internal/audit"
	"acop/internal/engine"
	"acop/lease"
)

// Extension keeps the work in a lane blocked until the lane is released.
var Extension = engine.Extension{
	Defaults:    emit,
	Await:       await,
	WaitsFor:    waitsFor,
	Outdated:    lapsedWork,
	FollowUp:    updateFlows,
	BeforeStore: recordLapse,
	CountsChecks: func(_ *engine.View, item *lease.Item) (bool, error) {
		return item.Lane != "", nil
	},
	Verbs: &Verbs,
	Invariants: audit.Extension{
		Files: []audit.Kind{flowFiles},
		Item: []audit.Invariant[lease.Item]{
			audit.Check("item-lane", func(c *audit.Change[lease.Item]) error { return checkItem(c.Step, c.Was, c.Is) }),
		},
		Outcome:     flowsEvaluated,
		OutcomeCode: "illegal_flow_change",
	},
}

// Verbs is the extension's table.
var Verbs engine.Table

// The verbs.
var (
	LoadFlow = engine.Define(&Verbs, loadFlow, engine.Row{
		Name: "flow-load", Summary: "Load an orchestration document", Route: "POST flows", Command: loadFlowCommand,
		Roles: engine.LeadsOnly, May: audit.Effects{LoadsFlows},
	})
	ApproveFlow = engine.Define(&Verbs, approveFlow, engine.Row{
		Name: "flow-approve", Summary: "Approve a gate, a condition, a lane or a stage",
		Route: "POST flows/approvals", Command: approveFlowCommand,
		Roles: engine.Everybody, May: audit.Effects{ApprovesFlows},
	})
	Flows = engine.Define(&Verbs, showFlows, engine.Row{
		Name: "flows", Summary: "Where each stage, lane and gate stands", Route: "GET flows", Command: flowsCommand,
	})
	QueryFlows = engine.Define(&Verbs, queryFlows, engine.Row{
		Name: "flow-query", Summary: "One of the six orchestration queries, by its query_kind",
		Route: "GET flows/queries/{id}",
	})
)
