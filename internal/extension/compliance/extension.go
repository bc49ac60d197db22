package compliance

import (
	"time"

	"acop/internal/audit"
	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// Extension holds an item's moves against the policy gates.
var Extension = engine.Extension{
	MayMove: func(v *engine.View, item *lease.Item, from, to lease.Status) error {
		return checkGates(v.Stored(), item, from, to, v.Agent, v.Now)
	},
	CountsChecks: func(v *engine.View, item *lease.Item) (bool, error) {
		catalog, err := CatalogOf(v.Stored())
		if err != nil {
			return false, err
		}
		return len((&Case{Catalog: catalog, Item: item}).applying(nil)) > 0, nil
	},
	Verbs: &Verbs,
	Invariants: audit.Extension{
		Files: []audit.Kind{catalogFiles, dossiers},
		Item: []audit.Invariant[lease.Item]{audit.Check("policy-gates", func(c *audit.Change[lease.Item]) error {
			if c.Was == nil {
				return nil
			}
			from, to := audit.Statuses(c)
			return checkGates(c.After, c.Is, from, to, c.Agent, c.At)
		}), audit.Check("requirements-kept", checkReplan).Since(2)},
	},
}

// Verbs is the extension's table.
var Verbs engine.Table

// The verbs.
var (
	LoadCompliance = engine.Define(&Verbs, loadCompliance, engine.Row{
		Name: "compliance-load", Summary: "Load a compliance document", Route: "POST compliance",
		Command: loadComplianceCommand,
		Roles:   engine.LeadsOnly, May: audit.Effects{LoadsCompliance},
	})
	RecordEvidence = engine.Define(&Verbs, recordEvidence, engine.Row{
		Name: "evidence", Summary: "Record evidence or an approval",
		Route: "POST work-items/{id}/evidence", Command: recordEvidenceCommand,
		Roles: engine.Everybody, May: audit.Effects{RecordsEvidence},
	})
	GrantException = engine.Define(&Verbs, grantException, engine.Row{
		Name: "exception", Summary: "Grant an exception", Route: "POST work-items/{id}/exceptions",
		Command: grantExceptionCommand,
		Roles:   engine.Reviewers, May: audit.Effects{GrantsExceptions},
	})
	Matrix = engine.Define(&Verbs, deriveMatrix, engine.Row{
		Name: "matrix", Summary: "The compliance matrix, with its evidence", Route: "GET compliance",
		Command: matrixCommand,
	})
)

// checkGates refuses an agent's move of an item, if a policy gate does.
func checkGates(v *board.View, item *lease.Item, from, to lease.Status, agent string, now time.Time) error {
	catalog, err := CatalogOf(v)
	if err != nil || !catalog.Guards(from, to) {
		return err
	}
	c, err := CaseOf(v, item, now)
	if err != nil {
		return err
	}
	if to == lease.Claimed {
		c.Worker = agent
	}
	reasons := c.Failures(from, to)
	if len(reasons) == 0 {
		return nil
	}
	refusal := lease.Errorf(lease.CodeGateBlocked, "a policy gate keeps %s from becoming %s", item.ID(), to)
	refusal.Details.Reasons, refusal.Details.Hint = reasons, reasons[0].Hint
	return refusal.About(item.ID())
}
