package lease

// Cost is what some runs reported. A figure that none of them reported is nil, which is not zero.
type Cost struct {
	USD          *float64 `json:"usd"`
	InputTokens  *int64   `json:"input_tokens"`
	OutputTokens *int64   `json:"output_tokens"`
	Runs         int      `json:"runs"`
	// WithoutUSD and WithoutTokens count the runs that those figures leave out.
	WithoutUSD    int `json:"runs_without_usd,omitempty"`
	WithoutTokens int `json:"runs_without_tokens,omitempty"`
}

// CostOfRun returns the cost of one run.
func CostOfRun(used Usage) Cost {
	cost := Cost{USD: used.USD, InputTokens: used.InputTokens, OutputTokens: used.OutputTokens, Runs: 1}
	if used.USD == nil {
		cost.WithoutUSD = 1
	}
	if used.Tokens() == nil {
		cost.WithoutTokens = 1
	}
	return cost
}

// Usage returns the figures alone.
func (c Cost) Usage() Usage {
	return Usage{USD: c.USD, InputTokens: c.InputTokens, OutputTokens: c.OutputTokens}
}

// Plus adds the cost of more runs.
func (c Cost) Plus(more Cost) Cost {
	sum := c.Usage().Plus(more.Usage())
	return Cost{
		USD: sum.USD, InputTokens: sum.InputTokens, OutputTokens: sum.OutputTokens, Runs: c.Runs + more.Runs,
		WithoutUSD: c.WithoutUSD + more.WithoutUSD, WithoutTokens: c.WithoutTokens + more.WithoutTokens,
	}
}

// Cost is nothing for an attempt that ran no agent, such as a landing.
func (a Attempt) Cost() Cost {
	if len(a.Usage) == 0 && (a.Stage == StageLand || a.NoCommand) {
		return Cost{}
	}
	return CostOfRun(a.Usage.Total())
}

// Cost returns that of every run on this round.
func (it *Item) Cost() Cost { return addCosts(it.DroppedCost, it.Attempts) }

func addCosts(cost Cost, attempts []Attempt) Cost {
	for _, attempt := range attempts {
		cost = cost.Plus(attempt.Cost())
	}
	return cost
}

// HasPaid reports whether the last attempt under a lease is recorded.
func (it *Item) HasPaid(leaseID string) bool {
	for _, attempt := range it.Attempts {
		if leaseID != "" && attempt.LeaseID == leaseID && !attempt.Retried {
			return true
		}
	}
	return false
}

func (it *Item) validateCost() error {
	for _, attempt := range it.Attempts {
		if err := attempt.Usage.Validate(); err != nil {
			return err
		}
	}
	return firstError(it.DroppedCost.Usage().Validate(), it.Unpaid.validate("unpaid"))
}
