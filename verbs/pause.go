package verbs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
)

// PauseRequest pauses some items, or with none the board.
type PauseRequest struct {
	IDs     []string `json:"work_item_ids,omitempty" arg:"ID"`
	Discard bool     `json:"discard,omitempty" flag:"discard" help:"make the next run start clean, without the work done so far"`
}

// ResumeRequest resumes some items, or with none the board.
type ResumeRequest struct {
	IDs []string `json:"work_item_ids,omitempty" arg:"ID"`
}

// PauseResult is the outcome of pause or resume.
type PauseResult struct {
	engine.Reply
	// IDs are the live rounds of the items that were named. There are none if the board was meant.
	IDs     []string `json:"work_item_ids"`
	Paused  bool     `json:"paused"`
	Changed bool     `json:"changed"`
}

var pauseCommand = &engine.Command{
	Usage: "pause [ID]...", Group: "Work", Items: pausable,
	Short: "Stop items' agents and hold the items, or hold the whole board",
	Help: `Stop the agents of these items and save their work. Until acop resume, the items are not claimed, reviewed or
landed, and neither is anything under a paused epic. With no ID the board starts and lands nothing, and the runs
under way finish.`,
	Example: `  acop pause api
  acop pause api --discard
  acop pause`,
}

var resumeCommand = &engine.Command{
	Usage: "resume [ID]...", Group: "Work", Items: pausable,
	Short: "Let paused items go on, or the paused board",
	Help:  "Let paused items go on. With no ID it resumes the board, and items that were paused by name stay paused.",
	Example: `  acop resume api
  acop resume`,
}

var pausable = engine.ItemsIn(slices.DeleteFunc(slices.Clone(lease.Statuses()), lease.Status.Terminal)...)

// pause does not revoke a claim: the holder's runner sees the order, and saves the work before it lets go.
func pause(ctx context.Context, b *engine.Board, req PauseRequest) (*PauseResult, error) {
	if req.Discard && len(req.IDs) == 0 {
		return nil, lease.Invalid("discard", "name the items whose work is to be dropped").
			Hint("acop pause ID --discard")
	}
	return engine.Write(ctx, b, "pause", req, func(tx *engine.Tx) (*PauseResult, error) {
		if err := needOrders(tx); err != nil {
			return nil, err
		}
		order := &lease.Pause{Agent: tx.Agent, At: tx.Now}
		if len(req.IDs) == 0 {
			return setBoardPause(tx, order)
		}
		items, err := liveRounds(tx.View, req.IDs)
		if err != nil {
			return nil, err
		}
		result := &PauseResult{IDs: thread(items).ids(), Paused: true}
		for _, item := range items {
			if !item.CanPause() {
				return nil, item.Refuse("paused")
			}
			if item.Pause == nil || item.Pause.OfPlan() {
				item.Pause = order
				tx.Save(item)
			}
			if req.Discard {
				if err := discard(tx, item, &result.Reply); err != nil {
					return nil, err
				}
			}
		}
		result.Changed = describeOrder(tx, "pause")
		return result, nil
	})
}

// discard drops the work of an item, and of all that is under it.
func discard(tx *engine.Tx, top *lease.Item, reply *engine.Reply) error {
	below, err := tx.Descendants(top.ID())
	if err != nil {
		return err
	}
	ids := []string{top.ID()}
	for id := range below {
		ids = append(ids, id)
	}
	slices.Sort(ids[1:])
	for _, id := range ids {
		item, err := tx.Get(id)
		if err != nil {
			return err
		}
		if !item.CanPause() || len(item.Children) > 0 {
			continue
		}
		if item.Discard == nil || item.Discard.Precedes(item.FencingToken) {
			item.Discard = item.NextDiscard()
			tx.Save(item)
		}
		if !item.Status().Open() {
			reply.Warnings = append(reply.Warnings, fmt.Sprintf(
				"%s is %s, and keeps that work unless it is sent back: acop reject %s --reason TEXT",
				id, item.Status(), text.ShellWord(id)))
		}
	}
	return nil
}

