package board

import (
	"strconv"
	"strings"

	"acop/lease"
)

// LedgerFile holds the sums of the last days, so that a budget is checked without reading any item.
const LedgerFile = "ledger.json"

// budgetsFeature keeps an acop that would run past the board's budgets from writing.
const budgetsFeature = "budgets"

// ListsBudgets reports whether the board has the feature for budgets.
func (v *View) ListsBudgets() bool { return v.listsFeature(budgetsFeature) }

// ListBudgets gives the board the feature for budgets, and that for the attempts which pay them.
func (v *View) ListBudgets() error {
	if err := v.ListAttempts(); err != nil {
		return err
	}
	return v.listFeature(budgetsFeature)
}

// Ledger returns the board's ledger, which is empty until a run reserves or pays.
func (v *View) Ledger() (*lease.Ledger, error) {
	ledger := &lease.Ledger{}
	found, err := v.Load(LedgerFile, ledger)
	if !found {
		ledger.ProtocolVersion = lease.Version
	}
	return ledger, err
}

// DecodeLedger parses the file at path as the ledger.
func (v *View) DecodeLedger(path string, data []byte) (*lease.Ledger, error) {
	ledger := &lease.Ledger{}
	return ledger, v.Decode(path, data, ledger)
}

// StageOfLease tells the ID of a lease on an item's review from that of a claim.
func StageOfLease(item *lease.Item, leaseID string) string {
	number, isReview := strings.CutPrefix(leaseID, item.ID()+"#")
	if _, err := strconv.ParseUint(number, 10, 63); isReview && err == nil {
		return lease.StageReview
	}
	return lease.StageWork
}

// CheckPayer refuses an agent who cannot have held a lease on an item. A review leaves no record but its reservation,
// so without one the role has to do.
func (v *View) CheckPayer(item *lease.Item, leaseID, agent string, roles []lease.Role) error {
	refusal := lease.Errorf(lease.CodeUnauthorizedWorker, "%s has not held the lease %q on %s",
		agent, leaseID, item.ID()).About(item.ID())
	if StageOfLease(item, leaseID) == lease.StageWork {
		grant, err := v.Grant(leaseID)
		if err == nil && (grant == nil || grant.Claim.Worker != agent || grant.Claim.WorkItemID != item.ID()) {
			return refusal
		}
		return err
	}
	ledger, err := v.Ledger()
	if err != nil {
		return err
	}
	if reservation := ledger.Reservation(leaseID); item.Completion == nil ||
		(reservation != nil && reservation.Agent != agent) {
		return refusal
	}
	return lease.CheckStandsFor(agent, roles, "reviewer")
}
