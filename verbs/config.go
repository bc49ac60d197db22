package verbs

import (
	"cmp"
	"context"

	"acop/internal/engine"
	"acop/lease"
)

// ConfigRequest changes the board's policy. With every field nil it only reads it.
type ConfigRequest struct {
	DefaultTTLSeconds *int64 `json:"default_ttl_seconds,omitempty"`
	MaxTTLSeconds     *int64 `json:"max_ttl_seconds,omitempty"`
	SelfAcceptance    *bool  `json:"self_acceptance,omitempty"`
	// A budget is written as 50usd, 2000000tokens, both with a comma, or none.
	DailyBudget *string `json:"daily_budget,omitempty"`
	ItemBudget  *string `json:"item_budget,omitempty"`
	RunBudget   *string `json:"run_budget,omitempty"`
}

// ConfigResult is the board's policy.
type ConfigResult struct {
	engine.Reply
	Policy lease.Policy `json:"policy"`
}

func showPolicy(ctx context.Context, b *engine.Board, _ struct{}) (*ConfigResult, error) {
	return engine.Read(ctx, b, func(v *engine.View) (*ConfigResult, error) {
		policy, err := v.Policy()
		return &ConfigResult{Policy: policy}, err
	})
}

var configCommand = &engine.Command{
	Usage: "config [KEY [VALUE]]", Group: "Board",
	Short: "Read or change the board's policy",
	Help: `Read or change the policy that every clone shares. With KEY alone, print its value (a TTL in seconds).

  default-ttl      how long a claim lasts without --ttl
  max-ttl          the longest TTL that a claim or a renewal may ask for
  self-acceptance  whether an agent may accept its own work
  daily-budget     what all runs may cost in a day, by UTC
  item-budget      what the runs on one item may cost, over all its rounds
  run-budget       what one run may cost (default: what is left of the item's, or a fiftieth of the day's)

A budget is 50usd, 2000000tokens, both with a comma, or none.`,
	Example: `  acop config
  acop config default-ttl 45m
  acop config daily-budget 50usd
  acop config self-acceptance true`,
}

// configure reads or changes the board's policy.
func configure(ctx context.Context, b *engine.Board, req ConfigRequest) (*ConfigResult, error) {
	if req == (ConfigRequest{}) {
		return showPolicy(ctx, b, struct{}{})
	}
	return engine.Write(ctx, b, "config", req, func(tx *engine.Tx) (*ConfigResult, error) {
		policy, err := tx.Policy()
		if err != nil {
			return nil, err
		}
		assign(&policy.DefaultTTLSeconds, req.DefaultTTLSeconds)
		assign(&policy.MaxTTLSeconds, req.MaxTTLSeconds)
		assign(&policy.SelfAcceptance, req.SelfAcceptance)
		if err := assignBudgets(tx, &policy.Budgets, req); err != nil {
			return nil, err
		}
		if err := policy.Validate(); err != nil {
			return nil, err
		}
		tx.Record.Subject = "config: change the policy"
		result := &ConfigResult{Policy: policy}
		if policy.SelfAcceptance && tx.Members != nil {
			result.Warnings = []string{"self-acceptance has no effect on a signed board"}
		}
		if !policy.DailyBudget.Covers(policy.RunBudget) {
			result.Warnings = append(result.Warnings, "run-budget is more than daily-budget, so no run can start")
		}
		return result, tx.PutPolicy(policy)
	})
}

func assignBudgets(tx *engine.Tx, budgets *lease.Budgets, req ConfigRequest) error {
	parse := func(budget *lease.Budget, field string, given *string) (err error) {
		if given != nil {
			*budget, err = lease.ParseBudget(field, *given)
		}
		return err
	}
	err := cmp.Or(
		parse(&budgets.DailyBudget, dailyBudgetField, req.DailyBudget),
		parse(&budgets.ItemBudget, itemBudgetField, req.ItemBudget),
		parse(&budgets.RunBudget, "run_budget", req.RunBudget),
	)
	if err != nil || !budgets.Any() {
		return err
	}
	return tx.ListBudgets()
}
