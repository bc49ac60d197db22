package verbs

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// SupersedeRequest replaces an item.
type SupersedeRequest struct {
	ItemRequest
	// By names an existing successor. Without it, a fresh copy of the item is made.
	By string `json:"superseded_by,omitempty" flag:"by,nonempty" arg:"NEW" items:"any" help:"the <ID> of the existing item that takes over"`
	// Title is the fresh copy's title, if it is to differ.
	Title string `json:"title,omitempty" flag:"title" help:"the <TITLE> of the fresh copy"`
}

// SupersedeResult is a retired item and the one that took over.
type SupersedeResult struct {
	engine.Reply
	WorkItem  lease.WorkItem `json:"work_item"`
	Successor lease.WorkItem `json:"successor"`
}

var supersedeCommand = &engine.Command{
	Usage: "supersede ID [NEW]", Group: "Plan", Items: engine.ItemsIn(),
	Short: "Replace an item with another",
	Help:  "Retire an item, revoke its claim, and hand its dependents to NEW, or to a fresh copy of it.",
	Example: `  acop supersede api api-v2
  acop supersede api --title "Build the API on gRPC"`,
}

// supersede retires an item, revokes its claim, and hands its dependents to the successor.
func supersede(ctx context.Context, b *engine.Board, req SupersedeRequest) (*SupersedeResult, error) {
	if err := lease.CheckTitle(req.Title); err != nil {
		return nil, err
	}
	return engine.Write(ctx, b, "supersede", req, func(tx *engine.Tx) (*SupersedeResult, error) {
		item, err := tx.Get(req.ID)
		if err != nil {
			return nil, err
		}
		var successor *lease.Item
		if req.By != "" {
			successor, err = tx.Get(req.By)
		} else if successor, err = freshSuccessor(tx, item); err == nil {
			successor.WorkItem.Title = cmp.Or(req.Title, successor.WorkItem.Title)
		}
		switch {
		case err != nil:
			return nil, err
		case successor == item:
			return nil, lease.Invalid("superseded_by", "an item cannot supersede itself")
		case successor.Status() == lease.Cancelled || successor.Status() == lease.Superseded:
			return nil, successor.Refuse("a successor")
		}
		return handOver(tx, item, successor, req.Reason)
	})
}

// freshSuccessor names the rounds of one piece of work ID, ID-r2, ID-r3 and so on.
func freshSuccessor(tx *engine.Tx, item *lease.Item) (*lease.Item, error) {
	stem := item.ID()
	if item.Supersedes != "" {
		stem = regexp.MustCompile(`-r\d+$`).ReplaceAllString(stem, "")
	}
	for round := 2; ; round++ {
		id := fmt.Sprintf("%s-r%d", stem, round)
		if len(id) > lease.MaxIDBytes {
			id = tx.NewID("w-", 6)
		}
		if taken, err := tx.Find(id); taken == nil {
			return item.Successor(id, tx.Agent, tx.Now), err
		}
	}
}

func handOver(tx *engine.Tx, item, successor *lease.Item, reason string) (*SupersedeResult, error) {
	if err := evict(tx, item, reason); err != nil {
		return nil, err
	}
	if err := item.Supersede(successor.ID(), reason); err != nil {
		return nil, err
	}
	tx.Save(item)
	tx.Save(successor)
	tx.Describe(item, reason)
	if err := tx.PassPlace(item, successor); err != nil {
		return nil, err
	}
	if successor.Lane == "" && successor.Status().Waiting() {
		successor.Join(item.Lane)
	}
	if !item.KeepsLane(successor) {
		return nil, lease.Errorf(lease.CodeNotActionable, "%s cannot join the lane %s, which would then stop waiting for this work", successor.ID(), item.Lane).
			Hint("choose a successor that is in that lane, is unclaimed and in none, or is accepted").
			About(item.ID())
	}
	if !successor.Status().Terminal() {
		if _, err := tx.Link(successor); err != nil {
			return nil, err
		}
	}
	if _, err := tx.RelinkDependents(item.ID()); err != nil {
		return nil, err
	}
	if _, err := tx.FollowLanes(); err != nil {
		return nil, err
	}
	if err := tx.CheckAcyclic(successor); err != nil {
		return nil, err
	}
	if err := reopenEpic(tx, successor); err != nil {
		return nil, err
	}
	_, err := tx.UpdateEpics()
	return &SupersedeResult{WorkItem: item.WorkItem, Successor: successor.WorkItem}, err
}

// reopenEpic starts a new round of an epic that its children had finished, when one of them is to be done again.
func reopenEpic(tx *engine.Tx, child *lease.Item) error {
	epic, err := board.EpicOf(tx.Find, child)
	if epic == nil || epic.Status() != lease.Accepted || !epic.FinishedAsEpic() {
		return err
	}
	if _, all, err := board.FinishedChildren(tx.Find, epic); all || err != nil {
		return err
	}
	next, err := freshSuccessor(tx, epic)
	if err != nil {
		return err
	}
	subject := tx.Record.Subject
	_, err = handOver(tx, epic, next, child.ID()+" is still to be done")
	tx.Record.Subject = subject
	return err
}
