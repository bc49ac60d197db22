package verbs

import (
	"context"
	"time"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// StatusRequest sizes the overview.
type StatusRequest struct {
	// Limit caps each section; zero gives everything.
	Limit int `json:"limit,omitempty" limit:"items in each section" default:"5"`
	// Since adds a summary of the period that starts then.
	Since string `json:"since,omitempty" flag:"since,nonempty" help:"sum up the work since <WHEN>: 12h, 2d, 18:00, yesterday or a date"`
}

// StatusResult is the board on one screen.
type StatusResult struct {
	engine.Reply
	// Owner names the remote and ref, or the local repository.
	Owner string    `json:"owner"`
	Agent string    `json:"agent"`
	Now   time.Time `json:"now_utc"`
	// Pause is set while the whole board is paused.
	Pause *lease.Paused `json:"pause,omitempty"`
	// Counts has every status, so it tells how much a capped section leaves out.
	Counts    map[lease.Status]int `json:"counts"`
	Held      []Card               `json:"held"`
	Ready     []Card               `json:"ready"`
	Review    []Card               `json:"awaiting_review"`
	Attention []Card               `json:"requires_attention"`
	Blocked   []Card               `json:"blocked"`
	// PullRequests lists the finished work that has one and has not landed. MorePullRequests counts the rest.
	PullRequests     []Card `json:"pull_requests,omitempty"`
	MorePullRequests int    `json:"pull_requests_more,omitempty"`
	// NeedsPerson lists questions, work that is set aside, work that cannot land, and reviews that nobody holds.
	// The limit applies to each kind.
	NeedsPerson []Need  `json:"needs_person"`
	MoreNeeds   bool    `json:"needs_person_more"`
	Since       *Period `json:"since,omitempty"`
}

// Card is an item with what one needs to know about it at a glance.
type Card struct {
	WorkItem  lease.WorkItem   `json:"work_item"`
	Blockers  []lease.Blocker  `json:"blockers"`
	Claim     *lease.Claim     `json:"claim,omitempty"`
	Heartbeat *lease.Heartbeat `json:"lease_heartbeat,omitempty"`
	// Completion is set once the work is done. Only show lists its files.
	Completion *lease.Completion `json:"completion,omitempty"`
	// Review is set while somebody holds the review, or it waits for a person. In that case it has no end.
	Review *lease.Review `json:"review,omitempty"`
	// Pause is that of the item, or of an epic above it.
	Pause *lease.Paused `json:"pause,omitempty"`
	// PullRequest is set once the item has one on its host.
	PullRequest *PullLink `json:"pull_request,omitempty"`
	engine.Place
}

func card(v *engine.View, item *lease.Item) (Card, error) {
	card := Card{WorkItem: item.WorkItem, Blockers: v.Explained(item, item.Blockers), Completion: item.Completion}
	card.PullRequest = pullLinkOf(item)
	if item.Completion != nil && item.Completion.Change != nil {
		done, change := *item.Completion, *item.Completion.Change
		change.Files, done.Change, card.Completion = nil, &change, &done
	}
	if item.Status() == lease.Completed && (item.Review.Live(v.Now) || item.Review.SetAside()) {
		if card.Review = new(*item.Review); !item.Review.Live(v.Now) {
			card.Review.ExpiresAt = time.Time{}
		}
	}
	if place, err := v.PlaceOf(item); err != nil {
		return card, err
	} else if place != nil {
		card.Place = *place
	}
	paused, err := board.PauseOf(v.Peek, item)
	if err != nil {
		return card, err
	}
	card.Pause = paused
	grant, err := v.GrantOf(item)
	if grant != nil {
		card.Claim, card.Heartbeat = &grant.Claim, grant.Heartbeat
	}
	return card, err
}

var statusCommand = &engine.Command{
	Usage: "status", Group: "Look",
	Short: "Show who holds what, and what is ready, blocked or awaiting review",
	Example: `  acop status
  acop status --since 12h
  acop status --watch`,
}

// overview says who holds what, what is ready, what awaits review, and what is blocked and why.
func overview(ctx context.Context, b *engine.Board, req StatusRequest) (*StatusResult, error) {
	var historyWarnings func(*engine.View) []string
	if req.Since != "" {
		historyWarnings = fetchHistory(ctx, b)
	}
	return engine.Read(ctx, b, func(v *engine.View) (_ *StatusResult, err error) {
		result := &StatusResult{
			Owner:  b.Location().String(),
			Agent:  v.Agent,
			Now:    v.Now,
			Counts: map[lease.Status]int{},
		}
		for _, status := range lease.Statuses() {
			if result.Counts[status], err = v.CountNow(status); err != nil {
				return nil, err
			}
		}
		for section, statuses := range map[*[]Card][]lease.Status{
			&result.Held:      {lease.InProgress, lease.Claimed},
			&result.Ready:     {lease.Ready},
			&result.Review:    {lease.Completed},
			&result.Attention: {lease.RequiresAttention},
			&result.Blocked:   {lease.Blocked},
		} {
			items, _, err := v.List(engine.ListRequest{Statuses: statuses, Limit: req.Limit})
			if err != nil {
				return nil, err
			}
			if section == &result.Review {
				if err := stacksFirst(v, items); err != nil {
					return nil, err
				}
			}
			*section = make([]Card, len(items))
			for i, item := range items {
				if (*section)[i], err = card(v, item); err != nil {
					return nil, err
				}
			}
		}
		if result.PullRequests, result.MorePullRequests, err = openRequests(v, req.Limit); err != nil {
			return nil, err
		}
		if result.Pause, err = v.BoardPause(); err != nil {
			return nil, err
		}
		if result.NeedsPerson, result.MoreNeeds, err = needs(v, req.Limit); err != nil {
			return nil, err
		}
		if req.Since != "" {
			from, err := periodStart(req.Since, v.Now)
			if err != nil {
				return nil, err
			}
			result.Warnings = historyWarnings(v)
			if result.Since, err = period(v, from, nil, req.Limit, &result.Reply); err != nil {
				return nil, err
			}
		}
		return result, warnOfDamage(v, &result.Reply)
	})
}
