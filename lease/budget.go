package lease

import (
	"strconv"
	"strings"

	"acop/internal/lazy"
)

// Budget is an amount in either unit or both. As a limit, zero sets none in that unit.
type Budget struct {
	USD    float64 `json:"usd,omitempty"`
	Tokens int64   `json:"tokens,omitempty"`
}

// smallestBudgetUSD keeps a fiftieth of a budget from being rounded to no limit.
const smallestBudgetUSD = 1e-6

var amountPattern = lazy.Regexp(`^(\$?)\s*(\d+\.?\d*|\.\d+)\s*(usd|tokens?|)$`)

// ParseBudget reads "50usd", "$50", "2000000tokens", both units with a comma, or "none".
func ParseBudget(field, given string) (Budget, error) {
	var budget Budget
	refuse := func(why string) error {
		return Invalid(field, "%q %s", given, why).
			Hint("write 50usd, 2000000tokens, 50usd,2000000tokens, or none for no limit")
	}
	written := strings.ToLower(strings.TrimSpace(given))
	if written == "none" || written == "off" {
		return budget, nil
	}
	for part := range strings.SplitSeq(written, ",") {
		found := amountPattern().FindStringSubmatch(strings.TrimSpace(part))
		if found == nil || found[1]+found[3] == "" {
			return Budget{}, refuse("is not a number with its unit")
		}
		inTokens := strings.HasPrefix(found[3], "token")
		amount, err := strconv.ParseFloat(found[2], 64)
		switch {
		case inTokens && (found[1] != "" || strings.Contains(found[2], ".")):
			return Budget{}, refuse("is not a whole number of tokens")
		case err != nil || amount > mostTokens || (!inTokens && amount > mostUSD):
			return Budget{}, refuse("is too large")
		case amount < smallestBudgetUSD:
			return Budget{}, refuse("allows nothing")
		case (inTokens && budget.Tokens != 0) || (!inTokens && budget.USD != 0):
			return Budget{}, refuse("has the same unit twice")
		case inTokens:
			budget.Tokens = int64(amount)
		default:
			budget.USD = roundUSD(amount)
		}
	}
	return budget, nil
}

// String writes the budget as [ParseBudget] reads it.
func (b Budget) String() string {
	var parts []string
	if b.USD != 0 {
		parts = append(parts, strconv.FormatFloat(b.USD, 'f', -1, 64)+"usd")
	}
	if b.Tokens != 0 {
		parts = append(parts, strconv.FormatInt(b.Tokens, 10)+"tokens")
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ",")
}

// IsZero reports whether there is no amount in either unit.
func (b Budget) IsZero() bool { return b == Budget{} }

func (b Budget) validate(field string) error {
	if err := (Usage{USD: &b.USD, InputTokens: &b.Tokens}).Validate(); err != nil {
		return Invalid(field, "is negative, or too large")
	}
	return nil
}

// Plus adds two amounts.
func (b Budget) Plus(more Budget) Budget {
	return Budget{USD: min(roundUSD(b.USD+more.USD), mostUSD), Tokens: min(b.Tokens+more.Tokens, mostTokens)}
}

// Minus takes an amount away, down to zero.
func (b Budget) Minus(less Budget) Budget {
	return Budget{USD: max(roundUSD(b.USD-less.USD), 0), Tokens: max(b.Tokens-less.Tokens, 0)}
}

// Covers reports whether an amount is within the limit.
func (b Budget) Covers(amount Budget) bool {
	return (b.USD == 0 || amount.USD <= b.USD) && (b.Tokens == 0 || amount.Tokens <= b.Tokens)
}

// InItsUnits leaves out the part of an amount for which there is no limit.
func (b Budget) InItsUnits(amount Budget) Budget {
	if b.USD == 0 {
		amount.USD = 0
	}
	if b.Tokens == 0 {
		amount.Tokens = 0
	}
	return amount
}

// Left returns what an amount leaves of the limit. spent says that it leaves nothing, in one of the units.
func (b Budget) Left(amount Budget) (left Budget, spent bool) {
	left = b.Minus(amount)
	return left, (b.USD > 0 && left.USD == 0) || (b.Tokens > 0 && left.Tokens == 0)
}

// Less is [Budget.Left] for what a run has reported.
func (b Budget) Less(used Usage) (left Budget, spent bool) { return b.Left(used.Amount()) }

// Budgets are a board's limits on what runs may cost.
type Budgets struct {
	// DailyBudget is for all the runs of a day in UTC, and ItemBudget for those of an item, over all its rounds.
	DailyBudget Budget `json:"daily_budget,omitzero"`
	ItemBudget  Budget `json:"item_budget,omitzero"`
	RunBudget   Budget `json:"run_budget,omitzero"`
}

// Any reports whether there is a limit.
func (b Budgets) Any() bool { return b != Budgets{} }

// Together has an amount in each unit in which there is a limit.
func (b Budgets) Together() Budget { return b.DailyBudget.Plus(b.ItemBudget).Plus(b.RunBudget) }

func (b Budgets) validate() error {
	return firstError(b.DailyBudget.validate("daily_budget"), b.ItemBudget.validate("item_budget"),
		b.RunBudget.validate("run_budget"))
}

// runsInADay is into how many runs the day's budget is divided, where nothing else limits a run.
const runsInADay = 50

// ForRun returns the budget of a run, given what is left of its item's budget and of the day's.
func (b Budgets) ForRun(itemLeft, dayLeft Budget) Budget {
	day := b.DailyBudget
	return Budget{
		USD: runShare(b.RunBudget.USD, itemLeft.USD, day.USD, dayLeft.USD, roundUSD(day.USD/runsInADay)),
		Tokens: runShare(b.RunBudget.Tokens, itemLeft.Tokens, day.Tokens, dayLeft.Tokens,
			max(day.Tokens/runsInADay, min(day.Tokens, 1))),
	}
}

func runShare[N int64 | float64](run, itemLeft, day, dayLeft, fraction N) N {
	switch {
	case run > 0 && itemLeft > 0:
		return min(run, itemLeft)
	case run > 0:
		return run
	case itemLeft > day && dayLeft > 0:
		return dayLeft // No day could cover all that the item has left.
	case itemLeft > 0:
		return itemLeft
	}
	return fraction
}
