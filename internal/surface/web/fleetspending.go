package web

import (
	"fmt"
	"strconv"
	"strings"

	"acop/internal/engine"
	"acop/internal/ui"
	"acop/lease"
)

// spending is where the day stands, by UTC.
type spending struct {
	// Paid is what the day's ended runs have reported, and Running what the jobs have so far. Either may be "".
	Paid, Running string
	// Meters has one entry for each unit of the daily budget.
	Meters []meter
}

// meter is one unit of the daily budget. The shares are percentages of it.
type meter struct {
	Budget, Used, Reserved, Left string
	UsedShare, ReservedShare     float64
	Spent                        bool
}

func readSpending(v *engine.View, jobs []jobRow) (spending, error) {
	policy, err := v.Policy()
	if err != nil {
		return spending{}, err
	}
	ledger, err := v.Ledger()
	if err != nil {
		return spending{}, err
	}
	var running lease.Cost
	for _, job := range jobs {
		running = running.Plus(lease.Attempt{Stage: job.Kind, Usage: job.Usage}.Cost())
	}
	day := spending{Paid: amountWords(ledger.Paid[lease.Day(v.Now)]), Running: costWords(running)}
	used, reserved := ledger.Today(v.Now)
	daily := policy.DailyBudget
	if daily.USD > 0 {
		day.Meters = append(day.Meters, newMeter(daily.USD, used.USD, reserved.USD, ui.Dollars))
	}
	if daily.Tokens > 0 {
		day.Meters = append(day.Meters, newMeter(daily.Tokens, used.Tokens, reserved.Tokens, tokenWords))
	}
	return day, nil
}

func newMeter[N int64 | float64](budget, used, reserved N, words func(N) string) meter {
	left := max(0, budget-used-reserved)
	m := meter{
		Budget: words(budget), Used: words(used), Reserved: words(reserved), Left: words(left), Spent: used >= budget,
	}
	m.UsedShare = min(100, 100*float64(used)/float64(budget))
	m.ReservedShare = min(100-m.UsedShare, 100*float64(reserved)/float64(budget))
	return m
}

// amountWords leaves out a unit with nothing in it, since the ledger cannot tell that from one that nobody reported.
func amountWords(amount lease.Budget) string {
	var parts []string
	if amount.USD > 0 {
		parts = append(parts, ui.Dollars(amount.USD))
	}
	if amount.Tokens > 0 {
		parts = append(parts, tokenWords(amount.Tokens))
	}
	return strings.Join(parts, ", ")
}

// costWords is short, and never makes zero of what is unknown. It is "" without a run.
func costWords(cost lease.Cost) string {
	switch tokens := cost.Usage().Tokens(); {
	case cost.Runs == 0:
		return ""
	case cost.USD != nil && cost.WithoutUSD > 0:
		return fmt.Sprintf("%s, and %s of unknown cost", ui.Dollars(*cost.USD), ui.Counted(cost.WithoutUSD, "run"))
	case cost.USD != nil:
		return ui.Dollars(*cost.USD)
	case tokens != nil:
		return "cost unknown, " + tokenWords(*tokens)
	}
	return "cost unknown"
}

func tokenWords(tokens int64) string {
	digits := strconv.FormatInt(tokens, 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits + " tokens"
}
