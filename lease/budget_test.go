package lease_test

import (
	"math"
	"testing"

	"acop/lease"
)

func TestParseBudget(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		"50usd": "50usd", " 50 USD ": "50usd", "$50": "50usd", "$ .5": "0.5usd", "2000000tokens": "2000000tokens",
		"20 Tokens, $1.25": "1.25usd,20tokens", "None": "none", "off": "none",
	} {
		if got, err := lease.ParseBudget("b", given); err != nil || got.String() != want {
			t.Errorf("%q is %s, %v; want %s", given, got, err, want)
		}
	}
	for _, given := range []string{
		"", "50", "-1usd", "0usd", "NaNusd", "1e3usd", "1,000usd", "1usd,2usd", "1.5tokens", "$5tokens", "5eur",
		"1usd,", "99999999999999999999tokens", "2000000usd",
	} {
		if got, err := lease.ParseBudget("b", given); !lease.HasCode(err, lease.CodeSchemaViolation) {
			t.Errorf("%q is %s, %v", given, got, err)
		}
	}
}

func TestImpossibleUsageIsRefused(t *testing.T) {
	t.Parallel()
	for i, usage := range []lease.Usage{
		{USD: new(-0.1)}, {USD: new(math.NaN())}, {USD: new(math.Inf(1))}, {USD: new(1e300)},
		{InputTokens: new(int64(-1))}, {OutputTokens: new(int64(math.MaxInt64))},
	} {
		if usage.Validate() == nil {
			t.Errorf("case %d passes", i)
		}
	}
}

func TestTheRunsBudget(t *testing.T) {
	t.Parallel()
	type b = lease.Budget
	day := b{USD: 50, Tokens: 10}
	for name, c := range map[string]struct{ run, itemLeft, want b }{
		"a fiftieth":             {want: b{USD: 1, Tokens: 1}},
		"what the item has left": {itemLeft: b{USD: 7}, want: b{USD: 7, Tokens: 1}},
		"the smaller":            {run: b{USD: 2, Tokens: 3}, itemLeft: b{USD: 0.5, Tokens: 4}, want: b{USD: 0.5, Tokens: 3}},
		"more than any day has":  {itemLeft: b{USD: 70}, want: b{USD: 30, Tokens: 1}},
	} {
		got := lease.Budgets{DailyBudget: day, RunBudget: c.run}.ForRun(c.itemLeft, b{USD: 30, Tokens: 10})
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
