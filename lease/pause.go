package lease

import (
	"time"

	"acop/internal/text"
)

// Pause is a person's order that an item, or the whole board, is not to be claimed, reviewed or landed.
// It stands beside the status, outlasts every change of that, and passes to the next round.
type Pause struct {
	Agent string    `json:"agent"`
	At    time.Time `json:"at_utc"`
	// LeftPlan names the plan whose import made the pause, since the item's task had left it.
	LeftPlan string `json:"left_plan,omitempty"`
}

func (p *Pause) validate() error {
	if p == nil {
		return nil
	}
	return firstError(CheckAgent(p.Agent), checkTime("pause.at_utc", p.At))
}

// Paused is the pause that holds an item.
type Paused struct {
	Pause
	// On is what was paused: the item, an epic above it, or "" for the board.
	On string `json:"work_item_id,omitempty"`
}

// Reason says what holds the item with an ID.
func (p *Paused) Reason(id string) string {
	if p.OfPlan() {
		return "the task of " + p.On + " is no longer in " + p.LeftPlan
	}
	switch p.On {
	case "":
		return "the board was paused by " + p.Agent
	case id:
		return "paused by " + p.Agent
	}
	return "its epic " + p.On + " was paused by " + p.Agent
}

// Remedy is the command that ends the pause.
func (p *Paused) Remedy() string {
	if p.On == "" {
		return "acop resume"
	}
	return "acop resume " + text.ShellWord(p.On)
}

// Refuse explains why an item cannot be the object of an action such as "claimed".
func (p *Paused) Refuse(id, action string) *Error {
	return Errorf(CodeNotActionable, "%s cannot be %s: %s", id, action, p.Reason(id)).Hint("%s", p.Remedy()).About(id)
}

// CanPause reports whether anything is still to happen to the item.
func (it *Item) CanPause() bool { return !it.Status().Terminal() && !it.Imported }

// IsPaused reports whether the item has a pause of its own. That of a retired item is only a record.
func (it *Item) IsPaused() bool { return it.Pause != nil && it.CanPause() }

// Discard is the latest order to drop the work done so far. It stays on the item and its later rounds, since any
// machine may still have a directory with that work.
type Discard struct {
	// Number rises by one with each such order.
	Number int `json:"number"`
	// FirstToken is the fencing token of the claim that starts clean, or zero if an earlier round had that claim.
	FirstToken int64 `json:"first_fencing_token,omitempty"`
}

// Precedes reports whether the claim with a fencing token came after the order.
func (d *Discard) Precedes(token int64) bool { return d != nil && token >= d.FirstToken }

// NextDiscard is the order that drops all that was done on the item up to now, and under its present claim.
func (it *Item) NextDiscard() *Discard {
	next := &Discard{Number: 1, FirstToken: it.FencingToken + 1}
	if it.Discard != nil {
		next.Number += it.Discard.Number
	}
	return next
}

// StartsClean reports whether the item's next run, or the one that holds it, is the first since a discard.
func (it *Item) StartsClean() bool {
	if it.Discard == nil {
		return false
	}
	first := it.Discard.FirstToken
	return it.FencingToken < first || (it.FencingToken == first && it.Status().Held())
}

// inheritedDiscard is the order as the next round has it, whose fencing tokens start again.
func (it *Item) inheritedDiscard() *Discard {
	switch {
	case it.Discard == nil:
		return nil
	case it.Discard.Precedes(it.FencingToken):
		return &Discard{Number: it.Discard.Number}
	}
	return &Discard{Number: it.Discard.Number, FirstToken: 1}
}

// TellPrefix starts the ID of an entry that tell has posted.
const TellPrefix = "acop-tell-"
