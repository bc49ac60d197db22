package lease

import (
	"acop/internal/text"
	"math"
	"slices"
	"time"
)

// No figure is larger than these, and sums stop there.
const (
	mostUSD    = 1_000_000
	mostTokens = 1_000_000_000_000_000
)

// These bound what a record keeps of a run.
const (
	modelsKept      = 8
	longestName     = 100
	longestActivity = 200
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
	if u.USD = addKnown(u.USD, more.USD, mostUSD); u.USD != nil {
		u.USD = new(roundUSD(*u.USD))
	}
	u.InputTokens = addKnown(u.InputTokens, more.InputTokens, mostTokens)
	u.OutputTokens = addKnown(u.OutputTokens, more.OutputTokens, mostTokens)
	return u
}

func addKnown[N int64 | float64](a, b *N, most N) *N {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return new(min(*a+*b, most))
}

// Tokens returns input and output together, or nil if neither is known.
func (u Usage) Tokens() *int64 { return addKnown(u.InputTokens, u.OutputTokens, mostTokens) }

// Amount is what the usage takes from a budget.
func (u Usage) Amount() (amount Budget) {
	if u.USD != nil {
		amount.USD = roundUSD(*u.USD)
	}
	if tokens := u.Tokens(); tokens != nil {
		amount.Tokens = *tokens
	}
	return amount
}

// roundUSD keeps sums exact to a billionth, so that ten runs of 0.1 cost 1 on every machine.
func roundUSD(usd float64) float64 { return math.Round(usd*1e9) / 1e9 }

// Validate refuses a figure that is negative, not a number, or more than any run can cost.
func (u Usage) Validate() error {
	if u.USD != nil && (math.IsNaN(*u.USD) || *u.USD < 0 || *u.USD > mostUSD) {
		return Invalid("usage.usd", "must be between 0 and %d, not %v", mostUSD, *u.USD)
	}
	for _, tokens := range []*int64{u.InputTokens, u.OutputTokens} {
		if tokens != nil && (*tokens < 0 || *tokens > mostTokens) {
			return Invalid("usage", "tokens must be between 0 and %d, not %d", int64(mostTokens), *tokens)
		}
	}
	return nil
}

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

// Validate checks each model's figures.
func (all Usages) Validate() error {
	for _, usage := range all {
		if err := usage.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// Bounded returns the usages as a record keeps them. Models beyond the first few are added up under no name.
func (all Usages) Bounded() (kept Usages) {
	for _, usage := range all {
		usage.Model = shortName(usage.Model)
		if len(kept) >= modelsKept {
			usage.Model = ""
		}
		kept = kept.With(usage)
	}
	return kept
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
	// Stage is how far the job has come, and Preset the agent that it runs, unless that is a plain command.
	Stage  string `json:"stage,omitempty"`
	Preset string `json:"preset,omitempty"`
	// StartedAt is when the attempt began.
	StartedAt time.Time `json:"started_at_utc,omitzero"`
}

// Bounded returns the activity as a record keeps it: one short line, from no later than now.
func (a Activity) Bounded(now time.Time) Activity {
	if a.At.IsZero() || a.At.After(now) {
		a.At = now
	}
	if a.StartedAt.After(now) {
		a.StartedAt = now
	}
	return Activity{
		Text: text.Shorten(text.Line(a.Text), longestActivity), At: a.At.UTC().Truncate(time.Millisecond),
		Usage: a.Usage.Bounded(), Stage: shortName(a.Stage), Preset: shortName(a.Preset),
		StartedAt: a.StartedAt.UTC().Truncate(time.Millisecond),
	}
}

func shortName(name string) string { return text.Shorten(text.Line(name), longestName) }

func (a *Activity) validate() error {
	if a == nil {
		return nil
	}
	return a.Usage.Validate()
}
