package ui

import (
	"fmt"

	"acop/lease"
)

// Cost says what some runs reported, and what they did not. It is empty without a run.
func Cost(cost lease.Cost) Phrase {
	if cost.Runs == 0 {
		return nil
	}
	money := Faint("cost unknown")
	if cost.USD != nil {
		money = Concat(Plain(Dollars(*cost.USD)), unknownFor(cost.WithoutUSD))
	}
	var tokens Phrase
	if cost.Usage().Tokens() != nil {
		tokens = Concat(Plain(count(cost.InputTokens)+" tokens in, "+count(cost.OutputTokens)+" out"),
			unknownFor(cost.WithoutTokens))
	}
	return Joined(", ", Plain(Counted(cost.Runs, "run")), money, tokens)
}

// Dollars writes an amount to the cent, and never rounds one to nothing.
func Dollars(usd float64) string {
	if usd > 0 && usd < 0.01 {
		return "under $0.01"
	}
	return fmt.Sprintf("$%.2f", usd)
}

func count(tokens *int64) string {
	if tokens == nil {
		return "unknown"
	}
	return fmt.Sprint(*tokens)
}

func unknownFor(runs int) Phrase {
	if runs == 0 {
		return nil
	}
	return Faint(fmt.Sprintf(" (unknown for %d)", runs))
}
