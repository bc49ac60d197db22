package lease

import (
	"slices"
	"time"
)

// Usage is what one model was paid. A figure that was not reported is nil, which is not zero.
type Usage struct {
	Model string   `json:"model,omitempty"`
	USD   *float64 `json:"usd,omitempty"`
	// InputTokens includes those that a cache served.
	InputTokens  *int64 `json:"input_tokens,omitempty"`
	OutputTokens *int64 `json:"output_tokens,omitempty"`
}

// Plus adds the figures of another usage, and keeps the model.
func (u Usage) Plus(more Usage) Usage {
	u.USD = addKnown(u.USD, more.USD)
	u.InputTokens = addKnown(u.InputTokens, more.InputTokens)
	u.OutputTokens = addKnown(u.OutputTokens, more.OutputTokens)
	return u
}

func addKnown[N int64 | float64](a, b *N) *N {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return new(*a + *b)
}

// Tokens returns input and output together, or nil if neither is known.
func (u Usage) Tokens() *int64 { return addKnown(u.InputTokens, u.OutputTokens) }

// Usages has one entry for each model.
type Usages []Usage

// With returns the usages with more added to them.
func (all Usages) With(more ...Usage) Usages {
	all = slices.Clone(all)
	for _, usage := range more {
		at := slices.IndexFunc(all, func(known Usage) bool { return known.Model == usage.Model })
		if at < 0 {
			all = append(all, usage)
			continue
		}
		all[at] = all[at].Plus(usage)
	}
	return all
}

// Total adds up all the models.
func (all Usages) Total() (total Usage) {
	for _, usage := range all {
		total = total.Plus(usage)
	}
	return total
}

// Activity is what a running agent last did.
type Activity struct {
	Text string    `json:"text"`
	At   time.Time `json:"at_utc"`
	// Usage is what the attempt has cost so far.
	Usage Usages `json:"usage,omitempty"`
}
