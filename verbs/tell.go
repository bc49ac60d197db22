package verbs

import (
	"context"
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
)

// TellRequest is a person's word to whoever works on an item, or reviews it.
type TellRequest struct {
	ID   string `json:"work_item_id" arg:"ID"`
	Text string `json:"text" arg:"TEXT"`
}

// TellResult is the stored word. Its entry names the live round.
type TellResult struct {
	engine.Reply
	Entry lease.Entry `json:"entry"`
	// Holder has the claim or the review, if anybody does.
	Holder string `json:"holder,omitempty"`
}

var tellCommand = &engine.Command{
	Usage: "tell ID TEXT",
	Group: "Work",
	Items: engine.ItemsIn(),
	Short: "Say something to the agent that runs an item",
	Help: `Say something to the agent that works on an item or reviews it, on any machine. A plain command finds it in the
file ACOP_INBOX. It is in every later brief too, so the item need not be running.`,
	Example: `  acop tell api "Use the existing retry helper"`,
}

func tell(ctx context.Context, b *engine.Board, req TellRequest) (*TellResult, error) {
	if strings.TrimSpace(req.Text) == "" {
		return nil, lease.Invalid("text", "there is nothing to tell").Hint("acop tell ID TEXT")
	}
	return engine.Write(ctx, b, "tell", req, func(tx *engine.Tx) (*TellResult, error) {
		live, err := liveRounds(tx.View, []string{req.ID})
		if err != nil {
			return nil, err
		}
		item := live[0]
		if err := checkListens(item); err != nil {
			return nil, err
		}
		if err := needOrders(tx); err != nil {
			return nil, err
		}
		result := &TellResult{Entry: lease.Entry{
			ID: tx.NewID(lease.TellPrefix, 10), WorkItemID: item.ID(), Kind: "constraint", Summary: req.Text,
		}}
		if _, err := postEntry(tx, &result.Entry); err != nil {
			return nil, err
		}
		tx.Save(item)
		tx.Describe(item, req.Text)
		grant, err := tx.GrantOf(item)
		if grant != nil {
			result.Holder = grant.Claim.Worker
		} else if item.Status() == lease.Completed && item.Review.Live(tx.Now) {
			result.Holder = item.Review.Reviewer
		}
		return result, err
	})
}

// checkListens refuses an item that no agent will run again.
func checkListens(item *lease.Item) error {
	id := text.ShellWord(item.ID())
	switch status := item.Status(); {
	case status == lease.Accepted:
		return item.Refuse("told anything").Hint("to have it changed: acop reject %s --reason TEXT", id)
	case status == lease.Superseded:
		return item.Refuse("told anything")
	case status.Terminal():
		return item.Refuse("told anything").Hint("for further work: acop create TITLE --found-in %s", id)
	case len(item.Children) > 0 || item.AwaitsFirstChild():
		return lease.Errorf(lease.CodeNotActionable, "%s is an epic, which no agent runs", item.ID()).
			Hint("tell one of its items, or change what all their briefs say: acop edit %s --summary TEXT", id).
			About(item.ID())
	}
	return nil
}

// told returns what people have told the agents of these rounds, oldest first.
func told(v *engine.View, t thread) ([]lease.Entry, error) {
	entries, err := entriesNamed(v, t, lease.TellPrefix)
	slices.Reverse(entries)
	return entries, err
}

// Render writes the result for people.
func (r *TellResult) Render(pg *ui.Page) {
	id := r.Entry.WorkItemID
	if r.Holder == "" {
		pg.Done(ui.Plain("Kept for the next brief of " + id + ", which nobody runs now"))
		return
	}
	pg.Done(ui.Plain("Told " + id + ", which " + r.Holder + " holds"))
	pg.Suggest("Follow it", ui.Command("watch", id))
}

// The reasons for which people's orders refuse a completion.
const (
	ReasonUnheard   = "unheard"
	ReasonDiscarded = "discarded"
)

func overtaken(item *lease.Item, reason, message, verb string) error {
	refusal := lease.Errorf(lease.CodeNotActionable, "%s %s", item.ID(), message).
		Hint("acop %s %s", verb, text.ShellWord(item.ID())).About(item.ID())
	refusal.Details.Reasons = []lease.Reason{{Code: reason, Message: refusal.Message}}
	return refusal
}

// checkOrders refuses to complete work that an order has overtaken on its way.
func checkOrders(v *engine.View, item *lease.Item, heard *int) error {
	if item.Discard != nil && !item.Discard.Precedes(item.FencingToken) {
		const dropped = "was paused with --discard, so the work under this claim is dropped"
		return overtaken(item, ReasonDiscarded, dropped, "release")
	}
	return checkHeard(v, item, heard)
}

// checkHeard refuses the outcome of a run that has missed a message. heard is nil if there is no such run.
func checkHeard(v *engine.View, item *lease.Item, heard *int) error {
	if heard == nil {
		return nil
	}
	rounds, err := threadTo(v, item)
	if err != nil {
		return err
	}
	messages, err := told(v, rounds)
	if err != nil || len(messages) <= *heard {
		return err
	}
	return overtaken(item, ReasonUnheard, "was told something that came too late for this run", "show")
}
