package flow

import (
	"cmp"
	"slices"
	"strings"

	"acop/lease"
)

// Approver is who approves, and in which capacity.
type Approver struct {
	Approval
	// Roles is nil on an open board. As is the owner role that the agent says it acts in, if it does.
	Roles []lease.Role
	As    string
	// OwnWork allows an approval of what the agent completed itself.
	OwnWork bool
}

// Approve returns the approvals that a unit, or one condition of it, waits for and the approver may give.
// It returns none if they are given already, and never overrules anything else that is missing.
func (e *Evaluation) Approve(by Approver) ([]Approval, error) {
	u := cmp.Or(e.graph.byID[by.ID], e.graph.targets[by.ID])
	if by.As != "" && by.As != u.owner {
		return nil, lease.Errorf(lease.CodeForbidden, "%s is owned by %s, not by %s", u.id, u.owner, by.As).
			Hint("ask its owner to approve it")
	}
	if err := lease.CheckStandsFor(by.Agent, by.Roles, u.owner); err != nil {
		return nil, err
	}
	waits := e.before(moment{u, false})
	if len(waits) == 0 && by.ID == u.id {
		waits = e.before(moment{u, true})
	}
	var given []Approval
	var others []string
	for _, w := range waits {
		switch {
		case !u.owns(w):
			others = append(others, w.String())
		case by.ID != u.id && by.ID != w.approval:
		case !by.OwnWork && e.wroteAny(by.Agent, w.work):
			return nil, lease.Errorf(lease.CodeForbidden,
				"%s did some of the work behind %s, so somebody else must approve it", by.Agent, u.id)
		default:
			given = append(given, Approval{w.approval, by.Agent, by.At, by.Notes, digestOf(u, w.work)})
		}
	}
	// A lane or stage that was approved and is now at work has nothing more to be approved.
	approved := slices.ContainsFunc(e.Approvals, func(a Approval) bool {
		return a.ID == u.id+releaseSuffix || e.graph.targets[a.ID] == u
	})
	if len(given) == 0 && len(others) > 0 && (!approved || len(e.before(moment{u, false})) > 0) {
		if e.err != nil {
			return nil, e.err
		}
		return nil, lease.Errorf(lease.CodeGateBlocked, "%s %s is not ready for approval: it waits for %s",
			u.kind, u.id, strings.Join(others[:min(len(others), blockersKept)], "; ")).Hint("acop flow show")
	}
	return given, e.err
}

// wroteAny counts work that cannot be read as the agent's.
func (e *Evaluation) wroteAny(agent string, work []*lease.Item) bool {
	return slices.ContainsFunc(work, func(item *lease.Item) bool {
		own, err := e.world.Wrote(agent, item)
		return own || err != nil
	})
}
