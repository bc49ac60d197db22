// Package watch follows an item: its transcript where this machine runs it, and its activity on the board elsewhere.
package watch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"acop/internal/agent"
	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/transcript"
	"acop/lease"
	"acop/verbs"
)

const (
	// glance is how often the transcript is read, and poll how often the board is.
	glance, poll = 100 * time.Millisecond, 2 * time.Second
	// handOver is how long the next stage or round may take to get its lease.
	handOver = 3 * time.Second
)

// Watch is one look at an item, which lasts for as long as something runs it.
type Watch struct {
	Board engine.Service
	// Store is nil outside a clone.
	Store    *transcript.Store
	Patience service.Patience
	// Show gets the events as they come.
	Show func([]transcript.Event) error

	result Result
	// item is the live round, and rounds are all their IDs, oldest first.
	item     *verbs.ShowResult
	rounds   []string
	position transcript.Position
	// ranHere is the last lease under which this machine ran the item.
	ranHere  string
	activity lease.Activity
}

// Run follows an item through its reviews and later rounds. An interruption is no error.
func (w *Watch) Run(ctx context.Context, id string) (*Result, error) {
	if err := w.look(ctx, id); err != nil {
		return nil, err
	}
	looked := w.Patience.Now()
	var lastRan time.Time
	for {
		here, err := w.pass()
		if err != nil {
			return nil, err
		}
		now := w.Patience.Now()
		if here || w.lease() != "" {
			lastRan = now
		}
		// The board has the last word, so it is read once more after the time for a hand-over.
		if !here && w.lease() == "" && (!w.mayGoOn() || looked.Sub(lastRan) >= handOver) {
			return &w.result, nil
		}
		if w.Patience.Sleep(ctx, glance) != nil {
			return &w.result, nil
		}
		if now.Sub(looked) < poll {
			continue
		}
		looked = now
		if err := w.look(ctx, w.item.WorkItem.ID); err != nil && ctx.Err() == nil && !service.IsUnanswered(err) {
			return nil, err
		}
	}
}

// look reads the live round from the board.
func (w *Watch) look(ctx context.Context, id string) error {
	item, err := verbs.Show.Call(ctx, w.Board, verbs.ItemRequest{ID: id})
	if err != nil {
		return err
	}
	if item.CurrentRound != "" {
		current, err := verbs.ShowSeen(ctx, w.Board, item.CurrentRound)
		if err != nil {
			return err
		}
		// An existing item that took the work over is no round of it.
		if slices.ContainsFunc(current.Earlier, func(round verbs.PastRound) bool { return round.ID == id }) {
			current.Reply, item = item.Reply, current
		}
	}
	w.item, w.rounds = item, nil
	for _, round := range slices.Backward(item.Earlier) {
		w.rounds = append(w.rounds, round.ID)
	}
	w.rounds = append(w.rounds, item.WorkItem.ID)
	w.result.Reply, w.result.ID = item.Reply, item.WorkItem.ID
	w.result.Status, w.result.Pause = item.WorkItem.Status, item.Pause
	return nil
}

// lease names the claim or the review under which the item runs, or is "".
func (w *Watch) lease() string {
	switch review := w.item.Review; {
	case w.item.Claim != nil:
		return w.item.Claim.ID
	case review != nil && !review.ExpiresAt.IsZero():
		return fmt.Sprint(w.item.WorkItem.ID, "#", review.Number)
	}
	return ""
}

// mayGoOn reports whether a runner could take the item next.
func (w *Watch) mayGoOn() bool {
	status := w.item.WorkItem.Status
	return w.item.Pause == nil && (status == lease.Ready || status == lease.Completed)
}

// pass shows what is new, and reports whether this machine runs the item.
func (w *Watch) pass() (here bool, err error) {
	if w.Store != nil {
		// This comes first, so that all the events of a run that has ended are read.
		if here, err = w.Store.Running(w.item.WorkItem.ID); err != nil {
			return false, err
		}
		if err := w.showTranscript(); err != nil {
			return false, err
		}
	}
	if here {
		w.ranHere = w.lease()
	}
	if here || w.ranHere == w.lease() {
		return here, nil
	}
	return false, w.showActivity()
}

func (w *Watch) showTranscript() error {
	for {
		events, next, err := w.Store.Read(w.rounds, w.position)
		if w.position = next; len(events) == 0 || err != nil {
			return err
		}
		if err := w.show(events...); err != nil {
			return err
		}
	}
}

// showActivity shows what the last renewal brought, if that is news.
func (w *Watch) showActivity() error {
	latest := w.item.Activity
	if latest == nil || latest.Text == "" || (latest.Text == w.activity.Text && latest.At.Equal(w.activity.At)) {
		return nil
	}
	w.activity = *latest
	stage := lease.StageReview
	if w.item.Claim != nil {
		stage = lease.StageWork
	}
	event := agent.Event{Type: agent.EventActivity, At: latest.At, Text: latest.Text}
	return w.show(transcript.Event{Event: event, Item: w.item.WorkItem.ID, Stage: stage})
}

func (w *Watch) show(events ...transcript.Event) error {
	w.result.shown = true
	return w.Show(events)
}