func resume(ctx context.Context, b *engine.Board, req ResumeRequest) (*PauseResult, error) {
	return engine.Write(ctx, b, "resume", req, func(tx *engine.Tx) (*PauseResult, error) {
		if len(req.IDs) == 0 {
			return setBoardPause(tx, nil)
		}
		items, err := liveRounds(tx.View, req.IDs)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if item.IsPaused() {
				item.Pause = nil
				tx.Save(item)
			}
		}
		result := &PauseResult{IDs: thread(items).ids(), Changed: describeOrder(tx, "resume")}
		for _, item := range items {
			switch still, err := tx.AnyPause(tx.Peek, item); {
			case err != nil:
				return nil, err
			case still != nil && !result.Changed:
				return nil, still.Refuse(item.ID(), "resumed by itself")
			case still != nil:
				result.Warnings = append(result.Warnings,
					item.ID()+" still waits, since "+still.Reason(item.ID())+": "+still.Remedy())
			}
		}
		return result, nil
	})
}

// setBoardPause pauses the board, or with nil resumes it.
func setBoardPause(tx *engine.Tx, order *lease.Pause) (*PauseResult, error) {
	policy, err := tx.Policy()
	if err != nil {
		return nil, err
	}
	result := &PauseResult{IDs: []string{}, Paused: order != nil, Changed: (policy.Pause == nil) != (order == nil)}
	tx.Record.Subject = "pause: the board"
	if order == nil {
		tx.Record.Subject = "resume: the board"
		if result.Warnings, err = stillPaused(tx.View); err != nil {
			return nil, err
		}
	}
	if !result.Changed {
		return result, nil
	}
	policy.Pause = order
	return result, tx.PutPolicy(policy)
}

// stillPaused warns of the items that resuming the board leaves paused.
func stillPaused(v *engine.View) ([]string, error) {
	items, _, err := v.List(engine.ListRequest{Statuses: pausable.Statuses, BlockerCode: board.HoldCode})
	items = slices.DeleteFunc(items, func(item *lease.Item) bool { return !item.IsPaused() })
	if len(items) == 0 || err != nil {
		return nil, err
	}
	names := text.Shorten(strings.Join(thread(items).ids(), ", "), 300)
	return []string{"these stay paused until acop resume ID: " + names}, nil
}

// describeOrder names the commit after the items that it changes, and reports whether there are any.
func describeOrder(tx *engine.Tx, verb string) bool {
	saved := tx.Saved()
	if len(saved) > 0 {
		tx.Describe(tx.Loaded(saved[0]), "")
	}
	if len(saved) > 1 {
		tx.Record.Subject = fmt.Sprintf("%s: %d items", verb, len(saved))
	}
	return len(saved) > 0
}

// needOrders lists the feature that keeps an acop which knows no pause from writing past one.
func needOrders(tx *engine.Tx) error {
	if err := MayOrder(tx.View); err != nil {
		return err
	}
	_, err := useAttempts(tx)
	return err
}

// liveRounds returns the item that now stands for each ID, once each.
func liveRounds(v *engine.View, ids []string) ([]*lease.Item, error) {
	if err := lease.CheckLength("work_item_ids", ids); err != nil {
		return nil, err
	}
	var items []*lease.Item
	for _, id := range ids {
		rounds, err := threadOf(v, id)
		if err != nil {
			return nil, err
		}
		item, err := v.Get(rounds[0].ID())
		if err != nil {
			return nil, err
		}
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items, nil
}

// checkBoardRuns answers a request for the next item or review on a paused board.
func checkBoardRuns(v *engine.View) error {
	paused, err := v.BoardPause()
	if paused != nil {
		return lease.Errorf(lease.CodeNoWork, "nothing starts, since %s", paused.Reason("")).Hint("%s", paused.Remedy())
	}
	return err
}

// warnOfPause tells a holder that its item is paused.
func warnOfPause(v *engine.View, item *lease.Item, reply *engine.Reply) error {
	paused, err := board.PauseOf(v.Peek, item)
	if paused != nil {
		reply.Warnings = append(reply.Warnings, fmt.Sprintf("%s: %s; stop, and give it back: acop release %s",
			item.ID(), paused.Reason(item.ID()), text.ShellWord(item.ID())))
	}
	return err
}

// Render writes the result for people.
func (r *PauseResult) Render(pg *ui.Page) {
	what := "the board"
	if len(r.IDs) > 0 {
		what = pg.Some(r.IDs, ", ")
	}
	switch {
	case !r.Changed && r.Paused:
		pg.Say(ui.Plain("Already paused: " + what))
	case !r.Changed:
		pg.Say(ui.Plain("Not paused: " + what))
	case r.Paused:
		pg.Done(ui.Plain("Paused " + what))
	default:
		pg.Done(ui.Plain("Resumed " + what))
	}
	if r.Paused {
		pg.Suggest("Carry on", ui.Command(append([]string{"resume"}, r.IDs...)...))
	}
}
