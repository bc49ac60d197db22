package service

import (
	"context"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

const primerRows = 3

// Primer is what an agent holds and what is next for it.
type Primer struct {
	engine.Reply
	Agent      string           `json:"agent"`
	Held       []lease.Claim    `json:"held"`
	Next       []lease.WorkItem `json:"next"`
	ReadyTotal int              `json:"ready_total"`
	// Reviews are the first that the agent can take, and Reviewing those that anybody holds.
	Reviews      []lease.WorkItem `json:"reviews"`
	ReviewsTotal int              `json:"reviews_total"`
	Reviewing    []verbs.Card     `json:"reviewing"`
	// Base is the branch that work merges into, if the settings name one.
	// Publish is "ref" or "branch", if they publish work.
	Base    string `json:"base,omitempty"`
	Publish string `json:"publish,omitempty"`
	// Text is the whole briefing, as it is printed.
	Text string `json:"text"`
}

// Prime gathers a primer, but for its text.
func Prime(ctx context.Context, board engine.Service) (*Primer, error) {
	holdings, err := verbs.Holdings.Call(ctx, board, verbs.HoldingsRequest{})
	if err != nil {
		return nil, err
	}
	ready, err := verbs.List.Call(ctx, board, engine.ListRequest{
		Statuses: []lease.Status{lease.Ready}, For: holdings.Agent, Limit: primerRows,
	})
	if err != nil {
		return nil, err
	}
	primer := &Primer{
		Reply: ready.Reply, Agent: holdings.Agent, Held: []lease.Claim{}, Next: ready.WorkItems,
		ReadyTotal: ready.Total,
	}
	for _, grant := range holdings.Live {
		if grant.Claim.Worker == holdings.Agent {
			primer.Held = append(primer.Held, grant.Claim)
		}
	}
	// The list has just fetched.
	reviews, err := verbs.Reviews.Call(ctx, board, verbs.ReviewsRequest{Cached: true})
	if err != nil {
		return nil, err
	}
	primer.Reviews, primer.ReviewsTotal, primer.Reviewing = []lease.WorkItem{}, len(reviews.Waiting), reviews.Held
	for _, card := range reviews.Waiting[:min(len(reviews.Waiting), primerRows)] {
		primer.Reviews = append(primer.Reviews, card.WorkItem)
	}
	return primer, nil
}
