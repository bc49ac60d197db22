package run

import (
	"context"
	"slices"
	"sync"

	"acop/internal/engine"
	"acop/internal/run/survey"
	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

// bill adds up what the commands of one run have cost.
type bill struct {
	mu   sync.Mutex
	cost lease.Cost
}

func (b *bill) add(used lease.Usages) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cost = b.cost.Plus(lease.CostOfRun(used.Total()))
}

func (b *bill) total() lease.Cost {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.cost
}

// checkReports refuses a preset that a budget would never stop. Any other command is trusted to report.
func checkReports(command Command, budget lease.Budget) error {
	if command.Preset == nil || budget.IsZero() {
		return nil
	}
	usd, tokens := command.Preset.Reports()
	if (usd && budget.USD > 0) || (tokens && budget.Tokens > 0) {
		return nil
	}
	return lease.Errorf(lease.CodeUsage, "%s does not report its usage in a unit of the board's budget", command.name()).
		Hint(tokensHint)
}

// stopUnpriced ends a stage after a run whose preset used tokens, and put no price on them. Only a budget in tokens
// could stop that agent.
func (j *job) stopUnpriced(command Command, stage *blame) {
	used := j.used().Total()
	unpriced := used.USD == nil && used.Tokens() != nil && *used.Tokens() > 0
	if !unpriced || j.budget.USD == 0 || j.budget.Tokens > 0 {
		return
	}
	refusal := lease.Errorf(
		lease.CodeUsage,
		"%s reports no price for its model, so the budget cannot hold",
		command.name(),
	)
	j.view.Event(ui.ToneBad, j.id, refusal.Message)
	stage.stop(refusal.Hint(tokensHint))
}

const tokensHint = "add a limit in tokens, such as: acop config daily-budget 50usd,2000000tokens"

// checkPresets refuses, before any lease is taken, a preset of the run that the budgets would never stop.
func (r *shipRun) checkPresets() error {
	for _, command := range []Command{r.work.Command, r.review.Command, r.work.rework, r.work.fallback} {
		if err := checkReports(command, r.budgets.Together()); err != nil {
			return err
		}
	}
	return nil
}

// budgetRefusal says why the day's budget has left items of a status undone, or returns nil.
func budgetRefusal(board *survey.Snapshot, statuses ...lease.Status) error {
	if board == nil {
		return nil // The run was interrupted before its first survey.
	}
	for _, left := range board.Left {
		if left.Reason == survey.WaitsForBudget && slices.Contains(statuses, left.Status) {
			return board.Budget.Refusal
		}
	}
	return nil
}

// tellBudget says once that a run without end has come to wait for the next day's budget.
func (l *loop) tellBudget(board *survey.Snapshot) {
	switch {
	case board.Budget.Refusal == nil:
		l.toldBudget = false
	case board.Budget.Spent && l.Forever && !l.toldBudget:
		l.toldBudget = true
		l.View.Event(ui.ToneWarning, "", board.Budget.Refusal.Message+"; waiting for the next day, by UTC")
		if notifying, ok := l.View.(*notifyingView); ok {
			notifying.notifier.send(notice{Event: noticeBudget, Message: board.Budget.Refusal.Message})
		}
	}
}

// forfeit makes a dead run pay its reservation now, so that nobody waits for it to give some back.
func forfeit(ctx context.Context, holder engine.Service, held survey.Lease) error {
	_, err := verbs.Pay.Call(ctx, holder, verbs.PayRequest{ID: held.ItemID, LeaseID: held.ID, Vanished: true})
	return err
}
